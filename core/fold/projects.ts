import type { Records } from "../records/types.ts";
import { entryOf, type Partition } from "./partition.ts";
import type { Roster } from "./rules.ts";
import type { ProjectView } from "./views.ts";

/** Each project with its edits applied, oldest edit first. */
export function foldProjects(partition: Partition, roster: Roster): ProjectView[] {
  const projects = new Map<string, ProjectView>();
  for (const record of partition.of("project", roster.notMember)) {
    const { name, gitUrl, firstCommit, createdAt } = record.value;
    const project: ProjectView = {
      ...entryOf(record),
      name,
      gitUrl,
      firstCommit,
      checks: [],
      autoReview: [],
      autoReviewSince: {},
      updatedAt: createdAt,
    };
    edit(project, record.value);
    projects.set(record.uri, project);
  }
  const edits = partition.of(
    "editProject",
    ({ did, value }) => roster.notOwner(did, projects.get(value.project)?.author, "project"),
  );
  for (const { value } of edits) edit(projects.get(value.project)!, value);
  return [...projects.values()];
}

function unlessEmpty<T>(items: T[]): T[] | undefined {
  return items.length > 0 ? items : undefined;
}

function edit(project: ProjectView, change: Omit<Records["editProject"], "project">): void {
  project.name = change.name ?? project.name;
  if ((change.gitUrl ?? project.gitUrl) !== project.gitUrl) project.firstCommit = undefined;
  project.gitUrl = change.gitUrl ?? project.gitUrl;
  project.defaultBranch = (change.defaultBranch ?? project.defaultBranch) || undefined;
  project.setup = (change.setup ?? project.setup) || undefined;
  const env = change.env?.map(({ name, value }) => ({ name, value }));
  if (env) project.env = unlessEmpty(env);
  if (change.tools) project.tools = unlessEmpty(change.tools);
  if (change.services) project.services = unlessEmpty(change.services);
  project.checks = change.checks?.map(({ name, command }) => ({ name, command })) ?? project.checks;
  project.fixUp = (change.fixUp ?? project.fixUp) || undefined;
  project.updatedAt = change.createdAt;
  if (!change.autoReview) return;
  const since = new Map(Object.entries(project.autoReviewSince));
  project.autoReview = change.autoReview;
  project.autoReviewSince = Object.fromEntries(
    change.autoReview.map((type) => [type, since.get(type) ?? change.createdAt]),
  );
}
