import { readdir, readFile, rm, stat, utimes } from "node:fs/promises";
import { join } from "node:path";
import { CACHE, cached, contentHash, ROOT } from "../../rig/cache.ts";
import { distDirectory } from "../../rig/dist.ts";
import { type Bundle, MAIN, writeBundle } from "./bundle.ts";
import { pack, type Packer } from "./pack.ts";
import { packerOf } from "./programs.ts";
import { hostTarget, type Target } from "./targets.ts";

const UNUSED_LIFETIME_MS = 60 * 60 * 1000;
/** What decides a build's result besides the bundle: the packer's flags, the addons' versions. */
const RECIPE = ["scripts/build/pack.ts", "scripts/build/addons.ts", "deno.lock"];

/** The binary for a bundle, packed once for each content. Bun needs no download but npm's. */
export async function cachedBinary(
  bundle: Bundle,
  name: string,
  target: Target,
  packer: Packer = "bun",
): Promise<string> {
  const directory = await cachedBuild(bundle, [name, target.name, packer], async (directory) => {
    const source = join(directory, "bundle");
    await writeBundle(bundle, source, target);
    await pack(source, join(directory, name), target, packer);
    await rm(source, { recursive: true });
  });
  return join(directory, name);
}

/** The entry of a bundle, at a path that follows its content so that Deno's code cache applies. */
export async function cachedBundle(bundle: Bundle): Promise<string> {
  const write = (directory: string): Promise<void> => writeBundle(bundle, directory, hostTarget());
  return join(await cachedBuild(bundle, [], write), MAIN);
}

/** A program that does nothing, packed as the others are: the baseline for start-up times. */
export async function emptyProgram(): Promise<string> {
  const dist = distDirectory();
  const empty: Bundle = { files: new Map([[MAIN, new Uint8Array()]]), addons: new Set() };
  return cachedBinary(empty, "empty", hostTarget(), dist ? await packerOf(dist) : undefined);
}

async function cachedBuild(
  bundle: Bundle,
  variant: string[],
  fill: (directory: string) => Promise<void>,
): Promise<string> {
  const recipe = await Promise.all(RECIPE.map((path) => readFile(join(ROOT, path))));
  const key = contentHash(...variant, Deno.version.deno, ...recipe, ...bundle.files.values());
  const directory = await cached(`binaries/${key}`, async (directory) => {
    await removeUnused();
    await fill(directory);
  });
  await utimes(directory, new Date(), new Date());
  return directory;
}

async function removeUnused(): Promise<void> {
  for (const key of await readdir(join(CACHE, "binaries"))) {
    const directory = join(CACHE, "binaries", key);
    // Another process may be removing it too.
    const usedAt = (await stat(directory).catch(() => undefined))?.mtimeMs ?? Infinity;
    if (Date.now() - usedAt > UNUSED_LIFETIME_MS) {
      await rm(directory, { recursive: true, force: true });
    }
  }
}
