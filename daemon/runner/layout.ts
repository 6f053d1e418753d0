import { join } from "node:path";
import { FORGE_DIRECTORY } from "../../core/sidecar/supervision.ts";

/** Where things are inside every sandbox. */
export const INSIDE = {
  sidecar: "/usr/local/bin/radial",
  home: "/home/radial",
  forge: FORGE_DIRECTORY,
  /** Holds the endpoint's socket. */
  run: "/run/radial",
  socket: "/run/radial/daemon.sock",
  /** A checkout appears as `CHECKOUT` in one of these two, which are mounted before it exists. */
  writable: "/work",
  readOnly: "/src",
  /** Holds a folder for each toolchain. Only a sandbox that installs one can write here. */
  tools: "/opt/radial/tools",
  /** These two outlive the turn, as a writable checkout does. */
  notes: "/work/notes",
  conversation: "/work/conversation",
} as const;

/** Where toolchains are kept on the daemon's side. */
export function toolsDirectory(dataDir: string): string {
  return join(dataDir, "tools");
}

export const CHECKOUT = "repo";

/** The turn image's user, which a sandbox runs as unless it must share the daemon's. */
export const SANDBOX_USER = { uid: 1000, gid: 1000 } as const;
