// Long texts stay in the file until somebody reads them. The fold is given outlines, and in its
// views each stand-in then becomes a property that fetches the text.
import { RadialError } from "../errors.ts";
import { outlineOf, STAND_IN, type StandIn, standInOf, TEXT_FIELDS } from "../fold/outline.ts";
import { partitionOf, SPACE_PARTITION, UNFOLDED_PARTITIONS } from "../fold/partition.ts";
import type { Stored } from "../records/types.ts";
import type { Database } from "../sqlite.ts";

/** How long a view can still read a text after its record has been rewritten or deleted. */
const REPLACED_KEPT_MS = 24 * 3_600_000;

/** The rows of `outlines` for a record: one, or none. */
export function outlineRows(record: Stored, json: string): string[][] {
  const outline = outlineOf(record, json);
  if (!outline || [SPACE_PARTITION, ...UNFOLDED_PARTITIONS].includes(partitionOf(record))) {
    return [];
  }
  return [[record.uri, record.cid, JSON.stringify(outline)]];
}

/** Call it before these rows of the table go, since a turn under way may hold a view of one. */
export function setTextsAside(db: Database, table: "records" | "kept", uris: string[]): void {
  if (uris.length === 0) return;
  db.run("DELETE FROM replaced WHERE at < ?", [Date.now() - REPLACED_KEPT_MS]);
  const going = `FROM json_each(?) CROSS JOIN ${table} ON ${table}.uri = value
    CROSS JOIN outlines USING (uri, cid)`;
  const listed = JSON.stringify(uris);
  db.run(`REPLACE INTO replaced SELECT cid, ?, stored ${going}`, [Date.now(), listed]);
  // A kept copy and its original share an outline.
  const other = table === "kept" ? "records" : "kept";
  db.run(
    `DELETE FROM outlines WHERE (uri, cid) IN (SELECT uri, cid ${going}) AND NOT EXISTS (
       SELECT 1 FROM ${other} WHERE ${other}.uri = outlines.uri AND ${other}.cid = outlines.cid
     )`,
    [listed],
  );
}

export class Texts {
  readonly #db: Database;
  /** One review may hold hundreds of texts, which are read one after another. */
  #last?: Stored;

  constructor(db: Database) {
    this.#db = db;
  }

  /** Makes each stand-in within `views` read as its text. */
  attach<Views extends object>(views: Views): Views {
    const seen = new Set<object>([views]);
    for (const view of seen as Set<Record<string, unknown>>) {
      for (const key in view) {
        const value = view[key];
        if (typeof value === "object" && value !== null) seen.add(value);
        else if (typeof value === "string" && value[0] === STAND_IN && TEXT_FIELDS.has(key)) {
          Object.defineProperty(view, key, { get: () => this.#read(standInOf(value)!) });
        }
      }
    }
    return views;
  }

  #read({ uri, cid, path }: StandIn): string {
    if (this.#last?.cid !== cid) {
      [this.#last] = this.#db.json<Stored>(
        `SELECT stored AS json FROM records WHERE uri = ?1 AND cid = ?2
         UNION ALL SELECT stored FROM kept WHERE uri = ?1 AND cid = ?2
         UNION ALL SELECT stored FROM replaced WHERE cid = ?2 LIMIT 1`,
        [uri, cid],
      );
    }
    if (!this.#last) throw new RadialError(`${uri} has changed since it was read; try again`);
    return path.reduce<unknown>(
      (value, key) => Reflect.get(value!, key),
      this.#last.value,
    ) as string;
  }
}
