// The `records` table: what each member's repo holds for this space, before any rule is applied.
import { LONG_RECORD, STAND_IN } from "../fold/outline.ts";
import { partitionOf, SPACE_PARTITION } from "../fold/partition.ts";
import { shortId } from "../records/id.ts";
import { IMPORTED } from "../records/imported.ts";
import { idOf } from "../records/slot.ts";
import type { Kind, Stored } from "../records/types.ts";
import { collectionOf, kindOf, splitUri } from "../records/uri.ts";
import type { Database } from "../sqlite.ts";
import { BY_AUTHORS, remarkColumns } from "./remarks.ts";
import { outlineRows, setTextsAside } from "./texts.ts";

/** A record as it arrives: in JSON form, not yet validated. */
export interface Incoming {
  uri: string;
  cid: string;
  rev: string;
  value: unknown;
}

export interface Batch {
  puts?: Incoming[];
  deletes?: { uri: string; rev: string }[];
}

export type Validator = (kind: string, value: unknown) => string | undefined;

interface Held {
  cid: string | null;
  rev: string;
  part: string | null;
}

const DIRECTORY_KINDS = ["device", "deviceAddress", "join"];

/** Rows per statement, which bounds the memory that a large batch takes. */
const CHUNK = 2000;

export function lastSeq(db: Database): number {
  return db.get<{ seq: number | null }>("SELECT max(seq) AS seq FROM records")!.seq ?? 0;
}

/** The bounds of the URIs in one repo. */
export function repoRange(did: string): [string, string] {
  return [`at://${did}/`, `at://${did}0`];
}

export function readPartitions(db: Database, parts: string[]): Stored[] {
  return db.json<Stored>(
    `SELECT stored AS json FROM records
     WHERE part IN (SELECT value FROM json_each(?)) AND stored IS NOT NULL`,
    [JSON.stringify(parts)],
  );
}

export function readRepo(db: Database, table: "records" | "kept", did: string): Stored[] {
  return db.json<Stored>(
    `SELECT stored AS json FROM ${table} WHERE uri >= ? AND uri < ? AND stored NOT NULL ORDER BY uri`,
    repoRange(did),
  );
}

/** The changes that these members have published, and those kept of former members. */
export function readChanges(db: Database, members: string[]): Stored<"change">[] {
  return db.json(
    `SELECT stored AS json FROM json_each(?) JOIN records
     ON uri > value || '/' AND uri < value || '0' WHERE stored NOT NULL
     UNION ALL SELECT stored FROM kept WHERE kind = 'change'`,
    [JSON.stringify(members.map((did) => `at://${did}/${collectionOf("change")}`))],
  );
}

export function replaceKept(db: Database, records: Stored[]): void {
  setTextsAside(db, "kept", db.json("SELECT json_quote(uri) AS json FROM kept"));
  db.run("DELETE FROM kept");
  const rows = records.map((record) => {
    const { uri, cid, id, kind } = record;
    const stored = JSON.stringify(record);
    db.insert("REPLACE INTO outlines", outlineRows(record, stored));
    return [uri, cid, id, kind, partitionOf(record), projectOf(record), stored];
  });
  for (let at = 0; at < rows.length; at += CHUNK) {
    db.insert("INSERT INTO kept", rows.slice(at, at + CHUNK));
  }
}

/** Derives afresh what an older Radial did not: remarks, outlines, and imported goals' names. */
export function fileAgain(db: Database): void {
  const imported = db.json<Stored>(
    "SELECT stored AS json FROM records WHERE instr(part, ?)",
    [IMPORTED],
  );
  db.run("INSERT OR IGNORE INTO dirty SELECT part FROM records WHERE instr(part, ?)", [IMPORTED]);
  for (const record of imported) {
    const { uri, kind, value } = record;
    const id = idOf(uri, kind, value);
    db.run(
      "UPDATE records SET (id, part, stored) = (?, ?, ?) WHERE uri = ?",
      [id, partitionOf(record), JSON.stringify({ ...record, id }), uri],
    );
  }
  db.run("DELETE FROM outlines");
  const uris = db.json<string>(
    `SELECT json_quote(uri) AS json FROM records WHERE part NOT NULL
     AND (kind = 'message' OR length(stored) >= ? OR instr(stored, ?))`,
    // SQLite counts one character where JavaScript may count two.
    [LONG_RECORD / 2, STAND_IN],
  );
  for (const uri of uris) {
    const [record] = db.json<Stored>("SELECT stored AS json FROM records WHERE uri = ?", [uri]);
    db.insert("REPLACE INTO outlines", outlineRows(record, JSON.stringify(record)));
    db.run(
      `UPDATE records SET (remark, author, parent, root) = (?1, ?2, ?3, ?4)
       WHERE uri = ?5 AND remark IS NOT ?1`,
      [...remarkColumns(record), uri],
    );
  }
}

function projectOf(record: Stored | undefined): string | null {
  return record?.kind === "goal" ? (record as Stored<"goal">).value.project : null;
}

/** The URIs of the valid records, outside the space's own partition, by anyone else and not kept. */
export function urisByOthers(db: Database, authors: string[]): string[] {
  return db.json(
    `SELECT json_quote(uri) AS json FROM records WHERE part <> ? AND NOT ${BY_AUTHORS}
     AND NOT EXISTS (SELECT 1 FROM kept WHERE kept.uri = records.uri AND kept.cid = records.cid)`,
    [SPACE_PARTITION, JSON.stringify(authors)],
  );
}

/** Stores a batch and marks the partitions that it touches. Returns whether anything changed. */
export function storeBatch(db: Database, space: string, batch: Batch, check: Validator): boolean {
  const changes = [...batch.puts ?? [], ...batch.deletes ?? []];
  let changed = false;
  for (let at = 0; at < changes.length; at += CHUNK) {
    changed = storeChunk(db, space, changes.slice(at, at + CHUNK), check) || changed;
  }
  return changed;
}

function storeChunk(
  db: Database,
  space: string,
  changes: (Incoming | { uri: string; rev: string })[],
  check: Validator,
): boolean {
  const held = new Map(db.json<[string, Held]>(
    `SELECT json_array(uri, json_object('cid', cid, 'rev', rev, 'part', part)) AS json
     FROM records WHERE uri IN (SELECT value FROM json_each(?))`,
    [JSON.stringify(changes.map(({ uri }) => uri))],
  ));
  let seq = lastSeq(db);
  const rows = new Map<string, (string | number | null)[]>();
  const outlines = new Map<string, string[][]>();
  const replaced = [...held.keys()];
  const dirty = new Set<string | null | undefined>();

  for (const change of changes) {
    const { uri, rev } = change;
    const kind = kindOf(uri);
    if (kind === undefined || DIRECTORY_KINDS.includes(kind)) continue;
    const old = held.get(uri);
    const put = "cid" in change ? change : undefined;
    if (old && !supersedes(rev, put?.cid ?? null, old)) continue;
    const ours = put && belongs(space, kind, put) ? put : undefined;
    if (put && !ours && !old) continue;

    const cid = ours?.cid ?? null;
    if (old && old.cid === cid) {
      old.rev = rev;
      if (rows.has(uri)) rows.get(uri)![2] = rev;
      else db.run("UPDATE records SET rev = ? WHERE uri = ?", [rev, uri]);
      continue;
    }
    const problem = ours && check(kind, ours.value);
    const id = ours && !problem ? idOf(uri, kind, ours.value) : shortId(uri);
    const record = ours && !problem
      ? { uri, cid, id, did: splitUri(uri).did, kind: kind as Kind, value: ours.value } as Stored
      : undefined;
    const part = record ? partitionOf(record) : null;
    const project = projectOf(record);
    const stored = record ? JSON.stringify(record) : null;
    const row = [uri, cid, rev, ++seq, id, kind, part, project, problem ?? null, stored];
    rows.set(uri, row.concat(remarkColumns(record)));
    outlines.set(uri, record ? outlineRows(record, stored!) : []);
    held.set(uri, { cid, rev, part });
    dirty.add(part).add(old?.part);
  }

  setTextsAside(db, "records", replaced.filter((uri) => rows.has(uri)));
  db.insert("REPLACE INTO records", [...rows.values()]);
  db.insert("REPLACE INTO outlines", [...outlines.values()].flat());
  const parts = [...dirty].filter((part) => typeof part === "string");
  db.insert("INSERT OR IGNORE INTO dirty", parts.map((part) => [part]));
  return rows.size > 0;
}

/** At one revision a deletion beats a record, and a higher CID a lower. */
function supersedes(rev: string, cid: string | null, old: Held): boolean {
  if (rev !== old.rev) return rev > old.rev;
  return old.cid !== null && (cid === null || cid > old.cid);
}

/** A repo holds records of any number of spaces. One that names none is kept, as a problem. */
function belongs(space: string, kind: string, { uri, value }: Incoming): boolean {
  if (kind === "space") return uri === space;
  const named = (value as { space?: unknown } | null)?.space;
  return kind === "agent" || typeof named !== "string" || named === space;
}
