import { fromBase64Pad, toBase64Pad } from "@atcute/multibase";
import { isRecent } from "../recent.ts";
import type { Replica } from "../replica/replica.ts";
import type { Commit } from "./commit.ts";
import type { TreeDiff } from "./mst.ts";

const MIGRATIONS = [
  `CREATE TABLE pds_repo (
     did TEXT PRIMARY KEY, cid TEXT, rev TEXT, root TEXT,
     gone INTEGER NOT NULL DEFAULT 0, silent_at INTEGER
   );
   CREATE TABLE pds_node (did TEXT NOT NULL, cid TEXT NOT NULL, block TEXT NOT NULL, UNIQUE (did, cid));
   CREATE TABLE pds_written (
     did TEXT NOT NULL, key TEXT NOT NULL, cid TEXT NOT NULL, rev TEXT NOT NULL, PRIMARY KEY (did, key)
   );`,
  "ALTER TABLE pds_repo ADD COLUMN ignored_since_at INTEGER",
];

/** An account can move, and a PDS can be upgraded. */
const SINCE_RETRY_MS = 24 * 3_600_000;

/** A record that was put in the replica by its writer, and not yet seen in a verified commit. */
export interface OwnWrite {
  key: string;
  cid: string;
  rev: string;
}

/** How far each repo has been read. It is kept in the replica's file, to commit with the records. */
export class Cursors {
  readonly #db: Replica["db"];

  constructor(replica: Replica) {
    replica.extend("pds", MIGRATIONS);
    this.#db = replica.db;
  }

  commit(did: string): Commit | undefined {
    return this.#db.get<Commit>(
      "SELECT cid, rev, root FROM pds_repo WHERE did = ? AND cid NOT NULL",
      [did],
    );
  }

  /** Whose repos have been read once, or reported gone. */
  read(): Set<string> {
    const sql = "SELECT json_quote(did) AS json FROM pds_repo WHERE cid NOT NULL OR gone";
    return new Set(this.#db.json<string>(sql));
  }

  /** Whose PDS last let a request time out, and when. */
  silent(): Map<string, number> {
    const sql = "SELECT json_array(did, silent_at) AS json FROM pds_repo WHERE silent_at NOT NULL";
    return new Map(this.#db.json<[string, number]>(sql));
  }

  /** Whether its PDS has lately sent the whole repo when asked only for what had changed. */
  ignoresSince(did: string): boolean {
    const sql = "SELECT ignored_since_at AS at FROM pds_repo WHERE did = ?";
    return isRecent(this.#db.get<{ at: number | null }>(sql, [did])?.at ?? 0, SINCE_RETRY_MS);
  }

  /** Writes only on a change, so that an idle tick leaves the file alone. */
  note(did: string, column: "gone" | "silent_at" | "ignored_since_at", value: number | null): void {
    const held = this.#db.get<{ value: number | null }>(
      `SELECT ${column} AS value FROM pds_repo WHERE did = ?`,
      [did],
    );
    if ((held?.value ?? null) === value) return;
    this.#db.run(
      `INSERT INTO pds_repo (did, ${column}) VALUES (?, ?)
       ON CONFLICT (did) DO UPDATE SET ${column} = excluded.${column}`,
      [did, value],
    );
  }

  node(did: string, cid: string): Uint8Array | undefined {
    const row = this.#db.get<{ block: string }>(
      "SELECT block FROM pds_node WHERE did = ? AND cid = ?",
      [did, cid],
    );
    return row && fromBase64Pad(row.block);
  }

  advance(did: string, { cid, rev, root }: Commit, { addedNodes, droppedNodes }: TreeDiff): void {
    this.#db.run(
      "DELETE FROM pds_node WHERE did = ? AND cid IN (SELECT value FROM json_each(?))",
      [did, JSON.stringify(droppedNodes)],
    );
    this.#db.insert(
      "INSERT OR IGNORE INTO pds_node",
      [...addedNodes].map(([cid, block]) => [did, cid, toBase64Pad(block)]),
    );
    this.#db.run(
      `INSERT INTO pds_repo (did, cid, rev, root) VALUES (?, ?, ?, ?) ON CONFLICT (did)
       DO UPDATE SET cid = excluded.cid, rev = excluded.rev, root = excluded.root, gone = 0`,
      [did, cid, rev, root],
    );
  }

  /** The own writes that a commit of revision `rev` must account for. */
  ownWrites(did: string, rev: string): OwnWrite[] {
    return this.#db.json<OwnWrite>(
      `SELECT json_object('key', key, 'cid', cid, 'rev', rev) AS json
       FROM pds_written WHERE did = ? AND rev <= ?`,
      [did, rev],
    );
  }

  addOwnWrites(did: string, writes: OwnWrite[]): void {
    this.#db.run(
      `INSERT INTO pds_written
       SELECT ?, value ->> 'key', value ->> 'cid', value ->> 'rev' FROM json_each(?) WHERE true
       ON CONFLICT (did, key) DO UPDATE SET cid = excluded.cid, rev = excluded.rev WHERE excluded.rev > rev`,
      [did, JSON.stringify(writes)],
    );
  }

  dropOwnWrites(did: string, writes: OwnWrite[]): void {
    if (writes.length === 0) return;
    this.#db.run(
      `DELETE FROM pds_written
       WHERE did = ? AND (key, rev) IN (SELECT value ->> 'key', value ->> 'rev' FROM json_each(?))`,
      [did, JSON.stringify(writes)],
    );
  }
}
