import { shortId } from "../records/id.ts";
import type { Kind, Stored } from "../records/types.ts";
import { splitUri } from "../records/uri.ts";
import { type Database, newerFormat } from "../sqlite.ts";
import { SpaceIndex } from "./index.ts";
import { type Batch, lastSeq, readPartitions, repoRange, storeBatch } from "./store.ts";
import type { Validator } from "./store.ts";

/** How the processes, or tabs, that share a replica tell one another that it has changed. */
export interface ChangeNotices {
  announce(): void;
  listen(signal: AbortSignal, onChange: () => void): void;
}

/** The latest state of one record, in the order that this replica learned of it. */
export interface Change {
  seq: number;
  uri: string;
  /** Null once deleted. */
  cid: string | null;
  kind: Kind;
  did: string;
  /** The goal or project that it is, or is filed under. */
  target?: string;
}

/** One space's records on this machine, and their fold. Safe for several processes at once. */
export class Replica {
  readonly index: SpaceIndex;
  /** Called when a repaired file has taken the place of the one that was open. */
  onReplaced?: () => void;
  readonly #listeners = new Set<() => void>();
  readonly #extensions = new Map<string, string[]>();

  constructor(
    readonly directory: string,
    readonly space: string,
    readonly db: Database,
    private readonly notices: ChangeNotices,
  ) {
    this.index = new SpaceIndex(db, space);
  }

  /** Gives a bus its own versioned tables, which it can commit together with records. */
  extend(name: string, migrations: string[]): void {
    this.#extensions.set(name, migrations);
    const version = (): number =>
      this.db.get<{ version: number }>("SELECT version FROM extensions WHERE name = ?", [name])
        ?.version ?? 0;
    const found = version();
    if (found > migrations.length) {
      throw newerFormat(`${name} replica`, this.directory, found, migrations.length);
    }
    if (found === migrations.length) return;
    this.db.transaction(() => {
      for (const migration of migrations.slice(version())) this.db.exec(migration);
      this.db.run("REPLACE INTO extensions VALUES (?, ?)", [name, migrations.length]);
    });
  }

  /** Carries on in a repaired file. */
  moveTo(repaired: Database): void {
    this.db.adopt(repaired);
    for (const [name, migrations] of this.#extensions) this.extend(name, migrations);
    this.onReplaced?.();
    this.#announce();
  }

  /** After a repair, puts `seq` above any that a running process remembers from the old file. */
  skipAhead(): void {
    this.db.run(
      `INSERT INTO records (uri, rev, seq, id, kind) VALUES (?, '', ?, ?, 'space')
       ON CONFLICT (uri) DO UPDATE SET seq = excluded.seq`,
      [this.space, Math.max(this.seq() + 1, Date.now() * 1000), shortId(this.space)],
    );
  }

  /**
   * Stores what belongs to this space. Order and repeats do not matter: the higher revision wins.
   * `validate` is `problemWith`, passed in so that a reader never loads the schemas.
   */
  apply(batch: Batch, validate: Validator): void {
    this.db.transaction(() => {
      if (storeBatch(this.db, this.space, batch, validate)) this.db.afterCommit(this.#announce);
    });
  }

  /** Takes records back as if they had never arrived: any version of them can be applied later. */
  withdraw(records: { uri: string; rev: string }[]): void {
    this.db.transaction(() => {
      this.apply({ deletes: records.map(({ uri, rev }) => ({ uri, rev })) }, () => undefined);
      this.db.run(
        "UPDATE records SET rev = '' WHERE cid ISNULL AND uri IN (SELECT value FROM json_each(?))",
        [JSON.stringify(records.map(({ uri }) => uri))],
      );
    });
  }

  /** Folds what `apply` has stored. Any read of the index does so too. */
  settle(): void {
    this.index.settle();
  }

  /** A valid record, whether or not it counts. */
  record<K extends Kind = Kind>(uri: string): Stored<K> | undefined {
    return this.db.json<Stored<K>>("SELECT stored AS json FROM records WHERE uri = ?", [uri])[0];
  }

  /** The valid records of one partition, whether or not they count. */
  partition(part: string): Stored[] {
    return readPartitions(this.db, [part]);
  }

  /** The CID of each record held from one repo, by URI. */
  held(did: string): Map<string, string> {
    return new Map(this.db.json<[string, string]>(
      `SELECT json_array(uri, cid) AS json FROM records
       WHERE uri >= ? AND uri < ? AND cid IS NOT NULL`,
      repoRange(did),
    ));
  }

  /** Grows with every change. */
  seq(): number {
    return lastSeq(this.db);
  }

  changes(afterSeq: number, limit = -1): Change[] {
    return this.db.json<Omit<Change, "did">>(
      `SELECT json_object('seq', seq, 'uri', uri, 'cid', cid, 'kind', kind, 'target', part) AS json
       FROM records WHERE seq > ? AND problem IS NULL ORDER BY seq LIMIT ?`,
      [afterSeq, limit],
    ).map((change) => ({
      ...change,
      did: splitUri(change.uri).did,
      target: change.target?.startsWith("at://") ? change.target : undefined,
    }));
  }

  /** Calls back, perhaps more than once, after any process has changed the replica. */
  watch(signal: AbortSignal, onChange: () => void): void {
    if (signal.aborted) return;
    const listener = (): void => void (this.#listeners.has(listener) && onChange());
    this.notices.listen(signal, listener);
    this.#listeners.add(listener);
    signal.addEventListener("abort", () => this.#listeners.delete(listener), { once: true });
  }

  readonly #announce = (): void => {
    for (const listener of this.#listeners) queueMicrotask(listener);
    this.notices.announce();
  };

  close(): void {
    this.#listeners.clear();
    this.db.beforeUse = undefined;
    this.db.close();
  }
}
