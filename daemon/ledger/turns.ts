import { mkdirSync, rmSync } from "node:fs";
import {
  listTurns,
  logDirectory,
  logPath,
  readTurn,
  UNFINISHED,
} from "../../core/control/ledger.ts";
import type { TurnFilter, TurnView } from "../../core/control/types.ts";
import type { Database } from "../../core/sqlite.ts";
import type { PendingRecord } from "./outbox.ts";

/** Older turns are forgotten, unless they hold work that was never written. */
const MAX_TURNS_LISTED = 5000;

export class TurnTable {
  constructor(private readonly db: Database, private readonly dataDir: string) {
    mkdirSync(logDirectory(dataDir), { recursive: true });
  }

  logPath(id: number): string {
    return logPath(this.dataDir, id);
  }

  add({ state, ...value }: Omit<TurnView, "id">): TurnView {
    const [{ id }] = this.db.all<{ id: number }>(
      "INSERT INTO turns (request, state, value) VALUES (?, ?, ?) RETURNING id",
      [value.request.uri, state, JSON.stringify(value)],
    );
    return { id, state, ...value };
  }

  /** Fields that are left out or undefined keep their values. */
  update(id: number, { state, ...change }: Partial<Omit<TurnView, "id">>): void {
    this.db.run(
      "UPDATE turns SET state = coalesce(?, state), value = json_patch(value, ?) WHERE id = ?",
      [state ?? null, JSON.stringify(change), id],
    );
  }

  get(id: number): TurnView | undefined {
    return readTurn(this.db, id);
  }

  list(filter?: TurnFilter): TurnView[] {
    return listTurns(this.db, filter);
  }

  /** The URIs of the requests that have had a turn. */
  requests(): string[] {
    return this.db.all<{ request: string }>("SELECT DISTINCT request FROM turns")
      .map(({ request }) => request);
  }

  keep(id: number, record: PendingRecord, cause: string): void {
    this.update(id, { state: "kept", cause });
    this.db.run("UPDATE turns SET kept = ? WHERE id = ?", [JSON.stringify(record), id]);
  }

  kept(id: number): PendingRecord | undefined {
    const row = this.db.get<{ kept: string | null }>("SELECT kept FROM turns WHERE id = ?", [id]);
    return row?.kept ? JSON.parse(row.kept) : undefined;
  }

  /** Counts a finished log, then drops the oldest logs and turns that no longer fit. */
  archive(id: number, logBytes: number, maxTotalBytes: number): void {
    this.db.run("UPDATE turns SET log_bytes = ? WHERE id = ?", [logBytes, id]);
    const horizon = id - MAX_TURNS_LISTED;
    const { total } = this.db.get<{ total: number }>(
      "SELECT total(log_bytes) AS total FROM turns WHERE log_bytes > 0",
    )!;
    for (let excess = total - maxTotalBytes;;) {
      const oldest = this.db.get<{ id: number; bytes: number }>(
        "SELECT id, log_bytes AS bytes FROM turns WHERE log_bytes > 0 ORDER BY id LIMIT 1",
      );
      if (!oldest || (excess <= 0 && oldest.id > horizon)) break;
      rmSync(this.logPath(oldest.id), { force: true });
      this.db.run("UPDATE turns SET log_bytes = 0 WHERE id = ?", [oldest.id]);
      excess -= oldest.bytes;
    }
    this.db.run(
      `DELETE FROM turns WHERE id <= ? AND state NOT IN ('kept', '${UNFINISHED.join("', '")}')`,
      [horizon],
    );
  }
}
