import type { Mirror } from "./mirror.ts";
import { inScratch, trialMerge } from "./trial.ts";

/** How much of a branch's newest history is searched for a squashed or rebased change. */
export const MAX_SEARCHED_COMMITS = 2000;
export const MAX_TRIAL_MERGES = 50;

/**
 * Whether the branch at `tip` has taken in the work that ends in `commit`. After a squash, a rebase
 * or a cherry-pick it lacks the commit, but there is a point in its history at which merging that
 * commit would have changed nothing. Finding that point takes git 2.38.
 */
export async function hasLanded(
  mirror: Mirror,
  { commit, tip }: { commit: string; tip: string },
  signal: AbortSignal,
): Promise<boolean> {
  const fork = (await mirror.tryGit(["merge-base", commit, tip], { signal })).stdout.trim();
  if (fork === commit) return true;
  if (fork === "" || fork === tip) return false;
  const points = await candidates(mirror, { fork, commit, tip }, signal);
  if (points.length === 0) return false;
  return await inScratch(mirror, signal, async (options) => {
    for (const { id, tree } of points) {
      const merge = await trialMerge(mirror, id, commit, options);
      if (merge?.clean && merge.tree === tree) return true;
    }
    return false;
  });
}

/** Newest first: the tip, and the commits that touch the work's files once all have been touched. */
async function candidates(
  mirror: Mirror,
  { fork, commit, tip }: { fork: string; commit: string; tip: string },
  signal: AbortSignal,
): Promise<{ id: string; tree: string }[]> {
  const names = ["--name-only", "--no-renames"];
  const listing = await mirror.git(["diff-tree", "-r", ...names, fork, commit, "--"], { signal });
  const changed = new Set(listing.split("\n").filter(Boolean));
  // Work that changes nothing would match anywhere.
  if (changed.size === 0) return [];
  const walk = ["--first-parent", "-m", "--reverse", `--max-count=${MAX_SEARCHED_COMMITS}`];
  const log = await mirror.git(
    ["log", ...walk, ...names, "--format=%x00%H %T", `${fork}..${tip}`, "--"],
    { signal },
  );
  const untouched = new Set(changed);
  return log.split("\0").slice(1).flatMap((entry) => {
    const [heading, ...paths] = entry.split("\n");
    const [id, tree] = heading.split(" ");
    const touched = paths.filter((path) => changed.has(path));
    for (const path of touched) untouched.delete(path);
    return untouched.size === 0 && (touched.length > 0 || id === tip) ? [{ id, tree }] : [];
  }).reverse().slice(0, MAX_TRIAL_MERGES);
}
