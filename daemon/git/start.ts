// Which commit a turn starts from.
import { RadialError } from "../../core/errors.ts";
import type { Base } from "../../core/fold/views.ts";
import { checkBranchName, checkCommitId, isReservedBranch } from "../../core/git/branch.ts";
import { hasLanded } from "./landed.ts";
import type { Mirror } from "./mirror.ts";
import { baseOf, DETACHED_BRANCH, type Snapshot, type Tip, tipOf, trunkOf } from "./snapshot.ts";

/** At `commit` if given. Else on `branch` if given. Else on the base. */
export interface Wanted extends Base {
  commit?: string;
  /** It starts from `previous`, or else from the base, if the remote lacks it. */
  branch?: string;
  /** The version that is being revised. */
  previous?: { branch?: string; commit?: string; base?: string };
  /** Further commits that it should have, if they can be had, whatever became of their branches. */
  history?: string[];
  defaultBranch?: string;
}

export interface Start {
  base: Tip;
  /** The base's head, or for a base that is an agent's branch, where that leaves the trunk. */
  trusted: string;
  commit: string;
  /** Absent: HEAD is detached. */
  branch?: string;
  notes: string[];
}

/** Any member can have written these, and they become git's arguments. */
export function checkWanted({ base, branch, defaultBranch, ...at }: Wanted): void {
  for (const name of [base, branch, defaultBranch]) if (name !== undefined) checkBranchName(name);
  for (const id of [at.commit, at.baseCommit, at.previous?.commit, ...at.history ?? []]) {
    if (id !== undefined) checkCommitId(id);
  }
}

export async function findStart(
  mirror: Mirror,
  snapshot: Snapshot,
  at: Wanted,
  signal: AbortSignal,
): Promise<Start> {
  const notes: string[] = [];
  const base = await findBase(mirror, snapshot, at, signal);
  if (at.base !== undefined && base.name !== at.base) {
    notes.push(`The branch ${at.base} has been deleted, so the base is now ${base.name}.`);
  }
  const trunk = isReservedBranch(base.name) &&
    (trunkOf(snapshot, at.defaultBranch) ?? baseOf(snapshot, at.defaultBranch));
  const trusted = trunk
    ? await mirror.git(["merge-base", base.commit, trunk.commit], { signal })
    : base.commit;
  if (at.commit !== undefined) {
    await demand(mirror, at.commit, signal);
    return { base, trusted, commit: at.commit, notes };
  }
  if (at.branch === undefined) {
    return { base, trusted, commit: base.commit, branch: base.name, notes };
  }
  const pushed = snapshot.branches.get(at.branch);
  const earlier = await earlierWork(mirror, snapshot, at, base, signal);
  if (at.previous?.base !== undefined && at.previous.base !== at.base && at.base === base.name) {
    notes.push(
      `The previous version was made from ${at.previous.base}. Bring it onto origin/${base.name}.`,
    );
  }
  if (earlier && pushed && !await mirror.contains(earlier, pushed, { signal })) {
    notes.push(
      `You start from the previous version, which is not built on origin/${at.branch}. Before ` +
        `you push, run \`git merge -s ours origin/${at.branch}\`, which changes no file.`,
    );
  }
  return { base, trusted, commit: earlier ?? pushed ?? base.commit, branch: at.branch, notes };
}

export async function findBase(
  mirror: Mirror,
  snapshot: Snapshot,
  at: Wanted,
  signal: AbortSignal,
): Promise<Tip> {
  const { base, baseCommit, defaultBranch } = at;
  if (base === undefined && baseCommit !== undefined) {
    await demand(mirror, baseCommit, signal);
    return { name: DETACHED_BRANCH, commit: baseCommit };
  }
  if (base === undefined) return baseOf(snapshot, defaultBranch);
  const named = tipOf(snapshot, base);
  if (named) return named;
  const trunk = trunkOf(snapshot, defaultBranch) ?? baseOf(snapshot, defaultBranch);
  // Work that has begun carries the old base's code with it.
  const begun = at.commit ?? at.previous?.commit ?? tipOf(snapshot, at.branch);
  if (begun !== undefined) return trunk;
  if (
    baseCommit !== undefined && await mirror.obtain(baseCommit, signal) &&
    await hasLanded(mirror, { commit: baseCommit, tip: trunk.commit }, signal)
  ) return trunk;
  throw new RadialError(
    `the repository has no branch "${base}", the base of this request; ` +
      "push that branch, or ask again with another --base",
  );
}

/** The previous version's commit, if neither the reserved branch nor the base has its code. */
async function earlierWork(
  mirror: Mirror,
  snapshot: Snapshot,
  { branch, previous }: Wanted,
  base: Tip,
  signal: AbortSignal,
): Promise<string | undefined> {
  const pushed = snapshot.branches.get(branch!);
  // Whatever someone has done to the branch since, they did to that version.
  if (pushed !== undefined && previous?.branch === branch) return undefined;
  const commit = previous?.commit ?? tipOf(snapshot, previous?.branch)?.commit;
  if (commit === undefined) return undefined;
  await demand(mirror, commit, signal);
  const had = pushed === undefined
    ? await hasLanded(mirror, { commit, tip: base.commit }, signal)
    : await mirror.contains(pushed, commit, { signal });
  return had ? undefined : commit;
}

export async function demand(mirror: Mirror, commit: string, signal: AbortSignal): Promise<void> {
  if (await mirror.obtain(commit, signal)) return;
  throw new RadialError(`the repository has no commit ${commit}; push it, then ask again`);
}
