// Merges that are only tried. What they write never joins the mirror's own objects.
import { join } from "node:path";
import type { GitOptions } from "../../core/git/run.ts";
import { scratchDirectory } from "../remove-tree.ts";
import type { Mirror } from "./mirror.ts";

/** Under `options`, git writes its objects to a directory that lasts as long as `work`. */
export async function inScratch<T>(
  mirror: Mirror,
  signal: AbortSignal,
  work: (options: GitOptions, directory: string) => Promise<T>,
): Promise<T> {
  await using scratch = await scratchDirectory(join(mirror.scratch, "merge-"));
  return await work({ env: mirror.writingTo(scratch.path), signal }, scratch.path);
}

/** Nothing if the commits are unrelated, or git is older than 2.38. */
export async function trialMerge(
  mirror: Mirror,
  ours: string,
  theirs: string,
  options: GitOptions,
): Promise<{ tree: string; clean: boolean } | undefined> {
  const { code, stdout } = await mirror.tryGit(
    ["merge-tree", "--write-tree", ours, theirs],
    options,
  );
  const tree = /^[0-9a-f]{40,64}(?=\n)/.exec(stdout)?.[0];
  return tree ? { tree, clean: code === 0 } : undefined;
}
