import type { MessageInput } from "../../core/actions/message.ts";
import type { ChecksInput } from "../../core/actions/observation.ts";
import type { SpendInput } from "../../core/actions/spend.ts";
import type { ReceiptInput } from "../../core/actions/steer.ts";
import type { Actor } from "../../core/bus.ts";
import type { Ref } from "../../core/records/types.ts";
import type { Database } from "../../core/sqlite.ts";
import type { Submission } from "../turn/job.ts";

/** A record to write, as the input of the action that writes it. */
export type PendingRecord =
  | Submission
  /** Tells a requester why their request waits, without parking it. */
  | { kind: "notice"; input: MessageInput }
  /** After a crash the target is not known, and is looked up when this is written. */
  | { kind: "spend"; input: Omit<SpendInput, "target"> & { target?: string } }
  | { kind: "receipt"; input: ReceiptInput }
  | { kind: "checks"; input: ChecksInput };

export interface OutboxEntry {
  id: number;
  space: string;
  actor: Actor;
  record: PendingRecord;
  /** The request that it concerns, or the artifact that was checked. */
  subject: Ref;
  /** Where it will be written, which shows after a crash whether it was. */
  uri?: string;
  turn?: number;
  since: number;
}

/** The copy in memory follows commits, since a full disk fails a transaction at its very end. */
export class OutboxTable {
  private readonly entries = new Map<number, OutboxEntry>();

  constructor(private readonly db: Database) {
    const rows = db.all<{ id: number; value: string }>("SELECT id, value FROM outbox ORDER BY id");
    for (const { id, value } of rows) {
      // The stored format calls the record `parcel`.
      const { parcel: record, ...entry } = JSON.parse(value);
      this.entries.set(id, { ...entry, record, id });
    }
  }

  all(): OutboxEntry[] {
    return [...this.entries.values()];
  }

  add(entry: Omit<OutboxEntry, "id">): OutboxEntry {
    return this.db.transaction(() => {
      const [{ id }] = this.db.all<{ id: number }>(
        "INSERT INTO outbox (value) VALUES (?) RETURNING id",
        [JSON.stringify({ ...entry, record: undefined, parcel: entry.record })],
      );
      const added = { ...entry, id };
      this.db.afterCommit(() => this.entries.set(id, added));
      return added;
    });
  }

  remove(id: number): void {
    this.db.transaction(() => {
      this.db.run("DELETE FROM outbox WHERE id = ?", [id]);
      this.db.afterCommit(() => this.entries.delete(id));
    });
  }
}
