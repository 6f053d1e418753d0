import type { Actor, Write } from "../bus.ts";
import { RadialError } from "../errors.ts";
import type { Provenance } from "../fold/views.ts";
import { derivedKey } from "../records/id.ts";
import type { Locator } from "../records/ref.ts";
import type { Place, Ref } from "../records/types.ts";
import { pin, splitUri } from "../records/uri.ts";
import type { SpaceIndex } from "../replica/index.ts";
import { requiredText } from "./fields.ts";
import { findArtifact, findMessage, findRequest, findTarget, sameTarget } from "./lookup.ts";
import { checkAnswerable, terminalKey, writeTerminal } from "./terminal.ts";
import {
  type ActionContext,
  draft,
  indexOf,
  isMisdated,
  now,
  placement,
  requireMember,
  writeOne,
} from "./write.ts";

export interface MessageInput extends Provenance {
  /** A goal or project. It may be left to follow from the records named. */
  target?: string;
  body: string;
  parent?: Locator;
  artifact?: Locator;
  /** What it points at in `artifact`, once `located` has found that. */
  place?: Place;
  /** The id of the comment that it replies to. */
  comment?: string;
  mentions?: string[];
  /** The request that this question parks, or that it declines. */
  re?: Locator;
  /** The answer request that it fulfils. It replies to that request's subject. */
  answers?: Locator;
  declined?: boolean;
  /** Writing again with the same key finds the first write. */
  key?: string;
}

export function draftMessage(index: SpaceIndex, actor: Actor, input: MessageInput): Write {
  requireMember(index, actor);
  const artifact = input.artifact && findArtifact(index, input.artifact);
  const re = input.re && findRequest(index, input.re);
  const answers = input.answers && findRequest(index, input.answers);
  if (answers) {
    if (answers.type !== "answer") {
      throw new RadialError(
        `${answers.uri} asks for a ${answers.type}, not for an answer; name an answer request`,
      );
    }
    checkAnswerable(answers, actor);
  }
  if (input.declined && re?.assignee !== actor.did) {
    throw new RadialError("only a request's assignee can decline it; post a question instead");
  }
  const parent = input.parent
    ? findMessage(index, input.parent)
    : answers?.subject && index.message(answers.subject.uri);
  const thread = parent && index.targetOf(parent.uri)!.uri;
  const { uri: target } = findTarget(
    index,
    sameTarget(input.target, thread, artifact?.target, re?.target, answers?.target),
  );
  const rkey = answers ? terminalKey(answers) : input.key && derivedKey(input.key);
  return draft("message", {
    ...placement(index, target),
    body: requiredText(input.body, "message"),
    artifact: artifact && pin(artifact),
    place: input.place,
    comment: input.comment,
    parent: parent && pin(parent),
    root: parent && (parent.root ?? pin(parent)),
    re: re && pin(re),
    answers: answers && pin(answers),
    mentions: input.mentions?.length ? [...new Set(input.mentions)] : undefined,
    declined: input.declined || undefined,
    model: input.model,
    usage: input.usage,
    createdAt: parent && !isMisdated(parent.createdAt) ? now(parent.createdAt) : now(),
  }, { rkey: rkey || undefined });
}

export async function postMessage(context: ActionContext, input: MessageInput): Promise<Ref> {
  const record = draftMessage(indexOf(context), context.actor, input);
  return await writeTerminal(context, record, input.answers);
}

/** Rewrites the record in place. Replies name it by URI, and so stay. */
export async function editMessage(
  context: ActionContext,
  input: { message: Locator; body: string },
): Promise<Ref> {
  requireMember(indexOf(context), context.actor);
  const { uri, author } = findMessage(indexOf(context), input.message);
  if (author !== context.actor.did) {
    throw new RadialError("only its author can edit a message; reply to it instead");
  }
  const { value } = context.bus.replica.record<"message">(uri)!;
  if (value.answers) {
    throw new RadialError(
      "an answer is its request's result, which stays as it is; reply to it instead",
    );
  }
  const edited = { ...value, body: requiredText(input.body, "message"), editedAt: now() };
  return await writeOne(context, "message", edited, { rkey: splitUri(uri).rkey, mode: "put" });
}
