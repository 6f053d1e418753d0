// A damaged replica is set aside, never deleted, and its newest sound snapshot takes its place.
import { copyFileSync, existsSync, renameSync, rmSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { codeOf, messageOf } from "../errors.ts";
import { connect } from "../sqlite-file.ts";
import { namesIn } from "../stored.ts";

export const REPLICA_FILE = "replica.db";
export const SNAPSHOT_FOLDER = "snapshots";
/** Left when a query has met damage, so that the next process to open the replica checks it all. */
const SUSPECT_FILE = "suspect";
/** Left by a recovery, until the bus has brought the replica up to date. */
export const RECOVERED_FILE = "recovered";

export function isDamage(error: unknown): boolean {
  // The search index has words of its own for it.
  return codeOf(error)?.startsWith("SQLITE_CORRUPT") ||
    /database disk image is malformed|malformed database schema|file is not a database/
      .test(messageOf(error));
}

export function markSuspect(directory: string): void {
  writeFileSync(join(directory, SUSPECT_FILE), "", { mode: 0o600 });
}

/** SQLite takes an empty or missing file for a new database, which one with snapshots is not. */
export function isSuspect(directory: string): boolean {
  return existsSync(join(directory, SUSPECT_FILE)) || isLost(directory);
}

/** Checks a replica, and replaces it if it is damaged. Returns what to tell the user then. */
export function recover(directory: string): string | undefined {
  const path = join(directory, REPLICA_FILE);
  const lock = connect(join(directory, "recovery.lock"));
  try {
    return lock.transaction(() => {
      // Only the slower check compares each index with its table.
      const check = existsSync(join(directory, SUSPECT_FILE)) ? "integrity_check" : "quick_check";
      const told = isLost(directory) || !isSound(path, check) ? replace(directory) : undefined;
      rmSync(join(directory, SUSPECT_FILE), { force: true });
      return told;
    });
  } finally {
    lock.close();
  }
}

function replace(directory: string): string {
  const path = join(directory, REPLICA_FILE);
  const aside = `${path}.damaged-${new Date().toISOString().replace(/\W/g, "")}`;
  const snapshots = join(directory, SNAPSHOT_FOLDER);
  writeFileSync(join(directory, RECOVERED_FILE), "", { mode: 0o600 });
  const found = existsSync(path);
  for (const suffix of ["-wal", "-shm", ""]) {
    if (existsSync(path + suffix)) renameSync(path + suffix, aside + suffix);
  }
  const snapshot = namesIn(snapshots)
    .findLast((name) => name.endsWith(".db") && isSound(join(snapshots, name)));
  const partial = `${path}.partial`;
  if (snapshot) copyFileSync(join(snapshots, snapshot), partial);
  else writeFileSync(partial, "", { mode: 0o600 });
  const fresh = connect(partial);
  fresh.exec("PRAGMA journal_mode = WAL");
  fresh.close();
  renameSync(partial, path);
  return `${path} was ${found ? `damaged, and is kept as ${aside}` : "missing"}. ${
    existsSync(snapshots)
      ? "It has been restored from this machine's snapshots."
      : "It starts again empty: fill it with `radial join`, `radial private import` or any read."
  }`;
}

function isLost(directory: string): boolean {
  return !statSync(join(directory, REPLICA_FILE), { throwIfNoEntry: false })?.size &&
    existsSync(join(directory, SNAPSHOT_FOLDER));
}

function isSound(path: string, check = "quick_check"): boolean {
  if (!existsSync(path)) return true;
  const db = connect(path);
  try {
    return db.get<Record<string, string>>(`PRAGMA ${check}(1)`)?.[check] === "ok";
  } catch (error) {
    if (isDamage(error)) return false;
    throw error;
  } finally {
    db.close();
  }
}
