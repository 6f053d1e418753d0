// The setup of a project that names none: each folder's dependencies, as its lockfile implies.
import type { InstallStep } from "../../core/environment/detect.ts";
import { shellWord } from "../../core/text/shell.ts";
import { INSIDE } from "../runner/layout.ts";
import { SETUP_STATE } from "./places.ts";
import type { Toolchain } from "./toolchain.ts";
import { commandsOf } from "./variables.ts";

const PYPI = "https://pypi.org/simple/pip/";
const ACTIVATE = 'export VIRTUAL_ENV="$PWD/.venv" PATH="$PWD/.venv/bin:$PATH"';

/**
 * Playwright looks for its own build of Chromium, at a path that differs between its releases.
 * Debian's is put there, since it comes with the libraries that a browser needs.
 */
const LINK_PLAYWRIGHT =
  `for playwright in node_modules/.bin/playwright{,-core} .venv/bin/playwright; do
  [ -x "$playwright" ] || continue
  for place in $("$playwright" install --dry-run chromium | grep -o "$PLAYWRIGHT_BROWSERS_PATH/chromium[^ ]*"); do
    for program in chrome-linux{,64,-arm64}/{chrome,headless_shell} chrome-headless-shell-linux{64,-arm64}/chrome-headless-shell; do
      mkdir -p "$place/\${program%/*}" && ln -sf "$CHROME_BIN" "$place/$program"
    done
    touch "$place/INSTALLATION_COMPLETE"
  done
  break
done`;

/** A folder that fails does not keep the others from being installed. */
export function installScript(steps: InstallStep[], toolchains: Toolchain[]): string {
  const browser = toolchains.some(({ tools }) => tools[0].name === "chromium");
  const lines = steps.map((step) => {
    const { folder, command, python } = step;
    const own = toolchains.filter(({ tools }) => tools[0].folders?.includes(folder));
    const where = folder === "." ? "" : ` (in ${folder})`;
    return [
      `echo ${shellWord(`$ ${command}${where}`)}`,
      `(cd ${shellWord(`./${folder}`)} || exit`,
      ...own.flatMap((toolchain) => [
        `export PATH=${commandsOf(toolchain)}:"$PATH"`,
        ...Object.entries(toolchain.recipe.env?.(`${INSIDE.tools}/${toolchain.key}`) ?? {})
          .map(([name, value]) => `export ${name}=${shellWord(value)}`),
      ]),
      python ? pythonScript(command, python) : `${command} || exit`,
      browser ? LINK_PLAYWRIGHT : "",
      ") || failed=1",
    ].join("\n");
  });
  const first = steps.find(({ python }) => python);
  return [
    "failed=0",
    ...lines,
    first ? `pushd ${shellWord(`./${first.folder}`)} >/dev/null; ${ACTIVATE}; popd >/dev/null` : "",
    // Nobody asked for these files, so an agent's `git add -A` must not find them.
    "git ls-files -z --others --exclude-standard --directory | tr '\\n\\0' '?\\n' |",
    `  sed 's/[][*\\\\]/\\\\&/g; s|^|/|' >${SETUP_STATE}/exclude`,
    `mkdir -p .git/info; cat ${SETUP_STATE}/exclude >>.git/info/exclude`,
    '[ "$failed" = 0 ]',
  ].join("\n");
}

/** A network that mirrors conda-forge and not PyPI can still run the tests. */
function pythonScript(
  command: string,
  { packages, editable }: NonNullable<InstallStep["python"]>,
): string {
  const note = "PyPI cannot be reached, so .venv was filled from conda-forge with the " +
    "dependencies of the project and its tests, not at the lockfile's versions. Run pytest and " +
    "python directly, not through uv, poetry or tox.";
  return `python3 -m venv --system-site-packages --without-pip .venv || exit
version=$(python3 -c 'import platform; print(platform.python_version())')
${ACTIVATE}
if ! ${command}; then
  ! curl -fsSI -m 20 -o /dev/null ${PYPI} || exit 1
  rm -rf .venv
  micromamba create --quiet --yes --prefix "$PWD/.venv" --override-channels --channel conda-forge \\
    "python=\${version%.*}" pip ${packages.map(shellWord).join(" ")} || exit
  ${editable ? ".venv/bin/pip install --quiet --no-deps --no-build-isolation -e . || exit" : ""}
  echo ${shellWord(note)} | tee ${SETUP_STATE}/note
fi`;
}
