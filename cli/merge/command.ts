import { notice, printResult } from "../../core/command/output.ts";
import { canPrompt, confirm } from "../../core/command/prompt.ts";
import { openForWriting, type ScopeOptions } from "../scope.ts";
import type { Method } from "./landing.ts";
import { merge } from "./merge.ts";

export interface MergeFlags extends ScopeOptions {
  squash?: boolean;
  rebase?: boolean;
  force?: boolean;
  deleteBranch?: boolean;
  closeGoal?: boolean;
}

export function methodOf({ squash, rebase }: MergeFlags): Method {
  return squash ? "squash" : rebase ? "rebase" : "merge";
}

export async function mergeCommand(artifact: string, flags: MergeFlags): Promise<void> {
  const interactive = canPrompt();
  const offers: string[] = [];
  const wanted = async (
    given: boolean | undefined,
    flag: string,
    step: string,
  ): Promise<boolean> => {
    if (!given && !interactive) offers.push(flag);
    return given ?? (interactive && await confirm(`It is merged. ${step}?`, true));
  };
  const result = await merge(await openForWriting(flags, artifact), {
    artifact,
    method: methodOf(flags),
    force: flags.force,
    interactive,
    deleteBranch: (branch) => wanted(flags.deleteBranch, "--delete-branch", `Delete ${branch}`),
    closeGoal: (title) => wanted(flags.closeGoal, "--close-goal", `Close the goal "${title}"`),
  });
  const { into, commit, deletedBranch, closedGoal, warnings } = result;
  notice(into ? `Merged into ${into}, now at ${commit!.slice(0, 12)}.` : "It was merged already.");
  if (deletedBranch) notice(`Deleted ${deletedBranch}.`);
  if (closedGoal) notice("Closed its goal.");
  for (const warning of [...result.kept, ...warnings]) notice(warning);
  if (offers.length > 0) notice(`To tidy up, run it again with ${offers.join(" ")}.`);
  printResult(result, () => undefined);
}
