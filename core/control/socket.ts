import { Buffer } from "node:buffer";
import { createHash } from "node:crypto";
import { join, resolve } from "node:path";

/** The shortest `sun_path` among supported systems (macOS), less its terminator. */
export const MAX_SOCKET_PATH_BYTES = 103;

/** Where the system service lets its group reach it. */
export const SERVICE_SOCKET = "/run/radiald/control.sock";

/** Where the daemon of a data directory listens. Only its owner can enter the socket's directory. */
export function controlSocket(dataDir: string): string {
  const path = join(resolve(dataDir), "daemon", "control.sock");
  if (Buffer.byteLength(path) <= MAX_SOCKET_PATH_BYTES) return path;
  const name = createHash("sha256").update(path).digest("hex").slice(0, 24);
  return `/tmp/radiald-${name}/control.sock`;
}
