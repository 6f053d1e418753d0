import { mkdir, rm, writeFile } from "node:fs/promises";
import { isBuiltin } from "node:module";
import { basename, join } from "node:path";
import { build, type Plugin } from "esbuild";
import { loadAssets } from "../../cli/web/assets.ts";
import { ROOT } from "../../rig/cache.ts";
import { run } from "../../rig/child.ts";
import { type Addon, pinAddons, writeAddons } from "./addons.ts";
import type { Target } from "./targets.ts";

/** The file that starts a bundle. */
export const MAIN = "main.mjs";

/** Deno takes longer to load `node:module` than to start, so it is loaded only when called. */
const REQUIRE_BANNER = `const require = (id) =>
  globalThis.process.getBuiltinModule("module").createRequire(import.meta.url)(id);`;

export interface Bundle {
  /** File name to contents. */
  files: Map<string, Uint8Array>;
  addons: Set<Addon>;
}

/** Bundles a program, with a chunk for each `import()` so that start-up reads only what it runs. */
export async function bundle(entry: string, commit: string): Promise<Bundle> {
  const addons = new Set<Addon>();
  const { outputFiles } = await build({
    absWorkingDir: ROOT,
    entryPoints: { main: entry },
    outdir: "bundle",
    outExtension: { ".js": ".mjs" },
    write: false,
    bundle: true,
    splitting: true,
    format: "esm",
    platform: "node",
    mainFields: ["module", "main"],
    // Names stay, for readable stack traces and for errors that take theirs from their class.
    minifySyntax: true,
    minifyWhitespace: true,
    jsx: "automatic",
    jsxImportSource: "preact",
    banner: { js: REQUIRE_BANNER },
    define: {
      RADIAL_COMMIT: JSON.stringify(commit),
      __dirname: "import.meta.dirname",
      __filename: "import.meta.filename",
    },
    logLevel: "silent",
    plugins: [
      pinAddons(addons),
      prefixBuiltins,
      nameLazyExports,
      deferCommanderImports,
      embedWebApp,
    ],
  });
  return {
    files: new Map(outputFiles.map((file) => [basename(file.path), file.contents])),
    addons,
  };
}

/** Writes a bundle that runs on `target` with no `node_modules`. */
export async function writeBundle(
  { files, addons }: Bundle,
  directory: string,
  target: Target,
): Promise<void> {
  await rm(directory, { recursive: true, force: true });
  await mkdir(directory, { recursive: true });
  for (const [name, contents] of files) await writeFile(join(directory, name), contents);
  await writeAddons(directory, addons, target);
}

/** The checkout's commit, marked if tracked files differ from it. */
export async function currentCommit(): Promise<string> {
  const describe = ["git", "describe", "--always", "--dirty", "--abbrev=12", "--exclude=*"];
  const { code, stdout } = await run(describe, { cwd: ROOT });
  return code === 0 ? stdout.trim() : "unknown";
}

/** Some packages import `crypto` for `node:crypto`, which Deno does not always accept of a bundle. */
const prefixBuiltins: Plugin = {
  name: "prefix-builtins",
  setup(build): void {
    build.onResolve({ filter: /^[a-z_/]+$/ }, ({ kind, path }) => {
      const bare = kind !== "require-call" && isBuiltin(path);
      return bare ? { path: `node:${path}`, external: true } : undefined;
    });
  },
};

/** Commander imports these on every run and seldom calls them, at half an empty program's time. */
const DEFERRED: Record<string, string> = {
  "node:child_process": `export default {
    spawn: (...args) => process.getBuiltinModule("child_process").spawn(...args),
  };`,
  "node:util": `export const stripVTControlCharacters = (text) =>
    process.getBuiltinModule("util").stripVTControlCharacters(text);`,
};

const deferCommanderImports: Plugin = {
  name: "defer-commander-imports",
  setup(build): void {
    build.onResolve({ filter: /^node:/ }, ({ importer, path }) => {
      const deferred = path in DEFERRED && /node_modules[\\/]commander[\\/]/.test(importer);
      return deferred ? { path, namespace: "deferred" } : undefined;
    });
    build.onLoad(
      { filter: /./, namespace: "deferred" },
      ({ path }) => ({ contents: DEFERRED[path] }),
    );
  },
};

/** From source the web app is bundled on demand. A binary carries the finished files instead. */
const embedWebApp: Plugin = {
  name: "embed-web-app",
  setup(build): void {
    build.onLoad({ filter: /cli[\\/]web[\\/]assets\.ts$/ }, async () => {
      const assets = JSON.stringify(await loadAssets());
      return { contents: `export async function loadAssets() { return ${assets}; }` };
    });
  },
};

/**
 * A CommonJS package that is split into a chunk keeps only its default export. This gives an
 * `import()` of any package the names that it has when the program runs from source.
 */
const nameLazyExports: Plugin = {
  name: "name-lazy-exports",
  setup(build): void {
    build.onResolve({ filter: /^[@a-z][^:]*$/ }, ({ kind, importer, path }) => {
      if (kind !== "dynamic-import" || importer.includes("node_modules")) return undefined;
      return { path, namespace: "lazy" };
    });
    build.onLoad({ filter: /./, namespace: "lazy" }, async ({ path }) => {
      const exports = Object.keys(await import(path)).map((name, i) => {
        const quoted = JSON.stringify(name);
        return `const export${i} = module[${quoted}]; export { export${i} as ${quoted} };`;
      });
      const contents = [`import * as module from ${JSON.stringify(path)};`, ...exports].join("\n");
      return { contents, resolveDir: ROOT };
    });
  },
};
