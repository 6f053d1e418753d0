// Comments from people with no grant, which live in their own repos and in no replica.
import { draftGuestComment } from "../../core/actions/comment.ts";
import { RadialError, UsageError } from "../../core/errors.ts";
import { fetchRecord } from "../../core/pds/records.ts";
import { writePublic } from "../../core/pds/write.ts";
import { parseRef } from "../../core/records/ref.ts";
import type { Records, Ref } from "../../core/records/types.ts";
import { kindOf } from "../../core/records/uri.ts";
import { problemWith } from "../../core/records/validate.ts";
import { openWorkspace, type Scope } from "../scope.ts";
import { readGoal } from "./reading.ts";

export async function postGuestComment(scope: Scope, goalName: string, body: string): Promise<Ref> {
  const { workspace, replica: { space }, index } = scope;
  const actor = scope.me();
  if (workspace.isPrivate(space)) {
    throw new RadialError(
      "a guest's comment is public and this space is private; use `radial message post`",
    );
  }
  if (index.member(actor.did)) {
    throw new RadialError(
      "you are a member of this space, not a guest; use `radial message post`",
    );
  }
  const comment = draftGuestComment({ space, goal: readGoal(index, goalName).uri, body });
  return (await writePublic(workspace, actor, [comment]))[0];
}

export async function fetchComment(text: string): Promise<Ref & { value: Records["message"] }> {
  const { uri, cid } = parseRef(text);
  if (kindOf(uri) !== "message") {
    throw new UsageError(
      `${uri} is not a message; give the ref that \`radial comment post\` printed`,
    );
  }
  const record = await fetchRecord(openWorkspace(), uri, { cid });
  const problem = problemWith("message", record.value);
  if (problem) {
    throw new RadialError(
      `${uri} is not a valid comment (${problem}); ask its author to post it again`,
    );
  }
  return { ...record, value: record.value as Records["message"] };
}
