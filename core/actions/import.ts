// Files issues as goals, and brings the goals of earlier imports up to date.
//
// A goal keeps the issue as it was last imported, so each import can tell what changed in the
// tracker from what members changed here, and applies only the first.
import type { Write } from "../bus.ts";
import { RadialError } from "../errors.ts";
import { laterBy } from "../fold/goal.ts";
import { nameKey } from "../fold/rules.ts";
import type { GoalView } from "../fold/views.ts";
import type { FoundIssue, Issue } from "../issues/issue.ts";
import { goalKeyOf, sharedUri } from "../records/imported.ts";
import { recordUri } from "../records/uri.ts";
import { clip } from "../text/terminal.ts";
import { labelSet, phrase } from "./fields.ts";
import { draftEdit } from "./goal.ts";
import { type ActionContext, draft, indexOf, now, requireMember, supersede } from "./write.ts";

/** These keep any issue within its record's limits. */
const MAX_TITLE_LENGTH = 300;
const MAX_BODY_LENGTH = 100_000;
const MAX_LABEL_LENGTH = 100;
const MAX_LABELS = 20;

const CONTENT = ["key", "url", "title", "body", "labels", "state"] as const;

export interface Planned {
  issue: Issue;
  goal: string;
  /** What a file says is left out if it is `older` than the goal's, or is `undated` and so may be. */
  change: "created" | "updated" | "unchanged" | "older" | "undated";
  /** They go in one commit. Outside text mentions nobody, so they bypass `write`. */
  writes: Write[];
}

export function requireImporter(context: ActionContext): void {
  if (requireMember(indexOf(context), context.actor).kind === "human") return;
  throw new RadialError("an agent cannot import issues; use a person's profile");
}

export function importedGoal(context: ActionContext, issue: string): GoalView | undefined {
  const index = indexOf(context);
  const [found] = index.goals({ issue, limit: 1 });
  return found && index.target(found.uri)!.goal;
}

/** `current` says that no earlier import can have been of a newer state of the issue. */
export function planImport(
  context: ActionContext,
  project: string,
  given: FoundIssue,
  current = true,
): Planned {
  const goal = importedGoal(context, given.id);
  const kept = (given.lacks ?? []).map((field) => [field, (goal?.issue ?? given)[field]]);
  const { createdAt, updatedAt } = given.updatedAt ? given : goal?.issue ?? given;
  const issue = fitted({ ...given, ...Object.fromEntries(kept), createdAt, updatedAt });
  if (goal) {
    const old = goal.issue!;
    const later = laterBy(given, old);
    const leave = (change: Planned["change"]): Planned => (
      { issue: old, goal: goal.uri, change, writes: [] }
    );
    // A later date is noted even so, or an export from in between would pass for news.
    const redated = later > 0 || updatedAt && !old.updatedAt;
    const same = CONTENT.every((field) => !differs(old, issue, field));
    if (same && !redated) return leave("unchanged");
    if (later < 0) return leave("older");
    if (!same && !current && Number.isNaN(later)) return leave("undated");
    return { issue, goal: goal.uri, change: "updated", writes: updates(context, goal, issue) };
  }
  const { space } = context.bus.replica;
  const rkey = goalKeyOf(project, issue.id);
  const uri = sharedUri(space, recordUri(context.actor.did, "goal", rkey));
  const value = { space, project, title: issue.title, body: "", issue, createdAt: now() };
  const writes = [draft("goal", value, { rkey }), ...closure(context, uri, "open", issue)];
  return { issue, goal: uri, change: "created", writes };
}

function fitted({ id, key, url, title, body, labels, state, createdAt, updatedAt }: Issue): Issue {
  const text = body.replace(/\r\n?/g, "\n").trim();
  const cut = text.length > MAX_BODY_LENGTH ? "\n\n(The issue goes on. See its tracker.)" : "";
  return {
    id,
    key,
    url: url !== undefined && /^https?:\/\/[!-~]{1,1000}$/i.test(url) ? url : undefined,
    title: clip(phrase(title) || key, MAX_TITLE_LENGTH).toWellFormed(),
    body: (text.slice(0, MAX_BODY_LENGTH) + cut).toWellFormed(),
    labels: labelSet(labels.map((label) => clip(phrase(label), MAX_LABEL_LENGTH).toWellFormed()))
      .slice(0, MAX_LABELS),
    state,
    createdAt,
    updatedAt,
  };
}

function differs(old: Issue, issue: Issue, field: keyof Issue): boolean {
  return JSON.stringify(old[field]) !== JSON.stringify(issue[field]);
}

function updates(context: ActionContext, goal: GoalView, issue: Issue): Write[] {
  const old = goal.issue!;
  const writes = [draftEdit(context, goal, { issue })];
  if (differs(old, issue, "labels")) {
    const [before, after] = [old, issue].map(({ labels }) => new Set(labels.map(nameKey)));
    const labels = labelSet([
      ...goal.labels.filter((it) => after.has(nameKey(it)) || !before.has(nameKey(it))),
      ...issue.labels.filter((it) => !before.has(nameKey(it))),
    ]).slice(0, MAX_LABELS);
    const createdAt = supersede(context, goal.uri, "labelGoal");
    const { space } = context.bus.replica;
    writes.push(draft("labelGoal", { space, goal: goal.uri, labels, createdAt }));
  }
  return [...writes, ...closure(context, goal.uri, old.state, issue)];
}

function closure(context: ActionContext, goal: string, was: string, { state }: Issue): Write[] {
  if (was === state) return [];
  return [draft("closeGoal", {
    space: context.bus.replica.space,
    goal,
    closed: state !== "open",
    disposition: state === "open" ? undefined : state,
    createdAt: supersede(context, goal, "closeGoal"),
  })];
}
