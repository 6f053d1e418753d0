// A write that fails may have been stored all the same, with only its reply lost. Its key is noted
// here, so that when the person sends the same thing again, from any process, it goes under that
// key, and the PDS keeps one record.
import { validate as isTid } from "@atcute/tid";
import type { Write } from "../bus.ts";
import { derivedKey } from "../records/id.ts";
import type { Kind } from "../records/types.ts";
import type { Replica } from "../replica/replica.ts";

/** After this long, the same words are taken as a new record. */
const REMEMBERED_MS = 24 * 60 * 60_000;

/** Of these, a second copy is a second thing. Of any other kind it only repeats a setting. */
const ADDITIVE: Kind[] = ["goal", "artifactRequest", "review", "message", "blessComment", "image"];

const MIGRATIONS = [
  `CREATE TABLE pds_unanswered (
     did TEXT NOT NULL, kind TEXT NOT NULL, content TEXT NOT NULL, rkey TEXT NOT NULL,
     at INTEGER NOT NULL, PRIMARY KEY (did, kind, content)
   );`,
];

export class UnansweredWrites {
  readonly #db: Replica["db"];

  constructor(replica: Replica) {
    replica.extend("unanswered", MIGRATIONS);
    this.#db = replica.db;
  }

  /** Sends the writes, under the key of an earlier try of the same if that got no answer. */
  async send<T>(did: string, writes: Write[], send: (writes: Write[]) => Promise<T>): Promise<T> {
    const [write] = writes;
    const keyedByChance = writes.length === 1 && write.mode === "create" && isTid(write.rkey);
    if (!keyedByChance || !ADDITIVE.includes(write.kind)) return await send(writes);

    const { kind, value: { createdAt: _createdAt, ...value } } = write;
    const content = derivedKey(JSON.stringify(value));
    const earlier = this.#db.all<{ content: string; rkey: string; at: number }>(
      "SELECT content, rkey, at FROM pds_unanswered WHERE did = ? AND kind = ?",
      [did, kind],
    );
    const { rkey } =
      earlier.find((row) =>
        row.content === content && Math.abs(Date.now() - row.at) < REMEMBERED_MS
      ) ?? write;
    const result = await send([{ ...write, rkey }]).catch((error) => {
      this.#db.insert("REPLACE INTO pds_unanswered", [[did, kind, content, rkey, Date.now()]]);
      throw error;
    });
    // A later verdict replaces an earlier one, so giving that one again is not a retry.
    if (earlier.length > 0) {
      this.#db.run(
        `DELETE FROM pds_unanswered WHERE did = ? AND kind = ?
         AND (content = ? OR kind = 'review' OR at < ?)`,
        [did, kind, content, Date.now() - REMEMBERED_MS],
      );
    }
    return result;
  }
}
