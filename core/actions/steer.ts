import type { Actor, Write } from "../bus.ts";
import { RadialError } from "../errors.ts";
import type { RequestView } from "../fold/views.ts";
import { derivedKey } from "../records/id.ts";
import type { Locator } from "../records/ref.ts";
import type { Ref } from "../records/types.ts";
import { formatRef, pin } from "../records/uri.ts";
import type { SpaceIndex } from "../replica/index.ts";
import { findRequest } from "./lookup.ts";
import { draftMessage } from "./message.ts";
import {
  type ActionContext,
  draft,
  indexOf,
  now,
  placement,
  requireAgent,
  requireMember,
  write,
} from "./write.ts";

/** In one receipt. */
export const MAX_RECEIVED = 100;

export interface ReceiptInput {
  request: Ref;
  received: Ref[];
}

/** Writes to the agent that works on a request, or next will. It answers a question that parks it. */
export async function steerRequest(
  context: ActionContext,
  input: { request: Locator; body: string; mentions?: string[] },
): Promise<Ref> {
  const index = indexOf(context);
  if (requireMember(index, context.actor).kind !== "human") {
    throw new RadialError("only a person can steer a request; use a human's profile");
  }
  const request = findRequest(index, input.request);
  const objection = whyUnread(index, request);
  if (objection) throw new RadialError(`no agent would read this: ${objection}`);
  const { body, mentions } = input;
  const message = { target: request.target, body, mentions, parent: request.question };
  const { value } = draftMessage(index, context.actor, message) as Write<"message">;
  return await write(context, draft("message", { ...value, steers: pin(request) }));
}

/** Why no turn will take a message for the request, with what to do instead. */
export function whyUnread(index: SpaceIndex, request: RequestView): string | undefined {
  const { id, state, ended, assignee, result } = request;
  const artifact = result && index.artifact(result.uri);
  if (ended) return `the goal of request ${id} has ended; run \`radial goal reopen\` first`;
  if (artifact) {
    return `request ${id} is done; ask for a change with \`radial request revise ${artifact.id}\``;
  }
  if (!["open", "waiting", "parked"].includes(state)) {
    return `request ${id} is ${state}; ask again with \`radial request create\``;
  }
  if (assignee && index.member(assignee)?.kind === "human") {
    return `request ${id} is assigned to a person; write to them with \`radial message post\``;
  }
}

export function draftReceipt(index: SpaceIndex, actor: Actor, input: ReceiptInput): Write {
  requireAgent(index, actor, "confirm a delivery");
  const request = findRequest(index, input.request);
  return draft("receipt", {
    ...placement(index, request.target),
    request: pin(request),
    received: input.received.map(pin),
    createdAt: now(),
  }, { rkey: derivedKey(...[request, ...input.received].map(formatRef)), mode: "put" });
}
