import { RadialError } from "../errors.ts";
import type { ArtifactSummary, Base, RequestView, TargetView } from "../fold/views.ts";
import { checkBranchName, isReservedBranch } from "../git/branch.ts";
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
  const named = filing.named === undefined ? undefined : checkBranchName(filing.named);
  const inherited = named === undefined ? inheritedBase(index, filing) : undefined;
  if (inherited) return inherited;
  const { gitUrl, defaultBranch } = index.project(filing.target.project)!;
  const base = named ?? defaultBranch;
  // An automatic review is filed at no moment that a person chose.
  const local = gitUrl.startsWith("/") && (named !== undefined || filing.type !== "review")
    ? await context.localBase?.(gitUrl, base)
    : undefined;
  if (named !== undefined && local && local.baseCommit === undefined) {
    const hint = isReservedBranch(named) ? "wait for its turn to push it" : "see `git branch`";
    throw new RadialError(`${gitUrl} has no branch "${named}"; ${hint}`);
  }
  return local ?? { base };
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
