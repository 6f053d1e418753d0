// What the app asks of this machine's daemon. While none answers, its history comes from its ledger,
// and nothing in it is called live.
import { existsSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import { ControlClient, NoDaemonError } from "../../core/control/client.ts";
import * as ledger from "../../core/control/ledger.ts";
import { readLogPage } from "../../core/control/log-lines.ts";
import { controlSocket } from "../../core/control/socket.ts";
import type { DaemonStatus, TurnView } from "../../core/control/types.ts";
import { RadialError, UnavailableError } from "../../core/errors.ts";
import { page } from "../../core/operations/operation.ts";
import { shortId } from "../../core/records/id.ts";
import type { Database } from "../../core/sqlite.ts";
import type { Scope } from "../scope.ts";

const MAX_TURNS = 1000;
const MAX_DAYS = 366;
/** A daemon that takes longer is suspended or stuck. */
const PATIENCE_MS = 3000;

type Absence = "stopped" | "silent";

export interface TurnRow extends TurnView {
  spaceId: string;
  requestId: string;
  resultId?: string;
  /** The daemon has just said that it is under way. */
  live: boolean;
  /** Absent if nobody knows when it ended. */
  elapsedMs?: number;
}

/** One question at a time. Once it is overdue nobody waits for it, so a page keeps its connections. */
let probe: Promise<DaemonStatus | Absence> | undefined;

function daemonOf({ workspace }: Scope): ControlClient {
  return new ControlClient(workspace.directory);
}

function reach(scope: Scope): Promise<DaemonStatus | Absence> {
  if (probe) return probe;
  const asked = daemonOf(scope).status().catch(absence).finally(() => probe = undefined);
  return probe = Promise.race([asked, sleep(PATIENCE_MS, "silent" as const, { ref: false })]);
}

function absence(error: unknown): Absence {
  if (error instanceof UnavailableError) {
    return error instanceof NoDaemonError ? "stopped" : "silent";
  }
  throw error;
}

/** `stored` is given no database if the ledger is another user's, or no daemon has run here. */
async function fromDaemon<T extends object>(
  scope: Scope,
  live: (daemon: ControlClient) => Promise<T>,
  stored: (db: Database | undefined, why: Absence) => T | Promise<T>,
): Promise<T> {
  const [daemon, status] = [daemonOf(scope), await reach(scope)];
  const answer = typeof status === "string" ? status : await Promise.race([
    live(daemon).catch(absence),
    sleep(PATIENCE_MS, "silent" as const, { ref: false }),
  ]);
  if (typeof answer !== "string") return answer;
  const { directory } = scope.workspace;
  const own = daemon.socket === controlSocket(directory) &&
    existsSync(ledger.ledgerPath(directory));
  const db = own ? ledger.openLedger(directory) : undefined;
  try {
    return await stored(db, answer);
  } finally {
    db?.close();
  }
}

function turnRow(view: TurnView, why?: Absence): TurnRow {
  const turn = why === "stopped" ? ledger.abandoned(view) : view;
  const live = !why && !turn.endedAt;
  const end = live ? Date.now() : turn.endedAt && Date.parse(turn.endedAt);
  return {
    ...turn,
    spaceId: shortId(turn.space),
    requestId: shortId(turn.request.uri),
    resultId: turn.result && shortId(turn.result.uri),
    live,
    elapsedMs: end ? end - Date.parse(turn.startedAt) : undefined,
  };
}

export const DAEMON_CALLS = {
  daemon: page(() => ({}), reach),

  turns: page(
    ({ z, optional }) => ({ request: optional, limit: z.int().min(1).max(MAX_TURNS) }),
    (scope: Scope, filter) =>
      fromDaemon(
        scope,
        async (daemon) => (await daemon.turns(filter)).map((turn) => turnRow(turn)),
        (db, why) => db ? ledger.listTurns(db, filter).map((turn) => turnRow(turn, why)) : [],
      ),
  ),

  turn: page(
    ({ z }) => ({ id: z.int() }),
    (scope: Scope, { id }) =>
      fromDaemon<TurnRow & { retryRefusal?: string; absence?: Absence }>(
        scope,
        async (daemon) => turnRow(await daemon.turn(String(id))),
        (db, absence) => {
          const turn = db && ledger.readTurn(db, id);
          if (turn) return { ...turnRow(turn, absence), absence };
          throw new RadialError(`no daemon answers, and this machine has no record of turn ${id}`);
        },
      ),
  ),

  turnLog: page(
    ({ z }) => ({ id: z.int(), from: z.int().min(0) }),
    (scope: Scope, { id, from }) =>
      fromDaemon(scope, (daemon) => daemon.logPage(String(id), from), (db, why) => {
        if (!db) throw new UnavailableError("no daemon answers");
        const ended = why === "stopped" || ledger.readTurn(db, id)?.endedAt !== undefined;
        return readLogPage(ledger.logPath(scope.workspace.directory, id), from, ended);
      }),
  ),

  usage: page(
    ({ z }) => ({ days: z.int().min(1).max(MAX_DAYS) }),
    (scope: Scope, { days }) =>
      fromDaemon(
        scope,
        (daemon) => daemon.usage(days),
        (db) => db ? ledger.usageRows(db, days) : [],
      ),
  ),

  cancelTurn: page(
    ({ z }) => ({ id: z.int() }),
    (scope: Scope, { id }) => daemonOf(scope).cancel(String(id)),
  ),
  retryTurn: page(
    ({ z }) => ({ id: z.int() }),
    (scope: Scope, { id }) => daemonOf(scope).retry(String(id)),
  ),
};
