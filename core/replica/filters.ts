import { nameKey } from "../fold/rules.ts";
import type { GoalState, GoalSummary, RequestState } from "../fold/views.ts";
import type { Parameter } from "../sqlite.ts";

export interface Page {
  limit?: number;
  offset?: number;
}

export interface GoalFilter extends Page {
  project?: string;
  /** All, if absent. */
  state?: GoalState | "all";
  stage?: GoalSummary["stage"];
  /** A goal must carry every one. */
  labels?: string[];
  /** Words that must each occur in its title, labels or body, or be the start of its id. */
  text?: string;
  /** Its whole title, or else words in it. Neither needs the search index. */
  title?: string;
  inTitle?: string;
  /** The id of the issue that it was imported from. */
  issue?: string;
  imported?: true;
}

export interface RequestFilter extends Page {
  states?: RequestState[];
  project?: string;
  target?: string;
  assignee?: string;
  type?: string;
  /** Leave out those of ended goals. */
  live?: boolean;
  newestFirst?: boolean;
}

export interface ArtifactFilter extends Page {
  project?: string;
  target?: string;
  type?: string;
}

export interface Where {
  sql: string;
  parameters: Parameter[];
}

/** Joins the conditions whose parameter is given. */
function where(conditions: Record<string, Parameter | undefined>): Where {
  const given = Object.entries(conditions).filter(([, value]) => value !== undefined);
  return {
    sql: given.map(([sql]) => sql).join(" AND ") || "true",
    parameters: given.map(([, value]) => value!),
  };
}

const list = (items: string[] | undefined): string | undefined =>
  items?.length ? JSON.stringify(items) : undefined;

/** `match` is the search index's query for the filter's text. */
export function whereGoals(filter: GoalFilter, match?: string): Where {
  const { project, state, stage, labels, title, inTitle, issue, imported } = filter;
  return where({
    "project = ?": project,
    "state = ?": state === "all" ? undefined : state,
    "stage = ?": stage,
    "issue = ?": issue,
    "issue > ?": imported && "",
    "NOT EXISTS (SELECT value FROM json_each(?) EXCEPT SELECT value FROM json_each(labels))": list(
      labels?.map(nameKey),
    ),
    "title = ?": title && nameKey(title).replaceAll("\0", " "),
    "NOT EXISTS (SELECT 1 FROM json_each(?) WHERE NOT instr(title, value))": list(
      inTitle === undefined ? undefined : nameKey(inTitle).split(" "),
    ),
    "part IN (SELECT part FROM search JOIN documents ON id = search.rowid WHERE search MATCH ?)":
      match,
  });
}

export function whereRequests(filter: RequestFilter): Where {
  return where({
    "state IN (SELECT value FROM json_each(?))": list(filter.states),
    "ended = ?": filter.live ? 0 : undefined,
    "project = ?": filter.project,
    "part = ?": filter.target,
    "assignee = ?": filter.assignee,
    "type = ?": filter.type,
  });
}

export function whereArtifacts({ project, target, type }: ArtifactFilter): Where {
  return where({ "project = ?": project, "part = ?": target, "type = ?": type });
}
