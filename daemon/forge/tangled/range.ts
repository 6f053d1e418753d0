import { RadialError } from "../../../core/errors.ts";
import { isDid } from "../../../core/identity/syntax.ts";
import type { Mirror } from "../../git/mirror.ts";
import type { Tip } from "../../git/snapshot.ts";
import { TRAILER } from "../hooks.ts";
import { shellWord } from "../../../core/text/shell.ts";

export const MAX_COMMITS = 250;
export const MAX_EARLIER_AGENTS = 5;
export const PUSH_AGAIN = "push with `git push --force-with-lease origin HEAD` and submit again";

/** What a branch adds to its base: a straight line of commits. */
export interface Range {
  /** The commit at which it leaves the base. */
  base: string;
  /** Oldest first. Empty if the base has them all. */
  commits: string[];
  /** The base has every one of these changes, under other ids. */
  applied: boolean;
  /** The DIDs in its commits' trailers, newest first: who may have opened a pull for it. */
  agents: string[];
}

export async function rangeOf(
  mirror: Mirror,
  { base: { name: baseBranch, commit: tip }, head }: { base: Tip; head: string },
  signal: AbortSignal,
): Promise<Range> {
  const log = await mirror.git([
    "log",
    "--topo-order",
    "--right-only",
    "--cherry-mark",
    `--max-count=${MAX_COMMITS + 1}`,
    `--format=%m%x09%H%x09%P%x09%(trailers:key=${TRAILER},valueonly,unfold,separator=%x20)`,
    `${tip}...${head}`,
    "--",
  ], { signal });
  const commits = log.split("\n").filter(Boolean).map((line) => {
    const [mark, id, parents, ...trailers] = line.split("\t");
    const applied = mark === "=";
    return { id, applied, parents: parents.split(" ").filter(Boolean), trailers: trailers.join() };
  });
  const rebase = `run \`git fetch origin\` and \`git rebase ${shellWord(`origin/${baseBranch}`)}\``;
  const odd = commits.find(({ parents }) => parents.length !== 1);
  if (odd) {
    const fault = odd.parents.length > 1 ? "a merge commit" : `not descended from ${baseBranch}`;
    throw new RadialError(
      `${odd.id.slice(0, 12)} is ${fault}, which a Tangled pull cannot carry; ${rebase}, ` +
        `then ${PUSH_AGAIN}`,
    );
  }
  if (commits.length > MAX_COMMITS) {
    throw new RadialError(
      `the branch has over ${MAX_COMMITS} commits, which is the limit; squash some, ` +
        `then ${PUSH_AGAIN}`,
    );
  }
  // Tangled merges by applying patches, so a merged pull's commits stay on the branch.
  const applied = commits.filter((commit) => commit.applied);
  if (applied.length > 0 && applied.length < commits.length) {
    throw new RadialError(
      `${baseBranch} already has the change in ${applied[0].id.slice(0, 12)}; ${rebase}, ` +
        `then ${PUSH_AGAIN}`,
    );
  }
  const named = commits.flatMap(({ trailers }) => [...trailers.matchAll(/\((did:\S+?)\)/g)]);
  return {
    base: commits.at(-1)?.parents[0] ?? head,
    commits: commits.map(({ id }) => id).reverse(),
    applied: applied.length > 0,
    agents: [...new Set(named.map(([, did]) => did))].filter(isDid).slice(0, MAX_EARLIER_AGENTS),
  };
}
