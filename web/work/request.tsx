import type { VNode } from "preact";
import { SquareTerminal } from "lucide-preact";
import { describeChoice } from "../../core/claims/rank.ts";
import { formatRef } from "../../core/records/uri.ts";
import type { RequestRow } from "../../core/operations/pages/rows.ts";
import { typeTitle } from "../format.ts";
import { useRead, write } from "../live.ts";
import { href } from "../server.ts";
import { mayChange, under, useSpace } from "../space.ts";
import { Markdown } from "../text/markdown.tsx";
import { Button } from "../ui/button.tsx";
import { DialogButton } from "../ui/dialog.tsx";
import { Notice } from "../ui/layout.tsx";
import { Name, Person, Time } from "../ui/people.tsx";
import { Badge, REQUESTS, type Status, TURNS, WORKING } from "../ui/status.tsx";
import { ArtifactForm } from "./artifact-form.tsx";
import { MessageForm } from "./message-form.tsx";
import { Message } from "./message.tsx";

const TURN_POLL_MS = 1500;
/** A claim lapses without any record changing, so a page that shows claims also asks. */
export const LEASE_POLL_MS = 30_000;

export function statusOf({ claim, state, ended }: RequestRow): Status {
  if (ended) return ["Goal closed", "grey", REQUESTS.held[2]];
  return claim ? WORKING : REQUESTS[state];
}

/** A request that has yielded nothing yet. */
export function RequestCard({ request }: { request: RequestRow }): VNode {
  const space = useSpace();
  const { type, state, author, assignee, claim, body, asked, revises, covered, ended } = request;

  const choice = describeChoice(request);
  const open = state === "open" && !ended;
  const toPerson = space.members.some(({ did, kind }) => did === assignee && kind === "human");
  const steerable = space.me && !ended && !toPerson && (open || state === "waiting");
  return (
    <article class="card request" aria-label={`${typeTitle(type)} request`}>
      <div class="card-head">
        <h3 class="grow">{typeTitle(type)} {revises ? "revision" : "request"}</h3>
        <Badge of={statusOf(request)} />
      </div>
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
          {open && <LocalTurn request={request.uri} />}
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
          {space.me && !ended && !request.unsettled && (
            <Button
              onClick={() => askAgain(request, space.members.some(({ did }) => did === assignee))}
            >
              Ask again
            </Button>
          )}
          {mayChange(space, request) && (
            <Button
              look="quiet"
              onClick={() => write("retractRequest", { request: request.uri })}
            >
              Retract
            </Button>
          )}
        </div>
      </div>
      {body && (
        <div class="card-part">
          <Markdown text={body} />
        </div>
      )}
      {open && !covered && (
        <Notice
          tone="amber"
          text={`No agent ${assignee ? "of that name" : "here"} takes ${type} requests yet.`}
        />
      )}
      {state === "waiting" && (
        <Notice tone="grey" text="It starts once the work that it follows is approved." />
      )}
      {state === "held" && (
        <Notice
          tone="amber"
          text="A member left since this was asked, so it will not run by itself."
        />
      )}
      {request.steering.length > 0 && (
        <div class="card-part stack">
          {request.steering.map((message) => <Message key={message.uri} message={message} />)}
        </div>
      )}
      {asked && (
        <div class="card-part stack">
          <Message message={asked} />
          {state === "parked" && space.me && (
            <MessageForm
              action="Answer"
              placeholder="Your answer sets the agent going again"
              to={{ parent: formatRef(asked) }}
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
  const wanted = { assignee, base, agent, model, effort };
  return write("createRequest", { ...under(target), type, body, subject, basedOn, ...wanted });
}

function LocalTurn({ request }: { request: string }): VNode | null {
  const turn = useRead("turns", { request, limit: 1 }, TURN_POLL_MS).data?.[0];
  if (!turn) return null;
  return (
    <a class="button" href={href(`/turns/${turn.id}`)}>
      <SquareTerminal />
      {turn.endedAt ? `Last turn: ${TURNS[turn.state][0].toLowerCase()}` : "Watch live"}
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
