import { appendFileSync, watch, writeFileSync } from "node:fs";
import { join } from "node:path";
import { openDatabase } from "../sqlite-file.ts";
import { type ChangeNotices, Replica } from "./replica.ts";
import { MIGRATIONS } from "./schema.ts";

const REPLICA_FILE = "replica.db";
/** Rewritten after each change, so that other processes can wait without polling. */
const NOTICE_FILE = "changed";

export function openReplica(
  directory: string,
  space: string,
  options: { durable?: boolean } = {},
): Replica {
  const path = join(directory, REPLICA_FILE);
  const db = openDatabase(path, { name: "replica", migrations: MIGRATIONS, ...options });
  return new Replica(directory, space, db, noticesThrough(join(directory, NOTICE_FILE)));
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
