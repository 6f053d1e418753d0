// A guest's comment is a message in a repo that no member reads. A blessing copies it in.
import type { Write } from "../bus.ts";
import { RadialError } from "../errors.ts";
import type { Records, Ref } from "../records/types.ts";
import { kindOf, pin, sameRef } from "../records/uri.ts";
import { problemWith } from "../records/validate.ts";
import { requiredText } from "./fields.ts";
import { findGoal, findTarget } from "./lookup.ts";
import {
  type ActionContext,
  draft,
  indexOf,
  now,
  requireMember,
  requireOwner,
  writeOne,
} from "./write.ts";

/** A record as its author's PDS served it. */
export type FetchedComment = Ref & { value: unknown };

export function draftGuestComment(input: { space: string; goal: string; body: string }): Write {
  const { space, goal, body } = input;
  return draft("message", { space, goal, body: requiredText(body, "comment"), createdAt: now() });
}

/** The text of a comment, provided that it is a valid message which itself names the goal. */
export function commentBody({ uri, value }: FetchedComment, goal: string): string {
  const problem = kindOf(uri) === "message" ? problemWith("message", value) : "it is no message";
  if (problem) throw new RadialError(`${uri} is not a comment (${problem}); check the reference`);
  const message = value as Records["message"];
  if (message.goal !== goal) {
    throw new RadialError(`${uri} is not a comment on ${goal}; pass the goal that it names`);
  }
  return message.body;
}

export async function blessComment(
  context: ActionContext,
  { goal, comment }: { goal: string; comment: FetchedComment },
): Promise<Ref> {
  const index = indexOf(context);
  requireMember(index, context.actor);
  findGoal(index, goal);
  const body = commentBody(comment, goal);
  const earlier = findTarget(index, goal).blessings
    .find((each) => each.author === context.actor.did && sameRef(each.comment, comment));
  if (earlier) return pin(earlier);
  return await writeOne(context, "blessComment", { goal, comment: pin(comment), body });
}

export async function retractBlessing(
  context: ActionContext,
  { blessing }: { blessing: string },
): Promise<Ref> {
  const index = indexOf(context);
  const target = index.targetOf(blessing);
  const found = target?.blessings.find(({ uri }) => uri === blessing);
  if (!found) {
    throw new RadialError(`${blessing} is no standing blessing; see \`radial comment list\``);
  }
  requireOwner(index, context.actor, found.author, "retract a blessing");
  return await writeOne(context, "retractBlessing", { goal: target!.uri, blessing });
}
