// What a goal says now. Its author rewrites the record, and anyone else writes an `editGoal`.
//
// An edit pins the version that it changes. So once the author rewrites the goal, starting from the
// text that they saw, the earlier edits are over.
//
// An imported goal is nobody's own. It may have a record by each of several people, none is ever
// rewritten, and every person's edits count.
import type { Issue } from "../issues/issue.ts";
import { goalKeyOf, isImported } from "../records/imported.ts";
import type { Stored } from "../records/types.ts";
import { pin, sameRef } from "../records/uri.ts";
import { Partition } from "./partition.ts";
import type { Roster } from "./rules.ts";
import type { GoalView } from "./views.ts";

export type Wording = Pick<GoalView, "title" | "body" | "issue" | "edit">;

/** The records of a partition's goal, earliest first. Only an imported goal has several. */
export function goalsIn(partition: Partition, roster: Roster): Stored<"goal">[] {
  return partition.of("goal", ({ uri, did, value: { project, issue } }) => {
    if (!isImported(uri)) return false;
    if (roster.isAgent(did)) return "an agent cannot import issues";
    return !(issue && uri.endsWith(`/${goalKeyOf(project, issue.id)}`)) &&
      "its key is not that of its issue";
  });
}

/** `source` is the record that holds the body. */
export function wordingOf(
  partition: Partition,
  roster: Roster,
  [goal, ...others]: Stored<"goal">[],
): { wording: Wording; source: Stored } {
  const { title, body, issue } = goal.value;
  const imported = isImported(goal.uri);
  const wording: Wording = { title, body, issue: imported ? issue : undefined };
  const edits = partition.of(
    "editGoal",
    (edit) => (!imported || roster.isAgent(edit.did)) && roster.notAdmin(edit),
  ).filter(({ value }) => imported || sameRef(value.over, goal));
  let source: Stored = goal;
  for (const record of new Partition([...others, ...edits]).all() as typeof edits) {
    const [held, { issue, title, body }] = [wording.issue, record.value];
    if (issue && held?.id === issue.id && !(laterBy(issue, held) < 0)) {
      if (wording.title === held.title) wording.title = issue.title;
      wording.issue = issue;
    }
    if (record.kind !== "editGoal") continue;
    wording.title = title ?? wording.title;
    wording.body = body ?? wording.body;
    if (body !== undefined) source = record;
    wording.edit = pin(record);
  }
  return { wording, source };
}

/**
 * By how many minutes one export of an issue is the later, or NaN if either has no date. Jira writes
 * times in each exporter's own zone, so they are counted from the issue's creation.
 */
export function laterBy(issue: Issue, than: Issue): number {
  const minute = (time = ""): number => Math.floor(Date.parse(time) / 60_000);
  const shift = minute(issue.createdAt) - minute(than.createdAt);
  return minute(issue.updatedAt) - minute(than.updatedAt) - (shift || 0);
}
