// Where each tool that needs more than its conda-forge name comes from. Any other name is taken
// to be a conda-forge package, and `npm:NAME` an npm one.
import { DEPENDENCIES } from "./places.ts";

export interface Recipe {
  /** The package whose version is the tool's. */
  from: { conda: string } | { npm: string } | { debian: string };
  /** A command of the tool's, by which an image is known to have it. Default: the tool's name. */
  program?: string;
  /** Other packages to install with it: Debian's for a Debian tool, and else conda-forge's. */
  with?: string[];
  /** It runs on the project's own runtime, so conda's is left out. */
  alone?: boolean;
  /** All that was installed with it goes on PATH, and not only the package's own commands. */
  whole?: boolean;
  /** Run after the install, with the folder in `$P`. Commands go in `$P/path`. */
  finish?: string;
  /** No turn runs without it, so it is fetched even where sandboxes have no way out. */
  harness?: boolean;
  /** Given the folder that it is installed in. */
  env?(prefix: string): Record<string, string>;
}

/** A script that only sets a Debian program's paths, since it does not lie where it was built for. */
const wrapper = (name: string, command: string): string =>
  `printf '#!/bin/sh\\n%s "$@"\\n' "${command}" >"$P/path/${name}"; chmod 755 "$P/path/${name}"`;

const CHROMIUM: Recipe = {
  from: { debian: "chromium" },
  with: ["chromium-driver", "fonts-liberation"],
  // Chromium's own sandbox needs privileges that nothing here has.
  finish: `ln -s "$P/usr/lib/$(uname -m)-linux-gnu" "$P/libraries"
find "$P/lib" "$P/libraries/pulseaudio" -name '*.so*' -exec ln -sft "$P/libraries/" {} + || true
echo "<fontconfig><dir>$P/usr/share/fonts</dir><cachedir>/tmp/fonts</cachedir></fontconfig>" >"$P/fonts.conf"
# Its calls home bypass the proxy, so that they fail without being reported as refused hosts.
run="no_proxy=\\$no_proxy,google.com,gvt1.com LD_LIBRARY_PATH=$P/libraries FONTCONFIG_FILE=$P/fonts.conf exec"
${wrapper("chromium", "$run $P/usr/lib/chromium/chromium --no-sandbox --disable-dev-shm-usage")}
${wrapper("chromedriver", "$run $P/usr/bin/chromedriver")}
ln -s chromium "$P/path/google-chrome"`,
  env: (prefix) => ({
    CHROME_BIN: `${prefix}/path/chromium`,
    PUPPETEER_EXECUTABLE_PATH: `${prefix}/path/chromium`,
    PUPPETEER_SKIP_DOWNLOAD: "1",
    PLAYWRIGHT_SKIP_VALIDATE_HOST_REQUIREMENTS: "1",
  }),
};

/**
 * PostgreSQL refuses root, and under a rootless engine a sandbox is a root that has no privilege,
 * not even that of becoming another user. This library, which `services.ts` preloads there, tells
 * the server that it and its files are nobody's. It calls the kernel, so that any glibc loads it.
 */
const NOT_ROOT = `cc -shared -fPIC -o "$P/lib/not-root.so" -x c - <<'END'
#include <fcntl.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>
enum { NOBODY = 65534 };
uid_t getuid(void) { return NOBODY; }
uid_t geteuid(void) { return NOBODY; }
int stat(const char *path, struct stat *found) {
  int result = syscall(SYS_newfstatat, AT_FDCWD, path, found, 0);
  if (result == 0 && found->st_uid == 0) found->st_uid = NOBODY;
  return result;
}
int __xstat(int version, const char *path, struct stat *found) { return stat(path, found); }
END`;

const RECIPES: Record<string, Recipe> = {
  python: { from: { conda: "python" }, program: "python3", with: ["pip"], whole: true },
  node: { from: { conda: "nodejs" }, whole: true },
  go: {
    // The other build brings a C compiler of its own. This one is pointed at the image's.
    from: { conda: "go-nocgo" },
    whole: true,
    env: () => ({
      CGO_ENABLED: "1",
      CC: "cc",
      CXX: "c++",
      // Large modules are redirected to a host that takes anyone's uploads, and so is not allowed.
      // With `|` in place of Go's own `,` they then come from their repositories.
      GOPROXY: "https://proxy.golang.org|direct",
    }),
  },
  rust: { from: { conda: "rust" }, program: "cargo" },
  java: { from: { conda: "openjdk" }, env: (prefix) => ({ JAVA_HOME: `${prefix}/lib/jvm` }) },
  maven: { from: { conda: "maven" }, program: "mvn", alone: true },
  gradle: { from: { conda: "gradle" }, alone: true },
  ant: { from: { conda: "ant" }, alone: true, env: (prefix) => ({ ANT_HOME: prefix }) },
  ruby: { from: { conda: "ruby" }, whole: true, env: () => ({ GEM_HOME: `${DEPENDENCIES}/gems` }) },
  php: { from: { conda: "php" } },
  composer: {
    from: { debian: "composer" },
    finish:
      `grep -rlZ /usr/share/ "$P/usr/share/php" "$P/usr/bin/composer" | xargs -0r sed -i "s|/usr/share/|$P&|g"
${wrapper("composer", "exec php -d include_path=.:$P/usr/share/php $P/usr/bin/composer")}`,
  },
  autotools: {
    from: { conda: "autoconf" },
    program: "autoconf",
    with: ["automake", "libtool"],
    whole: true,
  },
  // Without this, CMake 4 refuses a project whose `cmake_minimum_required` is below 3.5.
  cmake: { from: { conda: "cmake" }, env: () => ({ CMAKE_POLICY_VERSION_MINIMUM: "3.5" }) },
  meson: { from: { conda: "meson" }, finish: 'ln -s ../bin/ninja "$P/path"' },
  ...Object.fromEntries(
    ["uv", "poetry", "pdm", "pipenv", "deno", "ninja", "git", "gh", "micromamba"]
      .map((name) => [name, { from: { conda: name } }]),
  ),
  npm: { from: { npm: "npm" } },
  pnpm: { from: { npm: "pnpm" } },
  bun: { from: { npm: "bun" } },
  chromium: CHROMIUM,
  postgres: {
    from: { conda: "postgresql" },
    finish: `ln -sf "$P"/bin/pg_* "$P/path"\n${NOT_ROOT}`,
  },
  redis: { from: { conda: "redis-server" } },
  mysql: {
    from: { conda: "mysql-server" },
    with: ["mysql-client"],
    finish: 'ln -sf "$P"/bin/mysql* "$P/path"',
  },
};

/** Nothing for a name that is only a package's. */
export function recipeFor(name: string, version = ""): Recipe | undefined {
  if (Object.hasOwn(RECIPES, name)) return RECIPES[name];
  if (name.startsWith("npm:")) return { from: { npm: name.slice("npm:".length) } };
  // Yarn 2 and later are published under another name.
  if (name === "yarn") {
    return { from: { npm: /^\D*[2-9]/.test(version) ? "@yarnpkg/cli-dist" : name } };
  }
}
