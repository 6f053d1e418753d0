import { readdir, stat } from "node:fs/promises";
import { join } from "node:path";
import { RadialError } from "../../core/errors.ts";
import { type GitOptions, runGit, tryGit } from "../../core/git/run.ts";
import { readFailure, type Remote } from "./remote.ts";

const SIZE_CHECK_MS = 500;

/** Runs a clone or a fetch into `gitDir`, and stops it if the packs there pass `maxBytes`. */
export async function transfer(
  args: string[],
  { url, env }: Remote,
  { gitDir, maxBytes }: { gitDir: string; maxBytes: number | undefined },
  signal: AbortSignal,
): Promise<void> {
  const overgrown = new AbortController();
  async function measure(): Promise<void> {
    if (maxBytes === undefined) return;
    const packs = join(gitDir, "objects", "pack");
    // Git makes the directory, and renames its files, as it goes.
    const names = await readdir(packs).catch(() => []);
    const sizes = names.map((name) => stat(join(packs, name)).then(({ size }) => size, () => 0));
    const total = (await Promise.all(sizes)).reduce((sum, size) => sum + size, 0);
    if (total > maxBytes) overgrown.abort(tooLarge(maxBytes));
  }
  const timer = setInterval(measure, SIZE_CHECK_MS);
  try {
    const options = { cwd: "/", env, signal: AbortSignal.any([signal, overgrown.signal]) };
    const { code, stderr } = await tryGit(args, options);
    if (code !== 0) throw readFailure(url, stderr);
    await measure();
    overgrown.signal.throwIfAborted();
  } finally {
    clearInterval(timer);
  }
}

/** A small pack can describe a tree of any size, so the files are counted before they are made. */
export async function checkTreeSize(
  commit: string,
  maxBytes: number | undefined,
  options: GitOptions,
): Promise<void> {
  if (maxBytes === undefined) return;
  let total = 0;
  const listing = await runGit(["ls-tree", "-r", "-t", "-l", commit], options);
  for (const [, size] of listing.matchAll(/^\d+ blob \w+ +(\d+)\t/gm)) total += Number(size);
  if (total > maxBytes) throw tooLarge(maxBytes);
}

function tooLarge(maxBytes: number): RadialError {
  return new RadialError(
    `the repository is over ${maxBytes / 2 ** 20} MiB, the most that is fetched anonymously; ` +
      "list it with `radiald allow`",
  );
}
