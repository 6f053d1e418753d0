import { mkdirSync, watch, writeFileSync } from "node:fs";
import { join } from "node:path";

const FILE = "wake";
/** The backstop for a file system that reports no changes. */
const POLL_MS = 1000;

/** Tells whoever holds the endpoint that a private space here has changed. */
export function wakeEndpoint(dataDir: string): void {
  writeFileSync(join(dataDir, "private", FILE), ".");
}

export function onWakeEndpoint(dataDir: string, signal: AbortSignal, listener: () => void): void {
  const shelf = join(dataDir, "private");
  mkdirSync(shelf, { recursive: true, mode: 0o700 });
  watch(shelf, { signal }, (_, name) => name === FILE && listener());
  const timer = setInterval(listener, POLL_MS);
  signal.addEventListener("abort", () => clearInterval(timer));
}
