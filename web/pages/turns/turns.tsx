import type { VNode } from "preact";
import { Power } from "lucide-preact";
import type { DaemonStatus } from "../../../core/control/types.ts";
import { dollars } from "../../../core/text/money.ts";
import { withoutEscapes } from "../../../core/text/terminal.ts";
import type { TurnRow } from "../../../cli/web/daemon.ts";
import { capitalised, quantity, typeTitle } from "../../format.ts";
import { useRead } from "../../live.ts";
import { href, site } from "../../server.ts";
import { useSpace } from "../../space.ts";
import { CommandLine, Empty, Notice, Page, Pending, Section, Some } from "../../ui/layout.tsx";
import { Person, Time } from "../../ui/people.tsx";
import { Sentence } from "../../ui/sentence.tsx";
import { Badge, isAbandoned, Mark, turnStatus, UNKNOWN } from "../../ui/status.tsx";
import { statusOf } from "../../work/request.tsx";
import { SpendPlot } from "./spend.tsx";
import { ABSENCES, elapsed, POLL_MS } from "./turn.tsx";

const TURNS_LISTED = 200;

export function TurnsPage(): VNode {
  const { data, error } = useRead("daemon", {}, POLL_MS);
  const turns = useRead("turns", { limit: TURNS_LISTED }, POLL_MS).data ?? [];
  if (data === undefined) return <Pending error={error} />;
  const daemon = typeof data === "string" || error ? undefined : data;
  const state = error
    ? "unknown"
    : data === "silent"
    ? "not answering"
    : daemon?.state ?? "stopped";
  const unused = data === "stopped" && turns.length === 0;
  const badge = !unused && (
    <span class={`badge ${state === "running" ? "green" : "amber"}`}>Daemon {state}</span>
  );
  return (
    <Page title="Turns" actions={badge}>
      <div class="scroller" tabIndex={0}>
        <div class="column">
          {daemon && <Summary daemon={daemon} />}
          {typeof data === "string" && !unused && <Notice tone="amber" text={ABSENCES[data]} />}
          {unused && (
            <Empty icon={Power} title={site ? "Turns need a daemon" : "No daemon is running here"}>
              <p>
                {site
                  ? "A daemon's turns, logs and spend stay on its machine. Run this there to watch them live."
                  : "Start one to run agents on this machine and watch them live. Other operators' agents work regardless."}
              </p>
              <CommandLine text={site ? "radial web" : "radiald run"} />
            </Empty>
          )}
          <Queue daemon={daemon} turns={turns} />
          {!unused && (
            <>
              <Section title="Turns on this machine">
                {turns.length === 0
                  ? <p class="hint">None yet. Request work on a goal, and its turn appears here.</p>
                  : (
                    <div class="card rows">
                      <Some of={turns}>
                        {(turn) => (
                          <TurnLine key={turn.id} turn={error ? { ...turn, live: false } : turn} />
                        )}
                      </Some>
                    </div>
                  )}
              </Section>
              <SpendPlot />
            </>
          )}
        </div>
      </div>
    </Page>
  );
}

function Summary({ daemon }: { daemon: DaemonStatus }): VNode {
  const { today, dailyLimit: limit, faults, profiles, spaces } = daemon;
  const here = useSpace().uri;
  const gauges: [string, number, number, (value: number) => string][] = [
    ["Running", daemon.turns.length, daemon.concurrency, String],
    ["Turns today", today.turns, limit.turns, String],
    ["Tokens today", today.tokens, limit.tokens, quantity],
    ["Spend today", today.costMicroUsd, limit.costMicroUsd, dollars],
  ];
  const warnings = [
    ...faults,
    ...profiles.flatMap(({ name, paused }) =>
      paused ? `The profile ${name} is paused: ${paused.reason}` : []
    ),
    ...spaces.flatMap(({ name, obstacle }) =>
      obstacle ? `Nothing starts in ${name}: ${obstacle}` : []
    ),
    ...spaces.some(({ uri }) => uri === here) ? [] : ["This daemon does not serve this space."],
  ];
  return (
    <>
      {warnings.map((text) => <Notice key={text} tone="amber" text={text} />)}
      <div class="gauges">
        {gauges.map(([name, value, most, format]) => (
          <div key={name} class="card">
            <p class="muted">{name}</p>
            <p>
              <b>{format(value)}</b> <span class="muted">of {format(most)}</span>
            </p>
            <progress aria-label={name} value={value} max={most} />
          </div>
        ))}
      </div>
    </>
  );
}

/** The space's open requests: who has claimed each, or why this daemon has not. */
function Queue({ daemon, turns }: { daemon?: DaemonStatus; turns: TurnRow[] }): VNode | null {
  const { data: requests = [] } = useRead("openRequests", {}, POLL_MS);
  if (!daemon && requests.length === 0) return null;
  return (
    <Section title="Queue and claims" count={requests.length}>
      {requests.length === 0 ? <p class="hint">No request is open.</p> : (
        <div class="card rows">
          <Some of={requests}>
            {(request) => {
              const { uri, id, type, targetTitle, claim, createdAt } = request;
              const doubted = claim && isAbandoned(turns.find((turn) => turn.request.uri === uri));
              const own = daemon?.waiting.find((each) => each.request === uri);
              const wait = own ? { ...own, text: own.reason } : request.delay;
              return (
                <a key={uri} class="line" data-row href={href(`/go?to=${id}`)}>
                  <Mark of={doubted ? UNKNOWN : statusOf(request)} />
                  <span class="grow">
                    <span class="row">
                      <span class="muted">{typeTitle(type)}</span>
                      <b class="clip">{targetTitle}</b>
                    </span>
                    {wait && !claim && (
                      <span class={wait.attention ? "reason amber" : "reason muted"}>
                        <Sentence text={wait.text} />
                      </span>
                    )}
                  </span>
                  {claim && (
                    <>
                      <span class="muted wide-only">claimed by</span>
                      <Person did={claim.author} />
                    </>
                  )}
                  <span class="when wide-only">
                    <Time at={claim?.createdAt ?? createdAt} />
                  </span>
                </a>
              );
            }}
          </Some>
        </div>
      )}
    </Section>
  );
}

function TurnLine({ turn }: { turn: TurnRow }): VNode {
  const { id, type, title, cause, usage, startedAt } = turn;
  return (
    <a class="line" data-row href={href(`/turns/${id}`)}>
      <span class="id">#{id}</span>
      <span class="grow">
        <span class="row">
          <span class="muted">{typeTitle(type)}</span>
          <b class="clip">{title}</b>
        </span>
        {cause && <span class="reason muted clip">{capitalised(withoutEscapes(cause))}</span>}
      </span>
      <Badge of={turnStatus(turn)} />
      <span class="figure muted wide-only">{elapsed(turn)}</span>
      <span class="figure muted wide-only">
        {usage?.costMicroUsd !== undefined && dollars(usage.costMicroUsd)}
      </span>
      <span class="when wide-only">
        <Time at={startedAt} />
      </span>
    </a>
  );
}
