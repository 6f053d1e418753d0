import { editProject } from "../../core/actions/project.ts";
import { canPrompt, confirm } from "../../core/command/prompt.ts";
import { type Part, partsOf } from "../../core/environment/describe.ts";
import { planEnvironment } from "../../core/environment/detect.ts";
import { findDevcontainer } from "../../core/environment/devcontainer.ts";
import { readFiles } from "../../core/environment/files.ts";
import { EnvironmentError } from "../../core/environment/folder.ts";
import type { ActionContext } from "../../core/actions/write.ts";
import { wantsJson } from "../../core/command/output.ts";
import type { ProjectView } from "../../core/fold/views.ts";

export interface Found {
  parts: Part[];
  /** Why turns will be refused until the repository or the project is changed. */
  fault?: string;
  checks: string[];
  /** The repository's test command, if the project has no check. */
  offered?: string;
}

/** Reads the checkout's environment. For a new project, it asks whether the tests are its check. */
export async function findEnvironment(
  context: ActionContext,
  project: ProjectView,
  { root, isNew }: { root: string; isNew: boolean },
): Promise<Found> {
  const checks = project.checks.map(({ command }) => command);
  const files = await readFiles("HEAD", { cwd: root });
  let plan;
  try {
    plan = planEnvironment(files, project);
  } catch (error) {
    if (!(error instanceof EnvironmentError)) throw error;
    return { parts: [], fault: error.message, checks };
  }
  const parts = partsOf(plan, findDevcontainer(files));
  const command = checks.length === 0 ? plan.test : undefined;
  const asks = command && isNew && canPrompt() && !wantsJson();
  if (!asks || !await confirm(`Run \`${command}\` on each implementation, as a check?`, true)) {
    return { parts, checks, offered: command };
  }
  await editProject(context, { project: project.uri, checks: [{ name: "test", command }] });
  return { parts, checks: [command] };
}
