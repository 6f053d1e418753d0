import { execFile } from "node:child_process";
import { mkdtemp, rm } from "node:fs/promises";
import { promisify } from "node:util";

const run = promisify(execFile);

/** Removes a directory, even one that an agent could write to. Symbolic links are never followed. */
export async function removeTree(path: string): Promise<void> {
  try {
    // A git that was just stopped may still be writing there, hence the retries.
    await rm(path, { recursive: true, force: true, maxRetries: 5 });
  } catch {
    // It holds directories without permissions, such as Go's module cache, or paths over PATH_MAX.
    await run("chmod", ["-R", "u+rwX", path]).catch(() => {});
    await run("rm", ["-rf", path]);
  }
}

/** A new directory whose path starts with `prefix`, removed when it is disposed of. */
export async function scratchDirectory(
  prefix: string,
): Promise<{ path: string } & AsyncDisposable> {
  const path = await mkdtemp(prefix);
  return { path, [Symbol.asyncDispose]: () => removeTree(path) };
}
