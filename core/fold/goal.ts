// What a goal says now. Its author rewrites the record, and anyone else writes an `editGoal`.
//
// An edit pins the version that it changes. So once the author rewrites the goal, starting from the
// text that they saw, the earlier edits are over.
import type { Stored } from "../records/types.ts";
import { pin, sameRef } from "../records/uri.ts";
import type { Partition } from "./partition.ts";
import type { Roster } from "./rules.ts";
import type { GoalView } from "./views.ts";

export type Wording = Pick<GoalView, "title" | "body" | "issue" | "edit">;

export function wordingOf(partition: Partition, roster: Roster, goal: Stored<"goal">): Wording {
  const { title, body, issue } = goal.value;
  const wording: Wording = { title, body, issue };
  const edits = partition.of("editGoal", (edit) => {
    const reimport = issue && edit.value.issue?.id === issue.id && edit.value.body === undefined;
    return (!reimport || roster.isAgent(edit.did)) && roster.notAdmin(edit);
  });
  for (const edit of edits.filter(({ value }) => sameRef(value.over, goal))) {
    wording.title = edit.value.title ?? wording.title;
    wording.body = edit.value.body ?? wording.body;
    wording.issue = issue && (edit.value.issue ?? wording.issue);
    wording.edit = pin(edit);
  }
  return wording;
}
