// What the daemon does to a pull outside any turn. Any member can write an artifact that names any
// pull and any branch, so only a branch that agents push, and a pull from it, are ever touched.
import { RadialError } from "../../core/errors.ts";
import { checkBranchName, checkCommitId, isReservedBranch } from "../../core/git/branch.ts";
import { reasonIn } from "../../core/git/run.ts";
import { pushBranch } from "../git/push.ts";
import type { Closing, PullEdit, PullOf, PullState } from "./forge.ts";
import type { TurnSource } from "./turn.ts";

type Source = Pick<TurnSource, "mirror" | "driver">;

export async function editPull(
  { driver }: Source,
  pull: PullOf,
  edit: PullEdit,
  signal: AbortSignal,
): Promise<PullState | undefined> {
  const { branch = "" } = pull;
  if (!isReservedBranch(branch)) return undefined;
  if ("base" in edit) checkBranchName(edit.base);
  return await driver?.editPull?.({ ...pull, branch }, edit, signal);
}

export async function closePull(
  source: Source,
  pull: PullOf,
  { deleteBranch, ...edit }: Closing,
  signal: AbortSignal,
): Promise<PullState | undefined> {
  const { driver, mirror } = source;
  const { branch = "", commit } = pull;
  const state = await editPull(source, pull, edit, signal);
  if (!deleteBranch || !driver || !commit || !isReservedBranch(branch)) return state;
  if (state === "merged" || state === "open") return state;
  if ((await mirror.refresh(signal)).branches.get(branch) !== checkCommitId(commit)) return state;
  // The mirror keeps the commit, so that the work can still be read and revised.
  await mirror.obtain(commit, signal);
  const remote = await (driver.pushRemote?.(edit.actor, signal) ?? mirror.remote(signal));
  const { code, stderr } = await pushBranch(mirror, remote, { branch, from: commit }, signal);
  if (code === 0) return state;
  throw new RadialError(`could not delete ${branch} (${reasonIn(stderr)}); delete it by hand`);
}
