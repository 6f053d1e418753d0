// The ledger's format and its reads. Only a daemon writes it, but its history can be read without one.
import { join } from "node:path";
import { openDatabase } from "../sqlite-file.ts";
import type { Database } from "../sqlite.ts";
import type { TurnFilter, TurnState, TurnView, UsageRow } from "./types.ts";

export const MAX_USAGE_DAYS = 400;
export const UNFINISHED: TurnState[] = ["claiming", "running", "submitted"];
export const INTERRUPTED = {
  state: "interrupted",
  cause: "the daemon died during the turn",
} as const;
const DEFAULT_LIST_LENGTH = 30;
const DAY_MS = 86_400_000;

/** The ledger's version also covers the turn logs beside it. */
const MIGRATIONS = [`
  CREATE TABLE turns (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    request TEXT NOT NULL,
    state TEXT NOT NULL,
    value TEXT NOT NULL,
    log_bytes INTEGER NOT NULL DEFAULT 0,
    kept TEXT
  );
  CREATE INDEX turns_by_request ON turns (request);
  CREATE INDEX turns_by_state ON turns (state);
  CREATE INDEX turns_with_logs ON turns (id, log_bytes) WHERE log_bytes > 0;
  CREATE TABLE notes (request TEXT PRIMARY KEY, value TEXT NOT NULL, touched INTEGER NOT NULL);
  CREATE TABLE outbox (id INTEGER PRIMARY KEY AUTOINCREMENT, value TEXT NOT NULL);
  CREATE TABLE usage (
    day TEXT NOT NULL,
    space TEXT NOT NULL,
    profile TEXT NOT NULL,
    requester TEXT NOT NULL,
    turns INTEGER NOT NULL,
    tokens INTEGER NOT NULL,
    cost INTEGER NOT NULL,
    PRIMARY KEY (day, space, profile, requester)
  );
`];

interface Row {
  id: number;
  state: TurnState;
  value: string;
}

function viewOf({ id, state, value }: Row): TurnView {
  return { id, state, ...JSON.parse(value) };
}

export function ledgerPath(dataDir: string): string {
  return join(dataDir, "daemon", "ledger.db");
}

export function logDirectory(dataDir: string): string {
  return join(dataDir, "daemon", "logs");
}

export function logPath(dataDir: string, turn: number): string {
  return join(logDirectory(dataDir), `${turn}.jsonl`);
}

export function openLedger(dataDir: string): Database {
  return openDatabase(ledgerPath(dataDir), {
    name: "ledger",
    migrations: MIGRATIONS,
    durable: true,
  });
}

export function readTurn(db: Database, id: number): TurnView | undefined {
  const row = db.get<Row>("SELECT id, state, value FROM turns WHERE id = ?", [id]);
  return row && viewOf(row);
}

export function listTurns(db: Database, filter: TurnFilter = {}): TurnView[] {
  const { request, live, limit = DEFAULT_LIST_LENGTH } = filter;
  const conditions = [
    request === undefined ? "?1 IS NULL" : "request = ?1",
    ...live ? [`state IN ('${UNFINISHED.join("', '")}')`] : [],
  ];
  return db.all<Row>(
    `SELECT id, state, value FROM turns WHERE ${conditions.join(" AND ")}
     ORDER BY id DESC LIMIT ?2`,
    [request ?? null, limit],
  ).map(viewOf);
}

/** A turn as it stands with no daemon. The ledger learns of a crash only at the next start. */
export function abandoned(turn: TurnView): TurnView {
  return turn.state === "claiming" || turn.state === "running" ? { ...turn, ...INTERRUPTED } : turn;
}

/** In UTC, such as 2027-01-31. */
export function dayOf(daysAgo = 0): string {
  return new Date(Date.now() - daysAgo * DAY_MS).toISOString().slice(0, "2027-01-31".length);
}

/** The last `days` days, today included, newest first. */
export function usageRows(db: Database, days: number): UsageRow[] {
  return db.all<UsageRow>(
    `SELECT day, space, profile, requester, turns, tokens, cost AS costMicroUsd FROM usage
     WHERE day > ? ORDER BY day DESC, profile, requester, space`,
    [dayOf(Math.min(days, MAX_USAGE_DAYS))],
  );
}
