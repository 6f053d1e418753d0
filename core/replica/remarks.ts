// Reads what a fold needs, which in a long thread is little of it.
//
// A remark is a message that only talks: it asks, answers, steers, mentions and costs nothing. Left
// out of a fold, it changes only the thread and its count, unless it is its author's latest or it
// replies to a question or a mention. So those are read, with the thread's latest page and whatever
// any of these replies to, and the rest are counted.
import { partitionOf } from "../fold/partition.ts";
import type { Stored } from "../records/types.ts";
import type { Database } from "../sqlite.ts";

/** How many of a thread's latest messages a fold always has. */
export const LATEST_MESSAGES = 50;

const WEIGHTY_FIELDS = ["re", "answers", "steers", "mentions", "usage"];

const AMONG = "IN (SELECT value FROM json_each(?))";
export const BY_AUTHORS = `substr(uri, 6, instr(substr(uri, 6), '/') - 1) ${AMONG}`;

const outlined = (table: string): string =>
  `SELECT coalesce((
     SELECT outline FROM outlines WHERE outlines.uri = ${table}.uri AND outlines.cid = ${table}.cid
   ), stored) AS json FROM ${table}`;

const json = JSON.stringify;

/** The outlines of one partition's records, but for `omitted` remarks. */
export interface Reading {
  records: Stored[];
  omitted: number;
}

/** The columns `remark`, `author`, `parent` and `root` of a record's row. */
export function remarkColumns(record: Stored | undefined): (string | number | null)[] {
  if (record?.kind !== "message" || WEIGHTY_FIELDS.some((field) => field in record.value)) {
    return [null, null, null, null];
  }
  const { createdAt, parent, root } = (record as Stored<"message">).value;
  return [Date.parse(createdAt), record.did, parent?.uri ?? null, (parent && root?.uri) ?? null];
}

/** All that members wrote and that is kept of former ones. The rest costs nothing to fold. */
export function readOutlines(
  db: Database,
  parts: string[],
  members: string[],
  remarks = true,
): Stored[] {
  return db.json(
    `${outlined("records")} WHERE part ${AMONG} ${
      remarks ? "" : "AND remark IS NULL"
    } AND ${BY_AUTHORS}
     UNION ALL ${outlined("kept")} WHERE part ${AMONG}`,
    [json(parts), json(members), json(parts)],
  );
}

export function readForFold(
  db: Database,
  parts: string[],
  members: string[],
): Map<string, Reading> {
  const long = db.json<string>(
    `SELECT json_quote(value) AS json FROM json_each(?) WHERE EXISTS (
       SELECT 1 FROM records INDEXED BY records_remarks
       WHERE part = value AND remark NOT NULL LIMIT 1 OFFSET ${LATEST_MESSAGES}
     )`,
    [json(parts)],
  );
  const short = readOutlines(db, parts.filter((part) => !long.includes(part)), members);
  const records = Map.groupBy(short, partitionOf);
  return new Map(parts.map((part) => [
    part,
    long.includes(part)
      ? readLongThread(db, part, members)
      : { records: records.get(part) ?? [], omitted: 0 },
  ]));
}

function readLongThread(db: Database, part: string, members: string[]): Reading {
  const weighty = readOutlines(db, [part], members, false);
  const awaiting = (...fields: string[]): string =>
    json(weighty.filter(({ value }) => fields.some((it) => it in value)).map(({ uri }) => uri));
  const parents = weighty.flatMap(({ kind, value }) =>
    kind === "message" && (value as Stored<"message">["value"]).parent?.uri || []
  );
  const among = (at: number): string => `IN (SELECT value FROM json_each(?${at}))`;
  const counted = `part = ?1 AND author ${among(2)} AND remark NOT NULL`;
  const replies = (column: string, at: number): string =>
    `SELECT max(rowid) FROM records INDEXED BY records_${column}
     WHERE ${column} ${among(at)} AND +part = ?1 AND +author ${
      among(2)
    } GROUP BY ${column}, author`;
  // One statement, so that the count is of the same moment as the remarks.
  const [total, ...remarks] = db.json<Stored>(
    `WITH RECURSIVE authors AS MATERIALIZED (
       SELECT author, count(*) AS count, max(remark) AS latest FROM records
       INDEXED BY records_remarks WHERE ${counted} GROUP BY author
     ), wanted (row) AS (
       SELECT records.rowid FROM authors CROSS JOIN records INDEXED BY records_remarks
       ON part = ?1 AND records.author = authors.author AND remark >= min(latest, coalesce((
         SELECT remark FROM records INDEXED BY records_remarks WHERE ${counted}
         ORDER BY remark DESC LIMIT 1 OFFSET ${LATEST_MESSAGES - 1}
       ), -9e15))
       UNION ${replies("parent", 3)} UNION ${replies("root", 4)}
       UNION SELECT rowid FROM records INDEXED BY sqlite_autoindex_records_1
         WHERE uri ${among(5)} AND ${counted}
       UNION SELECT records.rowid FROM wanted CROSS JOIN records INDEXED BY sqlite_autoindex_records_1
         ON uri = (SELECT parent FROM records WHERE rowid = row) WHERE ${counted}
     )
     SELECT CAST(total(count) AS INTEGER) AS json FROM authors
     UNION ALL ${outlined("records")} WHERE rowid IN wanted`,
    [part, json(members), awaiting("re", "mentions"), awaiting("re"), json(parents)],
  );
  return { records: [...weighty, ...remarks], omitted: Number(total) - remarks.length };
}
