// A write that fails may have been stored all the same, with only its reply lost. Its key is noted
// here before it is sent, so that when the person sends the same thing again, from any process and
// even after Ctrl-C, it goes under that key, and the PDS keeps one record. The note names the process
// that awaits the reply, since the same words sent meanwhile are a second record.
import { validate as isTid } from "@atcute/tid";
import type { Write } from "../bus.ts";
import { platform } from "../platform.ts";
import { isRecent } from "../recent.ts";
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
  "ALTER TABLE pds_unanswered ADD COLUMN pid INTEGER",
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
    const earlier = this.#db.get<{ rkey: string; at: number; pid: number | null }>(
      "SELECT rkey, at, pid FROM pds_unanswered WHERE did = ? AND kind = ? AND content = ?",
      [did, kind, content],
    );
    const again = earlier && isRecent(earlier.at, REMEMBERED_MS) &&
      (earlier.pid === null || !platform.isRunning(earlier.pid));
    const { rkey } = again ? earlier : write;
    const note = (pid: number | null): void =>
      this.#db.insert("REPLACE INTO pds_unanswered", [[did, kind, content, rkey, Date.now(), pid]]);
    note(platform.pid);
    const result = await send([{ ...write, rkey }]).catch((error) => {
      note(null);
      throw error;
    });
    // A later verdict replaces an earlier one, so giving that one again is not a retry.
    this.#db.run(
      `DELETE FROM pds_unanswered WHERE did = ? AND kind = ?
       AND (rkey = ? OR kind = 'review' OR at < ?)`,
      [did, kind, rkey, Date.now() - REMEMBERED_MS],
    );
    return result;
  }
}
