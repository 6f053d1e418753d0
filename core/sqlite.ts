import { closeSync, mkdirSync, openSync, statSync } from "node:fs";
import { dirname } from "node:path";
import Libsql from "libsql";
import { codeOf, messageOf, RadialError } from "./errors.ts";

/** How long a write waits for another process's write. */
export const BUSY_TIMEOUT_MS = 60_000;

const CACHE_KIB = 16_000;

/** Records average over a kilobyte, and fill a page of half this size badly. */
const PAGE_BYTES = 8192;

/** A first sync grows the log to the size of the space. It shrinks back to this. */
const KEPT_WAL_BYTES = 8 * 1024 * 1024;

/** Few sizes, because each is a prepared statement that is kept. */
const ROWS_PER_INSERT = [100, 10, 1];

export type Parameter = string | number | bigint | Uint8Array | null;

export interface DatabaseOptions {
  /** What to call the file in a message. */
  name: string;
  /** SQL for each format version in turn. The file's version is how many it has had. */
  migrations: string[];
  /** Whether a commit must survive a power cut, and not only the death of the process. */
  durable?: boolean;
}

/** A libsql file that several processes use at once. Calls are synchronous. */
export class Database {
  readonly #connection: Libsql.Database;
  readonly #statements = new Map<string, Libsql.Statement>();
  #depth = 0;
  #committed: (() => void)[] = [];

  constructor(path: string) {
    this.#connection = new Libsql(path, { timeout: BUSY_TIMEOUT_MS });
  }

  #prepare(sql: string): Libsql.Statement {
    let statement = this.#statements.get(sql);
    if (!statement) this.#statements.set(sql, statement = this.#connection.prepare(sql));
    return statement;
  }

  exec(sql: string): void {
    this.#connection.exec(sql);
  }

  /** Returns how many rows changed. */
  run(sql: string, parameters: Parameter[] = []): number {
    return this.#prepare(sql).run(parameters).changes;
  }

  /** Under Deno each call leaks some 50 bytes, so what runs on every tick uses `get` or `json`. */
  all<Row>(sql: string, parameters: Parameter[] = []): Row[] {
    return this.#prepare(sql).all(parameters) as Row[];
  }

  get<Row>(sql: string, parameters: Parameter[] = []): Row | undefined {
    try {
      const row = this.#prepare(sql).get(parameters) as { _metadata?: unknown } | undefined;
      delete row?._metadata;
      return row as Row | undefined;
    } catch (error) {
      // The binding does not reset a statement that failed, which would keep these parameters.
      this.#statements.delete(sql);
      throw error;
    }
  }

  /**
   * Parses a query's `json` column, which holds JSON text. Rows cross from native code slowly, so
   * they cross as one string.
   */
  json<Value>(sql: string, parameters: Parameter[] = []): Value[] {
    const joined = `SELECT group_concat(json) AS joined FROM (${sql})`;
    return JSON.parse(`[${this.get<{ joined: string | null }>(joined, parameters)!.joined ?? ""}]`);
  }

  /** Inserts rows many at a time, so call in a transaction. `into` is such as `INSERT INTO goals`. */
  insert(into: string, rows: (string | number | boolean | null | undefined)[][]): void {
    let at = 0;
    for (const size of ROWS_PER_INSERT.filter((size) => size <= rows.length)) {
      const sql = `${into} VALUES ${Array(size).fill(`(${rows[0].map(() => "?")})`)}`;
      while (rows.length - at >= size) {
        const parameters: Parameter[] = [];
        for (const end = at + size; at < end; at++) {
          // The binding aborts the process on a boolean.
          for (const cell of rows[at]) {
            parameters.push(typeof cell === "boolean" ? Number(cell) : cell ?? null);
          }
        }
        this.run(sql, parameters);
      }
    }
  }

  /** Runs `work` holding the write lock. An inner transaction is part of the outer one. */
  transaction<Result>(work: () => Result): Result {
    if (this.#depth > 0) return work();
    this.exec("BEGIN IMMEDIATE");
    this.#depth++;
    let result: Result;
    try {
      result = work();
      this.exec("COMMIT");
    } catch (error) {
      this.#committed = [];
      if (this.#connection.inTransaction) this.exec("ROLLBACK");
      throw error;
    } finally {
      this.#depth--;
    }
    for (const callback of this.#committed.splice(0)) callback();
    return result;
  }

  /** Calls back once the current transaction has committed. */
  afterCommit(callback: () => void): void {
    if (!this.#committed.includes(callback)) this.#committed.push(callback);
  }

  close(): void {
    this.#statements.clear();
    this.#connection.close();
  }
}

export function newerFormat(name: string, path: string, found: number, known: number): RadialError {
  return new RadialError(
    `the ${name} at ${path} has format ${found}, and this version reads up to ${known}; ` +
      "upgrade Radial",
  );
}

/** Opens or creates an owner-only database and brings it to the current format. */
export function openDatabase(path: string, options: DatabaseOptions): Database {
  const { name, migrations, durable } = options;
  let db: Database | undefined;
  try {
    // Closing any descriptor of a file drops the process's locks on it, so only a new one is opened.
    if (!statSync(path, { throwIfNoEntry: false })) {
      mkdirSync(dirname(path), { recursive: true, mode: 0o700 });
      closeSync(openSync(path, "a", 0o600));
    }
    const opened = db = new Database(path);
    const version = (): number =>
      opened.get<{ user_version: number }>("PRAGMA user_version")!.user_version;
    const found = version();
    if (found > migrations.length) throw newerFormat(name, path, found, migrations.length);
    opened.exec(`PRAGMA synchronous = ${durable ? "FULL" : "NORMAL"};
      PRAGMA cache_size = -${CACHE_KIB}; PRAGMA journal_size_limit = ${KEPT_WAL_BYTES}`);
    if (found < migrations.length) {
      opened.exec(`PRAGMA page_size = ${PAGE_BYTES}`);
      enterWal(opened);
      opened.transaction(() => {
        for (const migration of migrations.slice(version())) opened.exec(migration);
        opened.exec(`PRAGMA user_version = ${migrations.length}`);
      });
    }
    return opened;
  } catch (cause) {
    db?.close();
    if (cause instanceof RadialError) throw cause;
    throw new RadialError(
      `cannot open the ${name} at ${path}: ${messageOf(cause)}; check the file and its disk`,
      { cause },
    );
  }
}

/** SQLite does not apply the busy timeout to this switch when two processes make it at once. */
function enterWal(db: Database): void {
  const deadline = Date.now() + BUSY_TIMEOUT_MS;
  while (true) {
    try {
      return db.exec("PRAGMA journal_mode = WAL");
    } catch (error) {
      if (codeOf(error) !== "SQLITE_BUSY" || Date.now() > deadline) throw error;
    }
  }
}
