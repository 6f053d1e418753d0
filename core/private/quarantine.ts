import { Buffer } from "node:buffer";
import type { Replica } from "../replica/replica.ts";
import type { Database } from "../sqlite.ts";
import { type Envelope, parseEnvelope } from "./envelope.ts";

/** Past either limit the oldest go. Their sender still has them, and offers them again. */
export const MAX_QUARANTINED_ENVELOPES = 10_000;
export const MAX_QUARANTINED_BYTES = 32 * 1024 * 1024;

const MIGRATIONS = [`
  CREATE TABLE quarantine (
    seq INTEGER PRIMARY KEY, id TEXT NOT NULL UNIQUE, did TEXT NOT NULL, kept INTEGER NOT NULL,
    bytes BLOB NOT NULL
  );
  CREATE INDEX quarantine_by_author ON quarantine (did);
`];

/** Envelopes that wait for their author's grant or device record. */
export class Quarantine {
  private readonly db: Database;

  constructor(replica: Replica) {
    replica.extend("quarantine", MIGRATIONS);
    this.db = replica.db;
  }

  /** Call in a transaction. No limit evicts `kept` envelopes, once admitted or signed here. */
  add(envelopes: Envelope[], { kept = false } = {}): void {
    if (envelopes.length === 0) return;
    let end = 1;
    const slices = envelopes.map((
      { id, did, bytes: { length } },
    ) => [id, did, (end += length) - length, length]);
    this.db.run(
      `INSERT INTO quarantine (id, did, kept, bytes)
       SELECT value ->> 0, value ->> 1, ?1, substr(?2, value ->> 2, value ->> 3) FROM json_each(?3)
       WHERE true ON CONFLICT (id) DO UPDATE SET kept = max(kept, excluded.kept)`,
      [Number(kept), Buffer.concat(envelopes.map(({ bytes }) => bytes)), JSON.stringify(slices)],
    );
    this.db.run(
      `DELETE FROM quarantine WHERE seq IN (
         SELECT seq FROM (
           SELECT seq, count(*) OVER newer AS envelopes, sum(length(bytes)) OVER newer AS bytes
           FROM quarantine WHERE NOT kept WINDOW newer AS (ORDER BY seq DESC)
         ) WHERE envelopes > ? OR bytes > ?)`,
      [MAX_QUARANTINED_ENVELOPES, MAX_QUARANTINED_BYTES],
    );
  }

  by(dids: string[]): Envelope[] {
    if (dids.length === 0) return [];
    return this.db.all<{ bytes: ArrayBuffer }>(
      "SELECT bytes FROM quarantine WHERE did IN (SELECT value FROM json_each(?))",
      [JSON.stringify(dids)],
    ).map(({ bytes }) => parseEnvelope(new Uint8Array(bytes)));
  }

  ids(): string[] {
    return this.db.json("SELECT json_quote(id) AS json FROM quarantine");
  }

  authors(): string[] {
    return this.db.json("SELECT DISTINCT json_quote(did) AS json FROM quarantine");
  }

  remove(ids: string[]): void {
    if (ids.length === 0 || this.isEmpty()) return;
    this.db.run("DELETE FROM quarantine WHERE id IN (SELECT value FROM json_each(?))", [
      JSON.stringify(ids),
    ]);
  }

  size(): number {
    return this.db.json<number>("SELECT count(*) AS json FROM quarantine")[0];
  }

  private isEmpty(): boolean {
    return this.db.get("SELECT 1 FROM quarantine LIMIT 1") === undefined;
  }
}
