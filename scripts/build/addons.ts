import { copyFile, readdir, readFile, writeFile } from "node:fs/promises";
import { join } from "node:path";
import type { Plugin } from "esbuild";
import { ROOT } from "../../rig/cache.ts";
import { npmPackage } from "./npm-package.ts";
import type { Target } from "./targets.ts";

/** The package that wraps each addon, and what the names of its per-platform packages start with. */
const ADDONS = {
  libsql: { wrapper: "libsql", prefix: "@libsql/" },
  iroh: { wrapper: "@number0/iroh", prefix: "@number0/iroh-" },
};

export type Addon = keyof typeof ADDONS;

/** Stays out of the bundle, because a packer embeds an addon only for a literal `require`. */
const LOADER = "./addons.cjs";
const LIBSQL_DETECTION = /const \{ load, currentTarget \}[^]*?`@libsql\/\$\{target\}`\);\s*\}/;

/** Replaces the wrappers' platform detection with the loader, and records in `used` who needs it. */
export function pinAddons(used: Set<Addon>): Plugin {
  return {
    name: "pin-addons",
    setup(build): void {
      build.onResolve({ filter: /^radial:addons$/ }, ({ path }) => ({ path, namespace: "addons" }));
      build.onResolve(
        { filter: /./, namespace: "addons" },
        ({ path }) => ({ path, external: true }),
      );
      build.onLoad({ filter: /./, namespace: "addons" }, () => ({
        contents: `export { default as addons } from "${LOADER}";`,
      }));

      build.onLoad(
        { filter: /node_modules[\\/]libsql[\\/](index|promise)\.js$/ },
        async ({ path }) => {
          const source = await readFile(path, "utf8");
          if (!LIBSQL_DETECTION.test(source)) {
            throw new Error(
              `${path} finds its addon in a new way`,
            );
          }
          used.add("libsql");
          const pinned = `const requireNative = require("radial:addons").addons.libsql;`;
          return { contents: source.replace(LIBSQL_DETECTION, pinned) };
        },
      );
      build.onLoad({ filter: /@number0[\\/]iroh[\\/]index\.js$/ }, () => {
        used.add("iroh");
        return { contents: `module.exports = require("radial:addons").addons.iroh();` };
      });

      // ssh2, under dockerode, tries these accelerators and does without them.
      build.onResolve({ filter: /^cpu-features$|sshcrypto\.node$/ }, ({ path }) => ({
        path,
        namespace: "absent",
      }));
      build.onLoad({ filter: /./, namespace: "absent" }, () => ({
        contents: `throw new Error("not bundled");`,
      }));
    },
  };
}

/** Puts the target's addons and their loader beside a bundle. */
export async function writeAddons(
  directory: string,
  used: Set<Addon>,
  target: Target,
): Promise<void> {
  const lines = [];
  for (const addon of [...used].sort()) {
    const file = await addonFile(addon, target);
    if (file) await copyFile(file, join(directory, `${addon}.node`));
    const load = file
      ? `return require("./${addon}.node");`
      : `throw new Error("${addon} has no build for ${target.name}");`;
    lines.push(`exports.${addon} = () => { ${load} };\n`);
  }
  if (lines.length > 0) await writeFile(join(directory, LOADER), lines.join(""));
}

async function addonFile(addon: Addon, target: Target): Promise<string | undefined> {
  const { wrapper, prefix } = ADDONS[addon];
  const manifest = await readFile(join(ROOT, "node_modules", wrapper, "package.json"), "utf8");
  const version = JSON.parse(manifest).optionalDependencies[prefix + target.addon];
  if (!version) return undefined;
  const directory = await npmPackage(prefix + target.addon, version);
  return join(directory, (await readdir(directory)).find((name) => name.endsWith(".node"))!);
}
