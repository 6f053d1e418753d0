import { chmodSync, mkdirSync } from "node:fs";
import { join } from "node:path";

/** Where the daemon keeps its ledger, logs, lock and socket. Only its owner may enter. */
export function daemonDirectory(dataDir: string): string {
  const directory = join(dataDir, "daemon");
  mkdirSync(directory, { recursive: true, mode: 0o700 });
  chmodSync(directory, 0o700);
  return directory;
}
