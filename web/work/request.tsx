import type { VNode } from "preact";
import { useLayoutEffect, useState } from "preact/hooks";
import { SquareTerminal } from "lucide-preact";
import { describeChoice } from "../../core/claims/rank.ts";
import { formatRef } from "../../core/records/uri.ts";
import type { RequestRow } from "../../core/operations/pages/rows.ts";
import { titleOf } from "../../core/text/request-title.ts";
import { typeTitle } from "../format.ts";
import { useRead, write } from "../live.ts";
import { href } from "../server.ts";
import { mayChange, under, useSpace } from "../space.ts";
import { Markdown } from "../text/markdown.tsx";
import { Button } from "../ui/button.tsx";
import { ConfirmButton, DialogButton } from "../ui/dialog.tsx";
import { Notice } from "../ui/layout.tsx";
import { Name, Person, Time } from "../ui/people.tsx";
import {
  Badge,
  isAbandoned,
  REQUESTS,
  STALLED,
  type Status,
  turnStatus,
  UNKNOWN,
  WORKING,
} from "../ui/status.tsx";
import { ArtifactForm } from "./artifact-form.tsx";
import { AttemptLink } from "./attempt.tsx";
import { Review } from "./evidence.tsx";
import { MessageForm } from "./message-form.tsx";
import { Message } from "./message.tsx";
import { TurnProgress } from "./progress.tsx";

const TURN_POLL_MS = 1500;
/** A claim lapses without any record changing, so a page that shows claims also asks. */
export const LEASE_POLL_MS = 10_000;

export function statusOf({ claim, state, ended, delay }: RequestRow): Status {
  if (ended && state !== "retracted") return ["Goal closed", "grey", REQUESTS.held[2]];
  if (delay?.attention && (state === "open" || state === "waiting")) return STALLED;
  return claim ? WORKING : REQUESTS[state];
}

/** A request that has yielded nothing yet. */
export function RequestCard({ request }: { request: RequestRow }): VNode {
  const space = useSpace();
  const { type, state, author, assignee, claim, body, said, revises, about, delay, ended } =
    request;
  const [doubted, setDoubted] = useState(false);
  const choice = describeChoice(request);
  const open = state === "open" && !ended;
  const toPerson = space.members.some(({ did, kind }) => did === assignee && kind === "human");
  const steerable = space.me && !ended && !toPerson && (open || state === "waiting");
  return (
    <article class="card request" aria-label={`${typeTitle(type)} request`}>
      <div class="card-head">
        <h3 class="grow">
          <bdi>{titleOf(request) ?? `${typeTitle(type)} ${revises ? "revision" : "request"}`}</bdi>
        </h3>
        <Badge of={doubted ? UNKNOWN : statusOf(request)} />
      </div>
      <AttemptLink of={request} />
      {about && (
        <p class="meta">
          <a class="row tight" href={href(`/go?to=${about.id}`)}>
            <span class="muted">{type === "answer" ? "To" : "Of"}</span>
            <bdi class="clip subject">{about.name}</bdi>
          </a>
        </p>
      )}
      <div class="meta">
        <span class="row tight">
          <Person did={author} />
          <span class="muted">asked</span>
          {assignee ? <Name did={assignee} /> : <span class="muted">any agent</span>}
          {request.base && <span class="muted clip">on {request.base}</span>}
          {choice && <span class="muted clip">with {choice}</span>}
        </span>
        <Time at={request.createdAt} />
        {claim && !assignee && (
          <span class="row tight">
            <span class="muted">claimed by</span>
            <Name did={claim.author} />
          </span>
        )}
        <div class="request-actions">
          {open && <LocalTurn request={request} onDoubt={setDoubted} />}
          {steerable && (
            <DialogButton text="Steer" title="Steer the agent">
              {(close) => (
                <MessageForm
                  action="Send"
                  placeholder="The agent reads this before its next step"
                  to={{ steer: formatRef(request) }}
                  onClose={close}
                />
              )}
            </DialogButton>
          )}
          {open && assignee === space.me?.did && assignee && <Fulfilment request={request} />}
          {space.me && !ended && !request.unsettled && !request.task && (
            <Button
              onClick={() => askAgain(request, space.members.some(({ did }) => did === assignee))}
            >
              Ask again
            </Button>
          )}
          {state !== "retracted" && mayChange(space, request) && (
            <ConfirmButton
              look="quiet"
              text="Retract"
              title="Retract this request"
              onConfirm={() => write("retractRequest", { request: request.uri })}
            >
              {claim ? "The turn that is working on it stops." : "Nobody will work on it."}{" "}
              {request.task
                ? "What follows it is blocked until you choose Retry above the graph."
                : "It stays listed as retracted, and you can ask again from there."}
            </ConfirmButton>
          )}
        </div>
      </div>
      {claim?.progress && !doubted && (
        <p class="meta">
          <TurnProgress claim={claim} />
        </p>
      )}
      {body && (
        <div class="card-part">
          <Markdown text={body} />
        </div>
      )}
      {delay && delay.cause !== "question" && (
        <Notice tone={delay.attention ? "amber" : "grey"} text={delay.text} />
      )}
      {request.feedback.map((review) => (
        <div key={review.uri}>
          <Review review={review} />
          {review.findings.map(({ path, line, body }, at) => (
            <div key={at} class="asked-for">
              {(path ?? line) !== undefined && (
                <code class="muted">
                  {[path ?? "line", line].filter(Boolean).join(path ? ":" : " ")}
                </code>
              )}
              <Markdown text={body} />
            </div>
          ))}
        </div>
      ))}
      {request.steering.length > 0 && (
        <div class="card-part stack">
          {request.steering.map((message) => <Message key={message.uri} message={message} />)}
        </div>
      )}
      {said && (
        <div class="card-part stack">
          <Message message={said} />
          {state === "parked" && space.me && (
            <MessageForm
              action="Answer"
              placeholder="Your answer sets the agent going again"
              to={{ parent: formatRef(said) }}
            />
          )}
        </div>
      )}
    </article>
  );
}

/** The same request anew. One that was declined is opened to anyone. */
function askAgain(request: RequestRow, assigneeRemains: boolean): Promise<unknown> {
  const { target, type, body, inputs, state } = request;
  const assignee = assigneeRemains && state !== "declined" ? request.assignee : undefined;
  const [subject, basedOn] = [request.subject && formatRef(request.subject), inputs.map(formatRef)];
  const { base, profile: agent, model, effort } = request;
  const after = request.guarded &&
    request.waitsOn?.filter((it) => !it.blocked).map((it) => it.request);
  const wanted = { assignee, base, agent, model, effort, after };
  return write("createRequest", { ...under(target), type, body, subject, basedOn, ...wanted });
}

/** A claim outlives its daemon for a while, but this machine knows when that daemon is its own. */
function LocalTurn(
  { request, onDoubt }: { request: RequestRow; onDoubt(doubted: boolean): void },
): VNode | null {
  const turn = useRead("turns", { request: request.uri, limit: 1 }, TURN_POLL_MS).data?.[0];
  const doubted = isAbandoned(turn) && request.claim !== undefined;
  useLayoutEffect(() => (onDoubt(doubted), () => onDoubt(false)), [doubted]);
  if (!turn?.live && request.claim?.progress?.sharesLog) {
    return (
      <a class="button" href={href(`/logs/${request.id}`)}>
        <SquareTerminal />Watch live
      </a>
    );
  }
  if (!turn) return null;
  return (
    <a class="button" href={href(`/turns/${turn.id}`)}>
      <SquareTerminal />
      {turn.live ? "Watch live" : `Last turn: ${turnStatus(turn)[0].toLowerCase()}`}
    </a>
  );
}

/** What the assignee can do. A review is given on the artifact itself. */
function Fulfilment({ request }: { request: RequestRow }): VNode {
  const ref = formatRef(request);
  return (
    <>
      {request.type === "answer" && (
        <DialogButton look="primary" text="Answer" title="Answer">
          {(close) => (
            <MessageForm
              action="Answer"
              placeholder="Your answer"
              to={{ answers: ref }}
              onClose={close}
            />
          )}
        </DialogButton>
      )}
      {request.type !== "answer" && request.type !== "review" && (
        <DialogButton look="primary" text="Submit work" title={`Submit the ${request.type}`}>
          {(close) => <ArtifactForm request={request} onClose={close} />}
        </DialogButton>
      )}
      <DialogButton look="quiet" text="Decline" title="Decline the request">
        {(close) => (
          <MessageForm
            action="Decline"
            placeholder="Say why"
            to={{ decline: ref }}
            onClose={close}
          />
        )}
      </DialogButton>
    </>
  );
}
