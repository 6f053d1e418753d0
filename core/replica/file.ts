import { appendFileSync, statSync, watch, writeFileSync } from "node:fs";
import { join } from "node:path";
import { RadialError } from "../errors.ts";
import { openDatabase } from "../sqlite-file.ts";
import type { Database } from "../sqlite.ts";
import { isDamage, isSuspect, markSuspect, recover, REPLICA_FILE } from "./damage.ts";
import { type ChangeNotices, Replica } from "./replica.ts";
import { MIGRATIONS } from "./schema.ts";

/** Rewritten after each change, so that other processes can wait without polling. */
const NOTICE_FILE = "changed";
/** How long reads may go on from a file that has been set aside. A write always looks first. */
const LOOK_INTERVAL_MS = 250;

export interface ReplicaOptions {
  /** For one that may be the only copy. A process that has it open then follows a repair. */
  durable?: boolean;
  /** Hears that a damaged file was replaced. */
  warn?(text: string): void;
}

export function openReplica(
  directory: string,
  space: string,
  { durable, warn }: ReplicaOptions = {},
): Replica {
  const path = join(directory, REPLICA_FILE);
  const open = (suspect: boolean): Database => {
    const told = suspect && recover(directory);
    if (told) warn?.(durable ? told : `${told} A radiald that was running must be restarted.`);
    let db: Database | undefined;
    try {
      db = openDatabase(path, { name: "replica", migrations: MIGRATIONS, durable });
      // While another process has the file open, only a read shows that it was cut short.
      db.get("SELECT (SELECT max(seq) FROM records), (SELECT length(json) FROM space)");
      return db;
    } catch (error) {
      db?.close();
      if (suspect || !isDamage(error)) throw error;
      return open(true);
    }
  };
  const identity = (): number | undefined => statSync(path, { throwIfNoEntry: false })?.ino;
  const db = open(isSuspect(directory));
  const replica = new Replica(directory, space, db, noticesThrough(join(directory, NOTICE_FILE)));
  let [opened, lookedAt, damaged] = [identity(), performance.now(), false];
  db.explain = (cause) => {
    if (!isDamage(cause)) return cause;
    markSuspect(directory);
    damaged = true;
    return new RadialError(`${path} is damaged; run the command again, which repairs it`, {
      cause,
    });
  };
  if (!durable) return replica;
  db.beforeUse = (writing) => {
    if (!writing && !damaged && performance.now() - lookedAt < LOOK_INTERVAL_MS) return;
    lookedAt = performance.now();
    if (!damaged && (identity() ?? opened) === opened) return;
    const repaired = open(damaged);
    [opened, damaged] = [identity(), false];
    replica.moveTo(repaired);
  };
  return replica;
}

function noticesThrough(file: string): ChangeNotices {
  return {
    listen(signal, onChange): void {
      appendFileSync(file, "", { mode: 0o600 });
      const watcher = watch(file, onChange);
      signal.addEventListener("abort", () => watcher.close(), { once: true });
    },
    announce(): void {
      try {
        writeFileSync(file, "\n", { mode: 0o600 });
      } catch {
        // The write has committed and must be reported as done. Watchers also poll.
      }
    },
  };
}
