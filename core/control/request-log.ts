// A request's log from this machine's ledger, for a person here or for a member's device.
import { existsSync } from "node:fs";
import { ledgerPath, listTurns, logPath, openLedger, readTurn } from "./ledger.ts";
import { readLogPage } from "./log-lines.ts";
import type { LogQuery, RequestLog } from "./types.ts";

/** Small enough for one frame, and for an assistant's context. */
const PAGE_BYTES = 50_000;

/** Nothing unless a turn on that request of that space ran here. */
export async function readRequestLog(
  dataDir: string,
  space: string,
  { request, turn: id, from }: LogQuery,
): Promise<RequestLog | undefined> {
  if (!existsSync(ledgerPath(dataDir))) return undefined;
  const db = openLedger(dataDir);
  try {
    const turn = id === undefined ? listTurns(db, { request, limit: 1 }).at(0) : readTurn(db, id);
    if (turn?.space !== space || turn.request.uri !== request) return undefined;
    const ended = turn.endedAt !== undefined;
    return {
      turn: turn.id,
      ...await readLogPage(logPath(dataDir, turn.id), from, ended, PAGE_BYTES),
    };
  } finally {
    db.close();
  }
}
