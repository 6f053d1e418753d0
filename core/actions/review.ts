import type { Actor, Write } from "../bus.ts";
import { RadialError } from "../errors.ts";
import { isUnsettled } from "../fold/rules.ts";
import type { ArtifactView, Provenance, RequestView, ReviewView } from "../fold/views.ts";
import type { Locator } from "../records/ref.ts";
import type { Finding, Ref } from "../records/types.ts";
import { pin, sameRef } from "../records/uri.ts";
import type { SpaceIndex } from "../replica/index.ts";
import { findArtifact, findRequest, findTarget } from "./lookup.ts";
import { checkAnswerable, terminalKey, writeTerminal } from "./terminal.ts";
import { type ActionContext, draft, indexOf, now, placement, requireMember } from "./write.ts";

export interface ReviewInput extends Provenance {
  subject: Locator;
  verdict: ReviewView["verdict"];
  body?: string;
  findings?: Finding[];
  /** If absent, an unsettled review of the subject that is assigned to the actor. */
  request?: Locator;
}

export function draftReview(index: SpaceIndex, actor: Actor, input: ReviewInput): Write<"review"> {
  requireMember(index, actor);
  const subject = findArtifact(index, input.subject);
  const request = requestFor(index, actor, subject, input.request);
  const { verdict, body, findings, model, usage } = input;
  return draft("review", {
    ...placement(index, subject.target),
    subject: pin(subject),
    verdict,
    body: body?.trim() ? body : undefined,
    findings: findings?.length ? findings : undefined,
    request: request && pin(request),
    model,
    usage,
    createdAt: now(subject.reviews.findLast(({ author }) => author === actor.did)?.createdAt),
  }, { rkey: request && terminalKey(request) });
}

export async function postReview(context: ActionContext, input: ReviewInput): Promise<Ref> {
  const record = draftReview(indexOf(context), context.actor, input);
  return await writeTerminal(context, record, record.value.request);
}

function requestFor(
  index: SpaceIndex,
  actor: Actor,
  subject: ArtifactView,
  named: Locator | undefined,
): RequestView | undefined {
  const fits = (request: RequestView): boolean =>
    request.type === "review" && sameRef(request.subject, subject);
  if (!named) {
    return findTarget(index, subject.target).requests
      .find((request) => fits(request) && request.assignee === actor.did && isUnsettled(request));
  }
  const request = findRequest(index, named);
  if (!fits(request)) {
    throw new RadialError(
      `${request.uri} does not ask for a review of ${subject.uri}; name one that does, or none`,
    );
  }
  checkAnswerable(request, actor);
  return request;
}
