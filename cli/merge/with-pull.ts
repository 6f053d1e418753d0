// A pull is merged by its forge, so that the forge's rules for the branch apply.
import { RadialError } from "../../core/errors.ts";
import type { Pull } from "../../core/forge/pulls.ts";
import { conflict, type Landing, unreviewed, type Work } from "./landing.ts";

/** The work's pull and branch at the forge. */
export interface PullAccess {
  read(): Promise<Pick<Pull, "state" | "commit" | "base" | "mergeable" | "landed">>;
  contains(branch: string, commit: string): Promise<boolean>;
  /** Only while its head is the work's commit. Returns the base's new head. */
  merge(): Promise<string>;
  /** Nothing if the branch is gone. */
  branchHead(): Promise<string | undefined>;
  deleteBranch(): Promise<unknown>;
}

export function pullLanding(work: Work, forge: PullAccess): Landing {
  const { pr, commit, baseCommit } = work;
  return {
    async merge(): ReturnType<Landing["merge"]> {
      const pull = await forge.read();
      const into = pull.base;
      if (pull.commit !== commit) {
        throw new RadialError(
          `${pr} has moved on from the reviewed commit to ${pull.commit}; review that first`,
        );
      }
      if (pull.state === "merged") return { into, commit: pull.landed };
      if (pull.state === "closed") throw new RadialError(`${pr} is closed; reopen it to merge it`);
      if (pull.mergeable === false) throw conflict(work, into);
      if (baseCommit && !await forge.contains(into, baseCommit)) throw unreviewed(work, into);
      return { into, commit: await forge.merge() };
    },
    async deleteBranch(): Promise<void> {
      const head = await forge.branchHead();
      if (head === undefined) return;
      if (head !== commit) throw new RadialError("it has commits that were not merged");
      await forge.deleteBranch();
    },
  };
}
