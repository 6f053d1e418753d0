import process from "node:process";
import { importedGoal } from "../../core/actions/import.ts";
import { RadialError } from "../../core/errors.ts";
import type { ProjectView } from "../../core/fold/views.ts";
import { issueAt } from "../../core/issues/forge.ts";
import { linkAt } from "../../core/issues/link.ts";
import { withConsent } from "../issues.ts";
import type { WritingScope } from "../scope.ts";

/** The goal of the issue at a URL, imported or brought up to date. Nothing if it is no issue's. */
export async function goalOfIssue(
  scope: WritingScope,
  project: ProjectView,
  url: string,
): Promise<string | undefined> {
  const link = linkAt(url);
  if (link) {
    const goal = importedGoal(scope, link.id);
    if (goal) return goal.uri;
    throw new RadialError(`${link.url} is not imported; export it, and run \`radial import file\``);
  }
  const at = issueAt(url);
  if (!at) return undefined;
  const { kindOfIssue } = await import("../../core/forge/reader.ts");
  const { importIssues } = await import("../../core/issues/import.ts");
  const from = kindOfIssue(url, at.repository, process.env);
  const { goals } = await withConsent(
    false,
    (consent) =>
      importIssues(scope, { from, source: url, project, labels: [], state: "all", consent }),
  );
  return goals[0].uri;
}
