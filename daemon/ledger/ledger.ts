// What one daemon knows that is in no record: its turns, attempts, unwritten work and spending.
import { openLedger } from "../../core/control/ledger.ts";
import type { Database } from "../../core/sqlite.ts";
import { daemonDirectory } from "./directory.ts";
import { NoteTable } from "./notes.ts";
import { OutboxTable } from "./outbox.ts";
import { TurnTable } from "./turns.ts";
import { UsageTable } from "./usage.ts";

export class Ledger {
  readonly turns: TurnTable;
  readonly notes: NoteTable;
  readonly outbox: OutboxTable;
  readonly usage: UsageTable;
  readonly directory: string;
  private readonly db: Database;

  constructor(dataDir: string) {
    this.directory = daemonDirectory(dataDir);
    this.db = openLedger(dataDir);
    this.turns = new TurnTable(this.db, dataDir);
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
