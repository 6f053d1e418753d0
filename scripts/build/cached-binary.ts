import { readdir, readFile, rm, stat, utimes } from "node:fs/promises";
import { join } from "node:path";
import { CACHE, cached, contentHash } from "../../tests/rig/cache.ts";
import { type Bundle, MAIN, writeBundle } from "./bundle.ts";
import { choosePacker, pack } from "./pack.ts";
import { hostTarget, type Target } from "./targets.ts";

const UNUSED_LIFETIME_MS = 6 * 60 * 60 * 1000;

/** The binary for a bundle, packed as the programs are, once for each content. */
export async function cachedBinary(bundle: Bundle, name: string, target: Target): Promise<string> {
  const recipe = await readFile(join(import.meta.dirname!, "pack.ts"));
  const key = contentHash(name, target.name, Deno.version.deno, recipe, ...bundle.files.values());
  const directory = await cached(`binaries/${key}`, async (directory) => {
    await removeUnused();
    const source = join(directory, "bundle");
    await writeBundle(bundle, source, target);
    await pack(source, join(directory, name), target, await choosePacker(target));
  });
  await utimes(directory, new Date(), new Date());
  return join(directory, name);
}

/** A program that does nothing, packed as the others are: the baseline for start-up times. */
export function emptyProgram(): Promise<string> {
  const files = new Map([[MAIN, new Uint8Array()]]);
  return cachedBinary({ files, addons: new Set() }, "empty", hostTarget());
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
