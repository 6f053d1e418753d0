import { RadialError } from "../errors.ts";
import type { ArtifactSummary, Base, RequestView, TargetView } from "../fold/views.ts";
import { checkBranchName } from "../git/branch.ts";
import type { Ref } from "../records/types.ts";
import type { SpaceIndex } from "../replica/index.ts";
import { type ActionContext, indexOf } from "./write.ts";

/** What a request that is about to be filed says. */
export interface Filing {
  named?: string;
  type: string;
  target: TargetView;
  subject?: Ref;
  basedOn: ArtifactSummary[];
  after?: RequestView;
}

/**
 * A request's base is the first of: the branch that it names, the base of the work that it goes on
 * from, the project's default branch, and what is checked out in a local repository right now.
 */
export async function chooseBase(context: ActionContext, filing: Filing): Promise<Base> {
  const index = indexOf(context);
  const { named, type, target: { project } } = filing;
  const chosen = await checkNamedBase(context, project, named) ?? inheritedBase(index, filing);
  if (chosen) return chosen;
  const { gitUrl, defaultBranch: base } = index.project(project)!;
  // An automatic review is filed at no moment that a person chose.
  const local = gitUrl.startsWith("/") && type !== "review";
  return local && await context.localBase?.(gitUrl, base) || { base };
}

/** Refuses a branch that git would not take, or that a repository on this machine lacks. */
export async function checkNamedBase(
  context: ActionContext,
  project: string,
  named: string | undefined,
): Promise<Base | undefined> {
  if (named === undefined) return undefined;
  const base = checkBranchName(named);
  const { gitUrl } = indexOf(context).project(project)!;
  const local = gitUrl.startsWith("/") ? await context.localBase?.(gitUrl, base) : undefined;
  if (local === undefined || local.baseCommit !== undefined) return local ?? { base };
  throw new RadialError(`${gitUrl} has no branch "${base}"; \`git branch\` there lists them`);
}

function inheritedBase(
  index: SpaceIndex,
  { type, target, subject, basedOn, after }: Filing,
): Base | undefined {
  // A project's documents outlive the branch that they were first written on.
  const inputs = basedOn.filter(({ goal }) => goal === target.uri);
  const earlier = [
    subject && index.artifact(subject.uri),
    ...inputs.filter((input) => input.type === type),
    ...inputs,
  ].flatMap((artifact): (Base | undefined)[] =>
    artifact ? [artifact.baseCommit ? artifact : index.request(artifact.request.uri)] : []
  );
  const found = [...earlier, after].find((work) => work?.base ?? work?.baseCommit);
  return found && { base: found.base, baseCommit: found.baseCommit };
}
