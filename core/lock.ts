import { setTimeout as sleep } from "node:timers/promises";
import { messageOf, UnavailableError } from "./errors.ts";
import { openDatabase } from "./sqlite-file.ts";
import type { Database } from "./sqlite.ts";

const RETRY_MS = 25;
/** Longer than any holder should need: each holds a lock for one call to a server at most. */
const WAIT_MS = 45_000;

/** The lock is an open write transaction, which ends with its process, so none is ever stale. */
export function tryLock(path: string): Disposable | undefined {
  const db = openDatabase(path, { name: "lock", migrations: [] });
  return lockWith(db, "PRAGMA busy_timeout = 0; BEGIN IMMEDIATE");
}

/** Holds the transaction that `sql` begins, unless another is in its way. It takes over `db`. */
export function lockWith(db: Database, sql: string): Disposable | undefined {
  try {
    db.exec(sql);
  } catch (error) {
    db.close();
    if (/locked|busy/i.test(messageOf(error))) return undefined;
    throw error;
  }
  return {
    [Symbol.dispose](): void {
      db.exec("ROLLBACK");
      db.close();
    },
  };
}

export async function waitForLock(
  path: string,
  signal: AbortSignal = AbortSignal.timeout(WAIT_MS),
): Promise<Disposable> {
  for (; !signal.aborted; await sleep(RETRY_MS)) {
    const lock = tryLock(path);
    if (lock) return lock;
  }
  throw new UnavailableError(`another process holds ${path}; let it finish, or stop it`);
}
