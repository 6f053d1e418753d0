import { appendFileSync, mkdirSync, watch, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";

/** The backstop for a file system that reports no changes. */
const POLL_MS = 1000;

/** Tells whoever holds the endpoint that a private space here has changed. */
export function wakeEndpoint(dataDir: string): void {
  writeFileSync(bellPath(dataDir), "\n", { mode: 0o600 });
}

export function onWakeEndpoint(dataDir: string, signal: AbortSignal, listener: () => void): void {
  const bell = bellPath(dataDir);
  mkdirSync(dirname(bell), { recursive: true, mode: 0o700 });
  appendFileSync(bell, "", { mode: 0o600 });
  // Not its folder: a watcher opens and closes each file that changes, which drops our locks on it.
  const watcher = watch(bell, listener);
  const timer = setInterval(listener, POLL_MS);
  signal.addEventListener("abort", () => {
    watcher.close();
    clearInterval(timer);
  });
}

function bellPath(dataDir: string): string {
  return join(dataDir, "private", "wake");
}
