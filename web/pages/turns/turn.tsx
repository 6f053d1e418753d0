import type { VNode } from "preact";
import { useLocation } from "preact-iso/router";
import { Ban, RotateCcw } from "lucide-preact";
import type { TurnState } from "../../../core/control/types.ts";
import { describeRefusal } from "../../../core/network/refusal.ts";
import type { TurnRow } from "../../../cli/web/machine.ts";
import { duration, typeTitle } from "../../format.ts";
import { useRead, write } from "../../live.ts";
import { href } from "../../server.ts";
import { Button } from "../../ui/button.tsx";
import { Notice, Page, Pending } from "../../ui/layout.tsx";
import { Cost, Person, Time } from "../../ui/people.tsx";
import { Badge, TURNS } from "../../ui/status.tsx";
import { TurnLog } from "./log.tsx";

/** A daemon tells nobody of its changes, so pages ask. */
export const POLL_MS = 1000;

const CANCELLABLE: TurnState[] = ["claiming", "running"];
const RETRIABLE: TurnState[] = ["failed", "cancelled", "interrupted", "stopped", "lost"];

export function elapsed({ startedAt, endedAt }: TurnRow): string {
  return duration((endedAt ? Date.parse(endedAt) : Date.now()) - Date.parse(startedAt));
}

export function TurnPage(props: { id: string }): VNode {
  const { route } = useLocation();
  const id = Number(props.id);
  const { data: turn, error } = useRead("turn", { id }, POLL_MS);
  if (!turn) return <Pending error={turn === null ? "The daemon has no such turn." : error} />;
  const { type, title, state, cause, requester, profile, attempt, startedAt, endedAt } = turn;
  const linkTo = (record: string): string => `/${turn.spaceId}/go?to=${record}`;
  const retry = async (): Promise<void> => {
    await write("retryTurn", { id });
    route(href("/turns"));
  };
  const actions = (
    <>
      {CANCELLABLE.includes(state) && (
        <Button
          icon={Ban}
          onClick={() => write("cancelTurn", { id })}
        >
          Cancel turn
        </Button>
      )}
      {RETRIABLE.includes(state) && <Button icon={RotateCcw} onClick={retry}>Retry</Button>}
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
          <Badge of={TURNS[state]} />
        </div>
        <div class="meta">
          <Person did={requester} />
          <Time at={startedAt} />
          <span class="muted">{profile} · attempt {attempt} · {elapsed(turn)}</span>
          <Cost {...turn} />
        </div>
        {cause && <Notice tone={TURNS[state][1] === "red" ? "red" : "grey"} text={cause} />}
        {turn.refused?.map((it) => <Notice key={it.host} tone="grey" text={describeRefusal(it)} />)}
      </div>
      <TurnLog id={id} startedAt={Date.parse(startedAt)} live={!endedAt} />
    </Page>
  );
}
