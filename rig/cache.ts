import { createHash } from "node:crypto";
import { existsSync } from "node:fs";
import { mkdir, rm, writeFile } from "node:fs/promises";
import { join, resolve } from "node:path";
import envPaths from "env-paths";
import lockfile from "proper-lockfile";

/** Long enough that a loaded machine's late heartbeat does not forfeit a lock. */
export const LOCK_STALE_MS = 60_000;
const LOCK_WAIT = { retries: 3600, factor: 1, minTimeout: 500 };

/** The checkout. */
export const ROOT: string = resolve(import.meta.dirname!, "..");

/** Where installs are kept, outside the checkout so that a fresh clone reuses them. */
export const CACHE: string = envPaths("radial-rig", { suffix: "" }).cache;

export function contentHash(...parts: (string | Uint8Array)[]): string {
  const hash = createHash("sha256");
  for (const part of parts) hash.update(part);
  return hash.digest("hex").slice(0, 16);
}

/** Runs `work` while no other process holds the lock `name`. */
export async function withLock<T>(name: string, work: () => Promise<T>): Promise<T> {
  await mkdir(join(CACHE, "locks"), { recursive: true });
  const options = { realpath: false, stale: LOCK_STALE_MS, retries: LOCK_WAIT };
  const release = await lockfile.lock(join(CACHE, "locks", name), options);
  try {
    return await work();
  } finally {
    await release();
  }
}

/** The cache directory `name`, filled once by `fill`. An interrupted fill is started over. */
export async function cached(
  name: string,
  fill: (directory: string) => Promise<unknown>,
): Promise<string> {
  const directory = join(CACHE, name);
  const marker = join(directory, ".complete");
  if (existsSync(marker)) return directory;
  await withLock(name.replaceAll("/", "-"), async () => {
    if (existsSync(marker)) return;
    await rm(directory, { recursive: true, force: true });
    await mkdir(directory, { recursive: true });
    await fill(directory);
    await writeFile(marker, "");
  });
  return directory;
}
