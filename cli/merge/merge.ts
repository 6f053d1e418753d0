// Lands an implementation as the person at this machine, with their own git and forge login.
import { closeGoal } from "../../core/actions/goal.ts";
import { recordPull } from "../../core/actions/observation.ts";
import { requireMember } from "../../core/actions/write.ts";
import { messageOf, RadialError } from "../../core/errors.ts";
import { mergeObstacles, stackObstacle } from "../../core/fold/standing.ts";
import { headOf } from "../../core/fold/units.ts";
import type { ArtifactView } from "../../core/fold/views.ts";
import { checkBranchName, checkCommitId, isReservedBranch } from "../../core/git/branch.ts";
import { parseGitUrl } from "../../core/git/url.ts";
import { graphOf, isOver } from "../../core/operations/graph.ts";
import { readArtifact } from "../../core/operations/resolve.ts";
import { plural } from "../../core/text/plural.ts";
import type { WritingScope } from "../scope.ts";
import { ForcibleError, type Landing, type Method, type Work } from "./landing.ts";
import { confirmMove, gitLanding } from "./with-git.ts";
import { githubLanding } from "./with-gh.ts";
import { tokenLanding } from "./with-token.ts";

export interface MergeOptions {
  artifact: string;
  method?: Method;
  /** Merge it although it is unapproved, failing or superseded. */
  force?: boolean;
  /** Merge it although nobody has approved it, if nothing else is wrong. */
  unreviewed?: boolean;
  /** Whether git may ask for a password on the terminal. */
  interactive?: boolean;
  /** Asked after the merge, and only where there is a branch or a goal. */
  deleteBranch(branch: string): boolean | Promise<boolean>;
  closeGoal(title: string): boolean | Promise<boolean>;
}

export interface Merged {
  artifact: string;
  /** The branch that took it in, and that branch's new head. Absent if it was merged before. */
  into?: string;
  commit?: string;
  deletedBranch?: string;
  closedGoal?: string;
  /** Why its branch or its goal is left as it is, for the sake of other work. */
  kept: string[];
  /** What could not be done afterwards. The merge stands. */
  warnings: string[];
}

export async function merge(scope: WritingScope, options: MergeOptions): Promise<Merged> {
  const { index, actor } = scope;
  if (requireMember(index, actor).kind === "agent") {
    throw new RadialError(`${actor.profile} is an agent, and only a person merges; use --profile`);
  }
  const artifact = readArtifact(index, options.artifact);
  const work = workOf(scope, artifact, options);
  const done = artifact.pull?.state === "merged";
  const stacked = !done && stackObstacle(headOf(index.unit(artifact.uri)!));
  if (stacked) throw new RadialError(`${artifact.id} was not merged: ${stacked}`);
  const waived = options.unreviewed && artifact.approval === "unreviewed";
  const judged = waived ? { ...artifact, approval: "approved" as const } : artifact;
  const obstacles = done || options.force ? [] : mergeObstacles(judged);
  // Checks stop being pending when the goal ends, which is not the same as passing.
  const abandoned = artifact.ended && !artifact.checks &&
    index.member(artifact.author)?.kind === "agent" &&
    index.project(artifact.project)!.checks.length > 0;
  if (abandoned && !done && !options.force) obstacles.push("its goal ended before its checks ran");
  if (obstacles.length > 0) throw new ForcibleError(artifact.id, obstacles);
  if (!done && !options.force && artifact.restack) await confirmMove(work, artifact.restack.made);
  const landing: Landing = await githubLanding(work) ?? await tokenLanding(work) ??
    gitLanding(work);
  const result: Merged = {
    artifact: artifact.uri,
    ...!done && await landing.merge(),
    kept: [],
    warnings: [],
  };
  const afterwards = async (what: string, step: () => Promise<unknown>): Promise<unknown> =>
    await step().catch((error) => result.warnings.push(`Could not ${what}: ${messageOf(error)}`));

  if (!done) {
    await afterwards("record the merge", () => recordPull(scope, { artifact, state: "merged" }));
  }
  // A record that names someone's own branch must not get it deleted.
  const { branch } = work;
  if (branch && isStoodOn(scope, artifact)) {
    result.kept.push(`${branch} stays until the work that stands on it has moved off.`);
  } else if (
    branch && isReservedBranch(branch) && artifact.head && await options.deleteBranch(branch)
  ) {
    await afterwards(`delete ${branch}`, async () => {
      await landing.deleteBranch();
      result.deletedBranch = branch;
    });
  }
  const target = index.target(artifact.target)!;
  const { goal } = target;
  const left = graphOf(scope, target).filter((node) => !node.elsewhere && !isOver(node)).length;
  if (left > 0) result.kept.push(`Its goal has ${plural(left, "more task")}.`);
  else if (target.schedules.some(({ state }) => state === "active" || state === "busy")) {
    if (goal) result.kept.push("Its goal stays open for its schedule.");
  } else if (goal?.state === "live" && await options.closeGoal(goal.title)) {
    await afterwards("close the goal", async () => {
      await closeGoal(scope, { goal: goal.uri, disposition: "completed" });
      result.closedGoal = goal.uri;
    });
  }
  return result;
}

/** A forge closes the pull requests whose base is deleted. */
function isStoodOn({ index }: WritingScope, { uri, branch, project }: ArtifactView): boolean {
  return index.needing("observation").some((it) => it.project === project && it.base === branch) ||
    index.requests({ states: ["open"], live: true, project })
      .some(({ stack }) => stack?.layers.some((layer) => layer.uri === uri));
}

function workOf({ index }: WritingScope, artifact: ArtifactView, options: MergeOptions): Work {
  const { id, type, title, commit, baseCommit, branch } = artifact;
  // A pull on Tangled has a URL like Gitea's, and is merged with git.
  const pr = artifact.pullRecord ? undefined : artifact.pr;
  if (commit === undefined) throw new RadialError(`the ${type} ${id} names no commit to merge`);
  const { gitUrl, defaultBranch } = index.project(artifact.project)!;
  const base = artifact.base ?? defaultBranch;
  return {
    ...{ id, title, pr, method: options.method ?? "merge", interactive: options.interactive },
    repository: parseGitUrl(gitUrl),
    commit: checkCommitId(commit),
    branch: branch && checkBranchName(branch),
    baseCommit: options.force ? undefined : baseCommit && checkCommitId(baseCommit),
    base: base && checkBranchName(base),
  };
}
