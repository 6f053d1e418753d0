import { Buffer } from "node:buffer";
import type { Replica } from "../replica/replica.ts";
import type { Database } from "../sqlite.ts";
import { type Envelope, parseEnvelope } from "./envelope.ts";
import { type Fingerprint, fingerprintOf, type IdSet, idText } from "./ranges.ts";

/** Fingerprints of ranges this short are stored; longer ones are computed from their few ids. */
const BUCKET_DIGITS = 2;
const ID_DIGITS = 32;
/** What one batch holds at most, unless a single envelope is larger. */
const BATCH_BYTES = 2 * 1024 * 1024;
export const BATCH_ENVELOPES = 4096;
/** Each costs SQLite a pass over the envelopes, so for more it is cheaper to parse them all. */
const MAX_SEARCHED_TEXTS = 16;

const MIGRATIONS = [
  `
  CREATE TABLE envelopes (seq INTEGER PRIMARY KEY, id BLOB NOT NULL UNIQUE, bytes BLOB NOT NULL);
  CREATE TABLE envelope_buckets (
    prefix TEXT PRIMARY KEY, count INTEGER NOT NULL, xor TEXT NOT NULL
  ) WITHOUT ROWID;
`,
  "CREATE TABLE arrivals (seq INTEGER PRIMARY KEY, at INTEGER NOT NULL)",
];

/** The admitted envelopes of one space, in the order of their admission. */
export class EnvelopeStore implements IdSet {
  private readonly db: Database;

  constructor(replica: Replica) {
    replica.extend("envelopes", MIGRATIONS);
    this.db = replica.db;
  }

  fingerprint(prefix: string): Fingerprint {
    if (prefix.length > BUCKET_DIGITS) return fingerprintOf(this.ids(prefix));
    const buckets = this.buckets(prefix);
    return {
      count: buckets.reduce((sum, [, count]) => sum + count, 0),
      xor: fingerprintOf(buckets.map(([, , xor]) => xor)).xor,
    };
  }

  ids(prefix: string): string[] {
    return this.db.json(
      `SELECT json_quote(lower(hex(id))) AS json FROM envelopes
       WHERE id BETWEEN unhex(?) AND unhex(?)`,
      bounds(prefix),
    );
  }

  has(id: string): boolean {
    return this.held([id]).size > 0;
  }

  /** Those of `ids` that are here. */
  held(ids: string[]): Set<string> {
    return new Set(this.db.json<string>(
      `SELECT json_quote(j.value) AS json FROM json_each(?) j
       WHERE EXISTS (SELECT 1 FROM envelopes WHERE id = unhex(j.value))`,
      [JSON.stringify(ids)],
    ));
  }

  /** Grows with each envelope. */
  last(): number {
    return this.db.json<number>("SELECT coalesce(max(seq), 0) AS json FROM envelopes")[0];
  }

  /** The ids of the envelopes that this replica admitted at or after a time. */
  arrivedSince(time: number): Set<string> {
    return new Set(this.db.json<string>(
      `SELECT json_quote(lower(hex(id))) AS json FROM envelopes
       WHERE seq >= (SELECT min(seq) FROM arrivals WHERE at >= ?)`,
      [time],
    ));
  }

  /** The envelopes that `wanted` picks. With `texts`, it sees only those that may contain one. */
  select(wanted: (envelope: Envelope) => boolean, texts?: string[]): Envelope[] {
    const ids = texts && texts.length <= MAX_SEARCHED_TEXTS
      ? this.db.json<string>(
        `SELECT json_quote(lower(hex(id))) AS json FROM envelopes
         WHERE EXISTS (SELECT 1 FROM json_each(?) WHERE instr(bytes, CAST(value AS BLOB)))`,
        [JSON.stringify(texts)],
      )
      : [""];
    return [...this.read(ids).flatMap((batch) => batch.map(parseEnvelope).filter(wanted))];
  }

  /** Call in a transaction, with envelopes that are not here yet. */
  add(envelopes: Envelope[]): void {
    this.db.run("REPLACE INTO arrivals VALUES (?, ?)", [this.last() + 1, Date.now()]);
    let end = 1;
    const slices = envelopes.map((
      { id, bytes: { length } },
    ) => [id, (end += length) - length, length]);
    this.db.run(
      `INSERT INTO envelopes (id, bytes)
       SELECT unhex(value ->> 0), substr(?1, value ->> 1, value ->> 2) FROM json_each(?2)`,
      [
        Buffer.concat(envelopes.map(({ bytes }) => bytes)),
        JSON.stringify(slices),
      ],
    );
    this.count(envelopes.map(({ id }) => id), 1);
  }

  /** Call in a transaction, with ids that are here. */
  remove(ids: string[]): void {
    this.db.run("DELETE FROM envelopes WHERE id IN (SELECT unhex(value) FROM json_each(?))", [
      JSON.stringify(ids),
    ]);
    this.count(ids, -1);
  }

  /** The envelopes in `prefixes` and `ids`, oldest first, so a grant precedes what it admits. */
  *read(prefixes: string[], ids: string[] = []): Generator<Uint8Array[]> {
    const slots = this.db.json<[seq: number, size: number]>(
      `SELECT json_array(e.seq, length(e.bytes)) AS json
       FROM json_each(?) j CROSS JOIN envelopes e
       WHERE e.id BETWEEN unhex(j.value ->> 0) AND unhex(j.value ->> 1)`,
      [JSON.stringify([...new Set([...prefixes, ...ids])].map(bounds))],
    ).sort(([a], [b]) => a - b);
    let batch: number[] = [];
    let bytes = 0;
    for (const [seq, size] of slots) {
      if (batch.length === BATCH_ENVELOPES || (batch.length > 0 && bytes + size > BATCH_BYTES)) {
        yield this.load(batch);
        batch = [];
        bytes = 0;
      }
      batch.push(seq);
      bytes += size;
    }
    if (batch.length > 0) yield this.load(batch);
  }

  /** One blob crosses from native code much faster than many rows. */
  private load(seqs: number[]): Uint8Array[] {
    const { joined, sizes } = this.db.get<{ joined: Uint8Array | null; sizes: string }>(
      `SELECT CAST(group_concat(bytes, '') AS BLOB) AS joined, json_group_array(length(bytes)) AS sizes
       FROM envelopes WHERE seq IN (SELECT value FROM json_each(?))`,
      [JSON.stringify(seqs)],
    )!;
    const bytes = new Uint8Array(joined ?? []);
    let end = 0;
    return (JSON.parse(sizes) as number[]).map((size) => bytes.subarray(end, end += size));
  }

  private buckets(prefix: string): [prefix: string, count: number, xor: string][] {
    return this.db.json(
      `SELECT json_array(prefix, count, xor) AS json FROM envelope_buckets
       WHERE prefix BETWEEN ?1 AND ?1 || 'ff'`,
      [prefix],
    );
  }

  private count(ids: string[], step: 1 | -1): void {
    const before = new Map(this.buckets("").map((bucket) => [bucket[0], bucket]));
    const after = [...Map.groupBy(ids, (id) => id.slice(0, BUCKET_DIGITS))].map(([prefix, ids]) => {
      const [, count, xor] = before.get(prefix) ?? [prefix, 0, "0"];
      return [prefix, count + step * ids.length, idText(fingerprintOf([xor, ...ids]).xor)];
    });
    this.db.insert("REPLACE INTO envelope_buckets", after);
  }
}

function bounds(prefix: string): [string, string] {
  return [prefix.padEnd(ID_DIGITS, "0"), prefix.padEnd(ID_DIGITS, "f")];
}
