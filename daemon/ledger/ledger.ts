// What one daemon knows that is in no record: its turns, attempts, unwritten work and spending.
import { join } from "node:path";
import { openDatabase } from "../../core/sqlite-file.ts";
import type { Database } from "../../core/sqlite.ts";
import { daemonDirectory } from "./directory.ts";
import { NoteTable } from "./notes.ts";
import { OutboxTable } from "./outbox.ts";
import { TurnTable } from "./turns.ts";
import { UsageTable } from "./usage.ts";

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

export class Ledger {
  readonly turns: TurnTable;
  readonly notes: NoteTable;
  readonly outbox: OutboxTable;
  readonly usage: UsageTable;
  readonly directory: string;
  private readonly db: Database;

  constructor(dataDir: string) {
    const directory = this.directory = daemonDirectory(dataDir);
    this.db = openDatabase(join(directory, "ledger.db"), {
      name: "ledger",
      migrations: MIGRATIONS,
      durable: true,
    });
    this.turns = new TurnTable(this.db, join(directory, "logs"));
    this.notes = new NoteTable(this.db);
    this.outbox = new OutboxTable(this.db);
    this.usage = new UsageTable(this.db);
  }

  transaction<T>(work: () => T): T {
    return this.db.transaction(work);
  }

  close(): void {
    this.db.close();
  }
}
