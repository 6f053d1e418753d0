import { RadialError } from "../../../core/errors.ts";
import type { GitOptions } from "../../../core/git/run.ts";
import type { Mirror } from "../../git/mirror.ts";
import { isZero, type RefUpdate } from "./protocol.ts";

/** Where agents' commit addresses are. No mail can be delivered under `.invalid`. */
export const AGENT_DOMAIN = "radial.invalid";

/** A signed commit has the key owner's address, and the agent's in the committer's name. */
const SIGNED_FOR = /\((\S+@radial\.invalid)\)$/;

/** What CI services run, and the directories above, which a link could stand in for. */
const WORKFLOW_PATHS = [
  /^\.(github|gitea|forgejo|tangled)(\/(workflows|actions)(\/|$)|$)/i,
  /^\.(circleci|buildkite|woodpecker|builds|semaphore|tekton)(\/|$)/i,
  /^\.gitlab(\/ci(\/|$)|$)/i,
  /^\.(gitlab-ci|travis|drone|woodpecker|cirrus|build|appveyor)\.ya?ml$/i,
  /^(azure-pipelines|bitbucket-pipelines|appveyor|cloudbuild)\.ya?ml$/i,
  /^Jenkinsfile$/i,
];

export interface PushRules {
  branch: string;
  base: string;
  /** The commit that the turn was given. */
  start: string;
  /** The commit of the version being revised, whose agent-made history may be rewritten. */
  revises?: string;
  /** The address on this agent's commits. */
  email: string;
  workflows: boolean;
  /** Every new commit must be signed. */
  signed?: boolean;
  holds(): boolean;
}

/** A push whose objects can be read through `options`. */
export interface Candidate {
  mirror: Mirror;
  options: GitOptions;
  /** The branch's head on the remote, if it has one. */
  old: string | undefined;
  tip: string;
  baseTip: string;
  /** The commits that this turn has already brought to the remote. */
  pushed: Set<string>;
}

export function isWorkflowPath(path: string): boolean {
  return WORKFLOW_PATHS.some((pattern) => pattern.test(path));
}

/** The one update that a push may hold. */
export function checkUpdates(updates: RefUpdate[], rules: PushRules): RefUpdate {
  const [update] = updates;
  if (updates.length !== 1 || update.ref !== `refs/heads/${rules.branch}`) {
    throw new RadialError(`this turn may push only ${rules.branch}: git push origin HEAD`);
  }
  if (rules.branch === rules.base) throw new RadialError("a turn may not push the default branch");
  if (isZero(update.to)) throw new RadialError("a turn may not delete its branch");
  checkHolds(rules);
  return update;
}

export function checkHolds({ holds }: PushRules): void {
  if (!holds()) throw new RadialError("this turn no longer holds its request, so stop working");
}

/** Refuses to drop a commit unless this agent, or the version under revision, put it there. */
export async function checkNothingDiscarded(push: Candidate, rules: PushRules): Promise<void> {
  const { mirror, options, old, tip, baseTip, pushed } = push;
  if (old === undefined) return;
  const format = "--format=%H%x00%ae%x00%ce%x00%cn";
  const log = await mirror.git(["log", format, old, `^${tip}`, `^${baseTip}`, "--"], options);
  for (const line of log.split("\n").filter(Boolean)) {
    const [commit, author, committer, name] = line.split("\0");
    const emails = [author, SIGNED_FOR.exec(name)?.[1] ?? committer];
    if (pushed.has(commit) || emails.every((email) => email === rules.email)) continue;
    const revised = rules.revises !== undefined &&
      emails.every((email) => email.endsWith(`@${AGENT_DOMAIN}`)) &&
      await mirror.contains(rules.revises, commit, options);
    if (revised) continue;
    throw new RadialError(
      `this would discard ${commit.slice(0, 12)}, which someone else put on the branch: ` +
        `fetch, and build on top of origin/${rules.branch}`,
    );
  }
}

/** A forge may take an unsigned commit on the branch, and refuse to merge it much later. */
export async function checkSigned(push: Candidate, rules: PushRules): Promise<void> {
  if (!rules.signed) return;
  const { mirror, options, tip } = push;
  const log = await mirror.git(["rev-list", "--pretty=raw", tip, "--not", "--all", "--"], options);
  const unsigned = log.split(/^commit /m).findLast((commit) => commit && !/^gpgsig/m.test(commit));
  if (unsigned === undefined) return;
  const id = unsigned.slice(0, 12);
  throw new RadialError(
    `${id} is not signed: make it again with \`git rebase --force-rebase --rebase-merges ${id}^\``,
  );
}

/** Each workflow file must be as the branch had it, or as the base has it where they meet. */
export async function checkWorkflows(push: Candidate, rules: PushRules): Promise<void> {
  if (rules.workflows) return;
  const { mirror, options, old, tip, baseTip } = push;
  const before = old ?? rules.start;
  const changedSince = async (commit: string): Promise<string[]> => {
    const args = ["diff-tree", "-r", "-z", "--name-only", "--no-renames", commit, tip, "--"];
    return (await mirror.git(args, options)).split("\0").filter(isWorkflowPath);
  };
  let changed = await changedSince(before);
  if (changed.length === 0) return;
  const fork = (await mirror.tryGit(["merge-base", tip, baseTip], options)).stdout.trim();
  const earlier = (await mirror.tryGit(["merge-base", before, baseTip], options)).stdout.trim();
  // Going back along the base would revive a workflow that has since been fixed.
  if (fork !== "" && earlier !== "" && await mirror.contains(fork, earlier, options)) {
    const sinceFork = new Set(await changedSince(fork));
    changed = changed.filter((path) => sinceFork.has(path));
  }
  if (changed.length === 0) return;
  throw new RadialError(
    `this changes the CI workflow file ${JSON.stringify(changed[0])}, which the operator has ` +
      "not allowed (radiald allow --workflows): restore it, and describe the change in your summary",
  );
}
