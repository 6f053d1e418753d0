import type { DaemonStatus, Spend } from "../../core/control/types.ts";
import { shortId } from "../../core/records/id.ts";
import { safeLine } from "../../core/text/terminal.ts";

const MAX_WAITS_SHOWN = 20;

export function dollars(microUsd: number): string {
  return `$${(microUsd / 1e6).toFixed(2)}`;
}

function against(used: Spend, limit: Spend): string {
  return `${used.turns} of ${limit.turns} turns, ${used.tokens} of ${limit.tokens} tokens, ` +
    `${dollars(used.costMicroUsd)} of ${dollars(limit.costMicroUsd)}`;
}

/** A daemon's status for a person. */
export function statusText(status: DaemonStatus): string {
  const { turns, checks } = status;
  const waits = status.waiting.toSorted((a, b) => Number(b.attention) - Number(a.attention));
  const sections: Record<string, string[]> = {
    Faults: status.faults,
    Profiles: status.profiles.map(({ name, did, harness, credentials, paused }) =>
      `${name}  ${did}  ${harness} with ${credentials.join(", ")}` +
      (paused ? `  paused until ${paused.until}: ${paused.reason}` : "")
    ),
    Spaces: status.spaces.flatMap(({ name, uri, obstacle, unreachable }) => [
      `${name || uri}  ${obstacle ?? "ready"}`,
      ...unreachable.map(({ did, reason }) => `cannot read ${did}: ${reason}`),
    ]),
    Running: [
      ...turns.map(({ id, state, type, request, title }) =>
        `turn ${id}  ${state}  ${type} ${shortId(request.uri)}  ${title}`
      ),
      ...checks.map((artifact) => `checks on ${shortId(artifact)}`),
    ],
    Waiting: [
      ...waits.slice(0, MAX_WAITS_SHOWN).map((w) => `${w.type} ${shortId(w.request)}  ${w.reason}`),
      ...waits.length > MAX_WAITS_SHOWN ? [`and ${waits.length - MAX_WAITS_SHOWN} more`] : [],
    ],
    Today: [against(status.today, status.dailyLimit)],
  };
  return [
    `radiald ${safeLine(status.version)} is ${status.state} (pid ${status.pid}, started ` +
    `${status.startedAt}): ${turns.length + checks.length} of ${status.concurrency} slots in use` +
    (status.outbox > 0 ? `, ${status.outbox} waiting to be written` : ""),
    ...Object.entries(sections)
      .filter(([, lines]) => lines.length > 0)
      .map(([title, lines]) => [title, ...lines.map((line) => `  ${safeLine(line)}`)].join("\n")),
  ].join("\n\n");
}
