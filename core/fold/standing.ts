// How near a version is to being merged, in the words that every front end uses.
import { isReservedBranch } from "../git/branch.ts";
import type { ArtifactSummary } from "./views.ts";

const LATE_DIFF_MS = 7 * 86_400_000;

export const NOT_MOVED = "a daemon has yet to move it onto the work before it; if that lasts, " +
  "see that one is running, and that the branch is not checked out in the project's repository";

export type ChecksState = "passed" | "failed" | "pending";
export type MergeState = "merged" | "closed" | "conflicts" | "open";

export function checksState(artifact: ArtifactSummary): ChecksState | undefined {
  if (artifact.checksPassed === undefined) return artifact.checksPending ? "pending" : undefined;
  return artifact.checksPassed ? "passed" : "failed";
}

export function mergeState({ commit, pull, stack }: ArtifactSummary): MergeState | undefined {
  if (commit === undefined) return undefined;
  // While a stack is on the move, its branches conflict in ways that need nobody's attention.
  const conflicts = (stack?.state ?? "current") === "current"
    ? pull?.conflicts
    : stack!.state === "conflicts";
  const state = pull?.state ?? "open";
  return state === "open" && conflicts ? "conflicts" : state;
}

/** It is merged or closed, a rival attempt was picked, or its goal has ended. */
export function isFinished({ ended, pull, attempt }: ArtifactSummary): boolean {
  return ended || attempt?.outcome === "lost" || (pull?.state ?? "open") !== "open";
}

/**
 * Finished work needs a recorded start, since once merged it no longer differs from its base. It is
 * not tried for ever, since its branch may be gone.
 */
export function mayGetDiff(artifact: ArtifactSummary, now: number): boolean {
  const recent = now < Date.parse(artifact.createdAt) + LATE_DIFF_MS;
  return !isFinished(artifact) || artifact.baseCommit !== undefined && recent;
}

/** What an approver should know of, each as a clause. */
export function doubtsAbout(artifact: ArtifactSummary): string[] {
  const [checks, ci] = [checksState(artifact), artifact.pull?.ci];
  return [
    checks === "failed" && "its checks failed",
    checks === "pending" && "its checks have not finished",
    ci === "failed" && "its CI failed",
    ci === "pending" && "its CI has not finished",
  ].filter((clause) => clause !== false);
}

/** What stops a merge, unless the person insists. */
export function mergeObstacles(artifact: ArtifactSummary): string[] {
  const { head, approval, pull } = artifact;
  return [
    !head && "it is not the latest version",
    approval === "unreviewed" && "nobody has approved it",
    approval === "changes_requested" && "someone has requested changes to it",
    artifact.attempt?.outcome === "lost" && "another attempt was picked",
    pull?.state === "closed" && "its pull request was closed",
    ...doubtsAbout(artifact),
  ].filter((clause) => clause !== false);
}

/** Why merging it now would not put it where its stack is to end up. Nobody can insist on that. */
export function stackObstacle({ stack, restack, base }: ArtifactSummary): string | undefined {
  if (restack && !stack && isReservedBranch(base ?? "")) {
    return "the work that it stands on no longer counts here; merge it with git";
  }
  const open = stack?.layers.filter(({ merged }) => !merged).map(({ id }) => id) ?? [];
  if (open.length > 0) return `it stands on ${open.join(" and ")}; merge that first`;
  if (stack?.state === "conflicts") return "it conflicts with the work before it; have it revised";
  if (
    stack && (stack.state !== "current" || base !== stack.root.base && isReservedBranch(base ?? ""))
  ) {
    return NOT_MOVED;
  }
}

/** Whether a revision has something to go on without anyone saying more. */
export function needsRevision(artifact: ArtifactSummary): boolean {
  return artifact.checksPassed === false || artifact.pull?.ci === "failed" ||
    mergeState(artifact) === "conflicts" || artifact.approval === "changes_requested";
}
