import { changeEnvironment, type EnvironmentChanges } from "../environment/changes.ts";
import { RadialError, UsageError } from "../errors.ts";
import { nameKey } from "../fold/rules.ts";
import { checkBranchName } from "../git/branch.ts";
import { parseGitUrl } from "../git/url.ts";
import type { Check, Ref } from "../records/types.ts";
import type { SpaceIndex } from "../replica/index.ts";
import { requiredPhrase, requiredText, typeName } from "./fields.ts";
import { checkFixUps } from "./fix-ups.ts";
import { findProject, findType } from "./lookup.ts";
import {
  type ActionContext,
  indexOf,
  now,
  requireMember,
  requireOwner,
  writeOne,
} from "./write.ts";

export interface ProjectInput extends EnvironmentChanges {
  name: string;
  gitUrl: string;
  /** Empty: whatever the remote's HEAD names. */
  defaultBranch?: string;
  /** Empty: none. */
  setup?: string;
  checks?: Check[];
  autoReview?: string[];
  fixUp?: number;
}

export async function createProject(
  context: ActionContext,
  { firstCommit, ...input }: ProjectInput & { firstCommit?: string },
): Promise<Ref> {
  const index = indexOf(context);
  requireMember(index, context.actor);
  const { name, gitUrl, ...rest } = checked(index, input);
  return await writeOne(context, "project", { name: name!, gitUrl: gitUrl!, firstCommit, ...rest });
}

/** Changes the fields given. */
export async function editProject(
  context: ActionContext,
  { project, ...input }: Partial<ProjectInput> & { project: string },
): Promise<Ref> {
  const index = indexOf(context);
  const { author, updatedAt } = findProject(index, project);
  requireOwner(index, context.actor, author, "edit a project");
  const fields = checked(index, input, project);
  if (Object.values(fields).every((value) => value === undefined)) {
    throw new UsageError("nothing to change; give at least one of the project's settings");
  }
  return await writeOne(context, "editProject", { project, ...fields, createdAt: now(updatedAt) });
}

function checked(
  index: SpaceIndex,
  input: Partial<ProjectInput>,
  self?: string,
): Partial<ProjectInput> {
  const name = input.name === undefined ? undefined : requiredPhrase(input.name, "name");
  const others = index.space().projects.filter(({ uri }) => uri !== self);
  if (name && others.some((other) => nameKey(other.name) === nameKey(name))) {
    throw new RadialError(`this space already has a project named "${name}"; choose another name`);
  }
  const gitUrl = input.gitUrl?.trim();
  if (gitUrl !== undefined) parseGitUrl(gitUrl);
  const branch = input.defaultBranch?.trim();
  return {
    name,
    gitUrl,
    defaultBranch: branch && checkBranchName(branch),
    setup: input.setup?.trim(),
    ...changeEnvironment(self ? findProject(index, self) : {}, input),
    checks: input.checks?.map((check) => ({
      name: requiredPhrase(check.name, "check's name"),
      command: requiredText(check.command, "check's command").trim(),
    })),
    fixUp: checkFixUps(input.fixUp),
    autoReview: input.autoReview &&
      [...new Set(input.autoReview.map(typeName))].map((type) => findType(index, type).name),
  };
}
