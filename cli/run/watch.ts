import { setTimeout as sleep } from "node:timers/promises";
import { runningClaim } from "../../core/claims/running.ts";
import { notice } from "../../core/command/output.ts";
import type { ControlClient } from "../../core/control/client.ts";
import { logText } from "../../core/control/log-text.ts";
import type { DaemonStatus, TurnView } from "../../core/control/types.ts";
import { UnavailableError } from "../../core/errors.ts";
import type { RequestView } from "../../core/fold/views.ts";
import { describeRefusal } from "../../core/network/refusal.ts";
import { delayOf } from "../../core/operations/delay.ts";
import { untilSettled } from "../../core/operations/waiting.ts";
import { safeLine } from "../../core/text/terminal.ts";
import type { Scope } from "../scope.ts";
import { hasRemoteAgents, statusIn } from "./daemon.ts";
import { remoteTeller } from "./remote.ts";

const POLL_MS = 100;
/** A shorter wait is part of any start, and not worth a line. */
const QUIET_MS = 1500;
/** How long the log's last lines may take to arrive once the request has settled. */
const LAST_LINES_MS = 500;

export interface Watched {
  request: RequestView;
  /** Why the request is still open and will stay so. */
  stuck?: string;
}

export interface Watching {
  uri: string;
  /** Turns that ended before this are not shown. */
  since: number;
  /** A question was just answered. The turn that asked it may still be ending, and is not shown. */
  replied: boolean;
  signal: AbortSignal;
}

/** Shows the work on a request until it settles, needs a person, or the signal aborts. */
export async function watchRequest(
  scope: Scope,
  control: ControlClient,
  { uri, since, replied, signal }: Watching,
): Promise<Watched> {
  const over = new AbortController();
  const either = AbortSignal.any([signal, over.signal]);
  const local = scope.workspace.profiles.list().map(({ did }) => did);
  const tell = remoteTeller(scope, uri, either);
  const settled = untilSettled(scope, uri, {
    signal: either,
    onChange(request): void {
      const claim = runningClaim(request, scope.index.space().agents, Date.now());
      if (claim && !local.includes(claim.author)) tell(claim);
    },
  });
  const turns = showTurns(scope, control, { uri, since, replied, signal: either })
    .catch((error) => either.aborted ? undefined : Promise.reject(error));
  try {
    await Promise.race([settled, turns]);
    await Promise.race([turns, sleep(signal.aborted ? 0 : LAST_LINES_MS)]);
  } finally {
    over.abort();
  }
  const stuck = await turns;
  await settled;
  return { request: scope.index.request(uri)!, stuck };
}

/** Prints each turn that this machine runs. Returns why no more will come, if that is a fault. */
async function showTurns(
  scope: Scope,
  control: ControlClient,
  { uri, since, replied, signal }: Watching,
): Promise<string | undefined> {
  const shown = new Set<number>();
  const alone = !hasRemoteAgents(scope);
  let quietUntil = Date.now() + QUIET_MS;
  let said: string | undefined;
  for (;; await sleep(POLL_MS, undefined, { signal })) {
    try {
      const status = await statusIn(control, scope.replica.space);
      const turns = status ? await control.turns({ request: uri }) : [];
      const turn = turns.findLast(({ id, startedAt, endedAt }) => {
        const at = replied ? startedAt : endedAt;
        return !shown.has(id) && (at === undefined || Date.parse(at) >= since);
      });
      if (turn) {
        shown.add(turn.id);
        await showTurn(control, turn, signal);
        quietUntil = Date.now() + QUIET_MS;
        continue;
      }
      const request = scope.index.request(uri);
      if (!request || !["open", "waiting"].includes(request.state)) return undefined;
      if (!status && alone) return "The daemon has stopped, and `radiald up` resumes its work";
      const wait = status && waitOf(status, uri, turns[0]);
      if (wait?.lasting && alone) return wait.reason;
      const delay = delayOf(scope, request);
      const unsent = !status && delay && (await scope.openBus()).hasUnsent?.();
      const reason = unsent
        ? "it has not left this machine, as no other member's can be reached"
        : wait?.reason ?? (delay && safeLine(delay.text));
      if (reason && reason !== said && Date.now() > quietUntil) notice(`Waiting: ${said = reason}`);
    } catch (error) {
      // A daemon that ends drops its connections, and the next look finds it gone.
      if (!(error instanceof UnavailableError)) throw error;
    }
  }
}

function waitOf(
  { waiting, profiles }: DaemonStatus,
  uri: string,
  last?: TurnView,
): { reason: string; lasting: boolean } | undefined {
  const wait = waiting.find(({ request }) => request === uri);
  if (!wait) return undefined;
  const pause = profiles.every(({ paused }) => paused) ? profiles[0].paused : undefined;
  if (!pause) {
    return { reason: wait.reason, lasting: wait.attention || last?.state === "cancelled" };
  }
  const reason = `The model provider refused the agent (${pause.reason}). The daemon tries again ` +
    `at ${pause.until}; to change the credential, restart \`radiald up\` with the new one`;
  return { reason, lasting: true };
}

async function showTurn(
  control: ControlClient,
  turn: TurnView,
  signal: AbortSignal,
): Promise<void> {
  const attempt = turn.attempt > 1 ? ` (attempt ${turn.attempt})` : "";
  notice(`${turn.profile} is working on it, in turn ${turn.id}${attempt}.`);
  // Until the harness runs, notices are the only sign of progress, as while a toolchain installs.
  let starting = false;
  for await (const line of control.log(String(turn.id), { follow: true, signal })) {
    if (line.kind === "timing") {
      starting = line.step === "checkout" || starting && line.step !== "harness";
    }
    if (line.kind === "timing" || line.kind === "notice" && !starting) continue;
    for (const row of logText(line).split("\n")) notice(`  ${row}`);
  }
  const ended = (await control.turns({ request: turn.request.uri })).find(({ id }) =>
    id === turn.id
  );
  for (const refused of ended?.refused ?? []) notice(describeRefusal(refused));
  if (ended?.cause) notice(`Turn ${turn.id} ended as ${ended.state}: ${ended.cause}`);
}
