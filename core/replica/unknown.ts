// A record of a collection that its reader does not know is kept as a problem, without its value.
// Once an upgrade knows the collection, the bus must bring that value again.
import type { Replica } from "./replica.ts";
import { type Incoming, repoRange, type Validator } from "./store.ts";

export type UnknownRecord = Omit<Incoming, "value"> & { kind: string };

/** Of one author, or of all. It may list some that this version does not know either. */
export function unknownRecords({ db }: Replica, did?: string): UnknownRecord[] {
  return db.json(
    `SELECT json_object('uri', uri, 'cid', cid, 'rev', rev, 'kind', kind) AS json
     FROM records INDEXED BY records_problem
     WHERE problem LIKE 'this version does not know %' AND problem IS NOT NULL AND uri BETWEEN ? AND ?`,
    did === undefined ? ["at://", "at:/0"] : repoRange(did),
  );
}

/** Stores those of `puts` whose earlier copy is still unknown. */
export function storeAgain(replica: Replica, puts: Incoming[], validate: Validator): void {
  replica.db.transaction(() => {
    const unknown = new Map(unknownRecords(replica).map((record) => [record.uri, record]));
    const same = puts.filter(({ uri, cid }) => unknown.get(uri)?.cid === cid)
      .map(({ uri, value }) => ({ ...unknown.get(uri)!, value }));
    replica.withdraw(same);
    replica.apply({ puts: same }, validate);
  });
}
