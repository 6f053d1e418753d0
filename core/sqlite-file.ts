import { closeSync, mkdirSync, openSync, statSync } from "node:fs";
import { dirname } from "node:path";
import Libsql from "libsql";
import { codeOf, messageOf, RadialError } from "./errors.ts";
import { Database, newerFormat, type SqliteBinding } from "./sqlite.ts";

/** How long a write waits for another process's write. */
export const BUSY_TIMEOUT_MS = 60_000;

const CACHE_KIB = 16_000;

/** Records average over a kilobyte, and fill a page of half this size badly. */
const PAGE_BYTES = 8192;

/** A first sync grows the log to the size of the space. It shrinks back to this. */
const KEPT_WAL_BYTES = 8 * 1024 * 1024;

export interface DatabaseOptions {
  /** What to call the file in a message. */
  name: string;
  /** SQL for each format version in turn. The file's version is how many it has had. */
  migrations: string[];
  /** Whether a commit must survive a power cut, and not only the death of the process. */
  durable?: boolean;
}

export function connect(path: string): Database {
  return new Database(new Libsql(path, { timeout: BUSY_TIMEOUT_MS }) as SqliteBinding);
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
    const opened = db = connect(path);
    const found = opened.version();
    if (found > migrations.length) throw newerFormat(name, path, found, migrations.length);
    opened.exec(`PRAGMA synchronous = ${durable ? "FULL" : "NORMAL"};
      PRAGMA cache_size = -${CACHE_KIB}; PRAGMA journal_size_limit = ${KEPT_WAL_BYTES}`);
    if (found < migrations.length) {
      opened.exec(`PRAGMA page_size = ${PAGE_BYTES}`);
      enterWal(opened);
      opened.migrate(migrations);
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
