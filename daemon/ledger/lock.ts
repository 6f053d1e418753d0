import { join } from "node:path";
import { messageOf, RadialError } from "../../core/errors.ts";
import { openDatabase } from "../../core/sqlite.ts";
import { daemonDirectory } from "./directory.ts";

/**
 * Makes this the data directory's only daemon, and returns what lets go. The lock is an open write
 * transaction, which the system ends with the process, so a crash leaves nothing stale.
 */
export function lockDataDirectory(dataDir: string): () => void {
  const db = openDatabase(join(daemonDirectory(dataDir), "lock.db"), {
    name: "daemon lock",
    migrations: [],
  });
  try {
    db.exec("PRAGMA busy_timeout = 0; BEGIN IMMEDIATE");
  } catch (error) {
    db.close();
    if (!/locked|busy/i.test(messageOf(error))) throw error;
    throw new RadialError(
      `another daemon is running on ${dataDir}; stop it, or give this one its own --data-dir`,
    );
  }
  return () => {
    db.exec("ROLLBACK");
    db.close();
  };
}
