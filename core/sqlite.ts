import { RadialError } from "./errors.ts";

/** Few sizes, because each is a prepared statement that is kept. */
const ROWS_PER_INSERT = [100, 10, 1];

/** A large page cache speeds a bulk write. Left alone, it would fill in any long-lived process. */
const CACHE_LIFE_MS = 10_000;

export type Parameter = string | number | bigint | Uint8Array | null;

/** What a SQLite binding must give: libsql does, and a browser's can. Calls are synchronous. */
export interface SqliteBinding {
  readonly inTransaction: boolean;
  prepare(sql: string): Statement;
  exec(sql: string): unknown;
  close(): unknown;
}

export interface Statement {
  run(parameters: Parameter[]): { changes: number };
  get(parameters: Parameter[]): unknown;
  all(parameters: Parameter[]): unknown[];
}

/** A database that several processes may use at once. */
export class Database {
  #connection: SqliteBinding;
  readonly #statements = new Map<string, Statement>();
  #depth = 0;
  #cachedSince = performance.now();
  #committed: (() => void)[] = [];
  /** Gives the error to throw in place of the binding's. */
  explain: (error: unknown) => unknown = (error) => error;
  /** Called before each use outside a transaction, which is when `adopt` is safe. */
  beforeUse?: (writing: boolean) => void;

  constructor(connection: SqliteBinding) {
    this.#connection = connection;
  }

  /** Goes on with another's connection in place of its own. */
  adopt(other: Database): void {
    this.close();
    this.#connection = other.#connection;
  }

  #prepare(sql: string): Statement {
    if (this.#depth === 0) this.beforeUse?.(false);
    let statement = this.#statements.get(sql);
    if (!statement) this.#statements.set(sql, statement = this.#connection.prepare(sql));
    return statement;
  }

  #explained<Result>(call: () => Result): Result {
    try {
      return call();
    } catch (error) {
      throw this.explain(error);
    }
  }

  exec(sql: string): void {
    this.#explained(() => this.#connection.exec(sql));
  }

  /** Returns how many rows changed. */
  run(sql: string, parameters: Parameter[] = []): number {
    if (this.#depth === 0) this.beforeUse?.(true);
    return this.#explained(() => this.#prepare(sql).run(parameters).changes);
  }

  /** Under Deno each call leaks some 50 bytes, so what runs on every tick uses `get` or `json`. */
  all<Row>(sql: string, parameters: Parameter[] = []): Row[] {
    return this.#explained(() => this.#prepare(sql).all(parameters) as Row[]);
  }

  get<Row>(sql: string, parameters: Parameter[] = []): Row | undefined {
    try {
      const row = this.#prepare(sql).get(parameters) as { _metadata?: unknown } | undefined;
      delete row?._metadata;
      return row as Row | undefined;
    } catch (error) {
      // The binding does not reset a statement that failed, which would keep these parameters.
      this.#statements.delete(sql);
      throw this.explain(error);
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
    this.beforeUse?.(true);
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
    if (performance.now() - this.#cachedSince > CACHE_LIFE_MS) {
      this.exec("PRAGMA shrink_memory");
      this.#cachedSince = performance.now();
    }
    for (const callback of this.#committed.splice(0)) callback();
    return result;
  }

  /** How many migrations it has had. */
  version(): number {
    return this.get<{ user_version: number }>("PRAGMA user_version")!.user_version;
  }

  migrate(migrations: string[]): void {
    this.transaction(() => {
      for (const migration of migrations.slice(this.version())) this.exec(migration);
      this.exec(`PRAGMA user_version = ${migrations.length}`);
    });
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
