import { readdir, stat } from "node:fs/promises";
import { join } from "node:path";
import { RadialError, UnavailableError } from "../../core/errors.ts";
import { type GitOptions, type GitResult, reasonIn, runGit, tryGit } from "../../core/git/run.ts";
import { fillingIn, isPartialClone } from "./partial.ts";
import { readFailure, type Remote } from "./remote.ts";

const SIZE_CHECK_MS = 500;

export interface Destination {
  gitDir: string;
  mirror: { scratch: string; maxBytes: number | undefined };
  /** Complaints that are no failure, if git goes on to exit with 1. */
  tolerated?: RegExp;
}

/** Runs a clone or a fetch, and stops it if the packs pass `maxBytes`. */
export async function transfer(
  [verb, ...args]: string[],
  remote: Remote,
  { gitDir, mirror: { scratch, maxBytes }, tolerated }: Destination,
  signal: AbortSignal,
): Promise<GitResult> {
  const env = { ...remote.env, GIT_NO_LAZY_FETCH: "1" };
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
    const failed = ({ code, stderr }: GitResult): boolean =>
      code !== 0 && !(code === 1 && tolerated?.test(stderr));
    let result = await tryGit([verb, ...args], options);
    if (failed(result) && await isPartialClone(remote, signal)) {
      const place = { scratch, held: join(gitDir, "objects") };
      result = await fillingIn(
        remote,
        place,
        signal,
        (way) => tryGit([verb, way, ...args], options),
      );
      if (failed(result)) {
        throw new UnavailableError(
          `${remote.url} is a partial clone, and what it lacks could not be fetched from its own ` +
            `remote (${reasonIn(result.stderr)}); check that \`git fetch\` works there`,
        );
      }
    }
    if (failed(result)) throw readFailure(remote.url, result.stderr);
    await measure();
    overgrown.signal.throwIfAborted();
    return result;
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
