import type { VNode } from "preact";
import { useEffect, useState } from "preact/hooks";
import type { LogPage } from "../../../core/control/types.ts";
import { messageOf } from "../../../core/errors.ts";
import { ask, href, type OutputOf } from "../../server.ts";
import { Notice, Page, Pending } from "../../ui/layout.tsx";
import { Person } from "../../ui/people.tsx";
import { TurnLog } from "./log.tsx";

/** The log of a request's turn, from the member's machine that runs it. */
export function SharedLogPage({ id: request }: { id: string }): VNode {
  const [first, setFirst] = useState<OutputOf<"requestLog">>();
  const [{ ended, error }, setState] = useState<{ ended?: boolean; error?: string }>({});
  const fail = (error: unknown): void => setState({ error: messageOf(error) });
  useEffect(() => void ask("requestLog", { request }).then(setFirst, fail), []);
  if (!first) return <Pending error={error} />;
  const { agent, turn, lines } = first;
  const read = (from: number, signal: AbortSignal): Promise<LogPage> => {
    const reading = ask("requestLog", { request, agent, turn, from }, signal);
    reading.then(({ complete }) => setState({ ended: complete }), fail);
    return reading;
  };
  const back = <a class="button" href={href(`/go?to=${request}`)}>See the request</a>;
  return (
    <Page title="Live log" parent={{ title: "Status", path: "/status" }} actions={back}>
      <div class="turn-head">
        <div class="meta">{agent && <Person did={agent} />}</div>
        {error && <Notice tone="amber" text={error} />}
      </div>
      <TurnLog read={read} startedAt={lines[0]?.at ?? Date.now()} live={!ended && !error} />
    </Page>
  );
}
