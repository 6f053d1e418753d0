import type { DaemonStatus, Spend } from "../../core/control/types.ts";
import { shortId } from "../../core/records/id.ts";
import { dollars } from "../../core/text/money.ts";
import { safeLine } from "../../core/text/terminal.ts";

const MAX_WAITS_SHOWN = 20;
const END_A_PAUSE = "`radiald turn retry` tries now; a new credential takes a restart";

function against(used: Spend, limit: Spend): string {
  const [tokens, most] = [used, limit].map(({ tokens }) => tokens.toLocaleString("en"));
  return `${used.turns} of ${limit.turns} turns, ${tokens} of ${most} tokens, ` +
    `${dollars(used.costMicroUsd)} of ${dollars(limit.costMicroUsd)}`;
}

/** A daemon's status for a person. */
export function statusText(status: DaemonStatus): string {
  const { turns, checks } = status;
  const waits = status.waiting.toSorted((a, b) => Number(b.attention) - Number(a.attention));
  const sections: Record<string, string[]> = {
    Faults: status.faults,
    Configuration: status.unapplied ? [status.unapplied] : [],
    Profiles: status.profiles.flatMap(({ name, did, harness, credentials, paused }) => [
      `${name}  ${did}  ${harness} with ${credentials.join(", ")}`,
      ...paused ? [`  paused until ${paused.until}: ${paused.reason}`, `  ${END_A_PAUSE}`] : [],
    ]),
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
