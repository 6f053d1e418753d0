// The replica's database: in the browser's private file system, or else in memory.
import loadSqlite, {
  type Database as Connection,
  type PreparedStatement,
  type Sqlite3Static,
} from "@sqlite.org/sqlite-wasm";
import { sleep } from "../../core/abortable.ts";
import { derivedKey } from "../../core/records/id.ts";
import { MIGRATIONS } from "../../core/replica/schema.ts";
import { Database, type Parameter, type SqliteBinding } from "../../core/sqlite.ts";

/** The name of SQLite's WebAssembly file. */
declare const SITE_SQLITE: string;

/** A worker that has been ended may keep the files for a moment. */
const RELEASE_WAIT_MS = 4000;
const RETRY_MS = 20;
/** Of UTF-8, for one UTF-16 code unit. */
const MAX_BYTES_PER_UNIT = 3;

// Each page written is a slow call, so pages are large.
// The journal undoes the write of a tab that is closed. What a power cut spoils is read again.
const SETTINGS = `PRAGMA locking_mode = EXCLUSIVE; PRAGMA page_size = 32768;
  PRAGMA journal_mode = TRUNCATE; PRAGMA synchronous = OFF; PRAGMA temp_store = MEMORY;
  PRAGMA cache_size = -64000`;
const STORAGE_FAULT = /^SQLITE_(CORRUPT|NOTADB|IOERR|FULL|CANTOPEN)/;

// These need a page that is isolated by response headers, and each would start a worker to try.
Reflect.set(globalThis, "sqlite3ApiConfig", {
  disable: { vfs: { "kvvfs": true, "opfs": true, "opfs-wl": true } },
});
const load: (options: { locateFile(): string }) => Promise<Sqlite3Static> = loadSqlite;
const loading = load({ locateFile: () => new URL(SITE_SQLITE, location.href).href });

export interface Storage {
  db: Database;
  stored: boolean;
  /** Closes the database and deletes what was stored. */
  discard(): Promise<unknown>;
}

/** `onFault` is called when the stored file is damaged or cannot grow. */
export async function openStorage(
  space: string,
  mayStore: boolean,
  onFault: () => void,
): Promise<Storage> {
  const sqlite = await loading;
  const pool = mayStore && await poolOf(sqlite, space);
  if (pool) {
    let db: Database | undefined;
    const discard = async (): Promise<unknown> => (db?.close(), await pool.removeVfs());
    try {
      db = new Database(bindingOf(sqlite, new pool.OpfsSAHPoolDb("/replica")));
      // One that a newer site has written is left as it is.
      if (db.version() <= MIGRATIONS.length) {
        prepare(db);
        db.explain = (error) => (isStorageFault(error) && onFault(), error);
        return { db, stored: true, discard };
      }
    } catch {
      await discard();
    }
  }
  const db = new Database(bindingOf(sqlite, new sqlite.oo1.DB(":memory:")));
  prepare(db);
  return { db, stored: false, discard: () => Promise.resolve() };
}

function prepare(db: Database): void {
  db.exec(SETTINGS);
  if (db.version() < MIGRATIONS.length) db.migrate(MIGRATIONS);
}

function isStorageFault(error: unknown): boolean {
  return STORAGE_FAULT.test(String((error as Error).message));
}

async function poolOf(sqlite: Sqlite3Static, space: string) {
  const options = {
    directory: `/radial/${derivedKey(space)}`,
    initialCapacity: 2,
    verbosity: 0,
    preserveOnInitFailure: true,
    forceReinitIfPreviouslyFailed: true,
  };
  for (let tries = 0; tries < RELEASE_WAIT_MS / RETRY_MS; tries++) {
    try {
      return await sqlite.installOpfsSAHPoolVfs({ ...options, name: `replica-${tries}` });
    } catch (error) {
      if (!/^(NoModificationAllowed|InvalidState)Error$/.test((error as Error).name)) return;
      await sleep(RETRY_MS);
    }
  }
}

function bindingOf({ capi, wasm }: Sqlite3Static, connection: Connection): SqliteBinding {
  const encoder = new TextEncoder();
  /** The library's own way copies each text twice, which was a tenth of a first sync. */
  const bindText = (statement: PreparedStatement, place: number, text: string): void => {
    const room = text.length * MAX_BYTES_PER_UNIT + 1;
    const start = wasm.alloc(room);
    const { written } = encoder.encodeInto(text, wasm.heap8u().subarray(start, start + room));
    const { sqlite3_bind_text: bind } = wasm.exports;
    connection.checkRc(bind(statement.pointer, place, start, written, capi.SQLITE_WASM_DEALLOC));
  };
  return {
    get inTransaction(): boolean {
      return capi.sqlite3_get_autocommit(connection) === 0;
    },
    exec: (sql) => connection.exec(sql),
    close: () => connection.close(),
    prepare(sql) {
      const statement = connection.prepare(sql);
      const rows = (parameters: Parameter[], limit: number): unknown[] => {
        const found = [];
        try {
          parameters.forEach((value, at) =>
            typeof value === "string"
              ? bindText(statement, at + 1, value)
              : statement.bind(at + 1, value)
          );
          while (found.length < limit && statement.step()) found.push(statement.get({}));
        } finally {
          // The statement's own method would throw the step's error a second time.
          capi.sqlite3_reset(statement);
        }
        return found;
      };
      return {
        run: (parameters) => (rows(parameters, Infinity), { changes: connection.changes() }),
        get: (parameters) => rows(parameters, 1)[0],
        all: (parameters) => rows(parameters, Infinity),
      };
    },
  };
}
