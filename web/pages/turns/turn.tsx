import type { VNode } from "preact";
import { useLocation } from "preact-iso/router";
import { Ban, RotateCcw } from "lucide-preact";
import type { TurnState } from "../../../core/control/types.ts";
import { describeRefusal } from "../../../core/network/refusal.ts";
import type { TurnRow } from "../../../cli/web/daemon.ts";
import { duration, typeTitle } from "../../format.ts";
import { useRead, write } from "../../live.ts";
import { ask, href } from "../../server.ts";
import { Button } from "../../ui/button.tsx";
import { Notice, Page, Pending } from "../../ui/layout.tsx";
import { Cost, Person, Time } from "../../ui/people.tsx";
import { Badge, turnStatus } from "../../ui/status.tsx";
import { TurnLog } from "./log.tsx";

/** A daemon tells nobody of its changes, so pages ask. */
export const POLL_MS = 1000;

const CANCELLABLE: TurnState[] = ["claiming", "running"];
const RETRIABLE: TurnState[] = ["failed", "cancelled", "interrupted", "stopped", "lost"];

export const ABSENCES = {
  stopped: "no daemon is running here; start one with `radiald run`",
  silent:
    "the daemon is not answering, so it may be suspended or stuck; what it is doing is unknown",
};

export function elapsed({ elapsedMs }: TurnRow): string {
  return elapsedMs === undefined ? "" : duration(elapsedMs);
}

export function TurnPage({ id }: { id: string }): VNode {
  if (/^\d{1,15}$/.test(id)) return <Turn id={Number(id)} />;
  return <Pending error="There is no turn at this address." />;
}

function Turn({ id }: { id: number }): VNode {
  const { route } = useLocation();
  const { data: turn, error } = useRead("turn", { id }, POLL_MS);
  if (!turn) return <Pending error={error} />;
  const { type, title, state, cause, requester, profile, attempt, startedAt, absence } = turn;
  const live = turn.live && !error;
  const status = turnStatus({ state, live });
  const unreachable = error ?? (absence && ABSENCES[absence]);
  const retriable = RETRIABLE.includes(state) && !unreachable;
  const linkTo = (record: string): string => `/${turn.spaceId}/go?to=${record}`;
  const retry = async (): Promise<void> => {
    await write("retryTurn", { id });
    route(href("/turns"));
  };
  const actions = (
    <>
      {live && CANCELLABLE.includes(state) && (
        <Button
          icon={Ban}
          onClick={() => write("cancelTurn", { id })}
        >
          Cancel turn
        </Button>
      )}
      {retriable && !turn.retryRefusal && <Button icon={RotateCcw} onClick={retry}>Retry</Button>}
      {turn.resultId && <a class="button primary" href={linkTo(turn.resultId)}>See the result</a>}
    </>
  );
  return (
    <Page title={`Turn ${id}`} parent={{ title: "Turns", path: "/turns" }} actions={actions}>
      <div class="turn-head">
        <div class="row wrap">
          <h2 class="title grow">
            <span class="muted">{typeTitle(type)}</span>{" "}
            <a href={linkTo(turn.requestId)}>{title}</a>
          </h2>
          <Badge of={status} />
        </div>
        <div class="meta">
          <Person did={requester} />
          <Time at={startedAt} />
          <span class="muted">
            {[profile, `attempt ${attempt}`, elapsed(turn)].filter(Boolean).join(" · ")}
          </span>
          <Cost {...turn} />
        </div>
        {cause && <Notice tone={status[1] === "red" ? "red" : "grey"} text={cause} />}
        {unreachable && !turn.endedAt && <Notice tone="amber" text={unreachable} />}
        {retriable && turn.retryRefusal && (
          <Notice tone="grey" text={`It cannot be retried now: ${turn.retryRefusal}`} />
        )}
        {turn.refused?.map((it) => <Notice key={it.host} tone="grey" text={describeRefusal(it)} />)}
      </div>
      <TurnLog
        key={id}
        read={(from, signal) => ask("turnLog", { id, from }, signal)}
        startedAt={Date.parse(startedAt)}
        live={live}
      />
    </Page>
  );
}
