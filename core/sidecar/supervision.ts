/**
 * What the daemon and a sandbox's supervisor say to each other, in frames over the supervisor's
 * stdin and stdout. An agent runs as the supervisor's user and can forge its side, so nothing that
 * the supervisor sends can do more than a connection to the sandbox's endpoint could.
 */

/** The hidden argument that makes the sidecar a supervisor. */
export const SUPERVISE = "__supervise";
/** The one that makes it ssh's ProxyCommand. */
export const CONNECT = "__connect";
/** The one that makes it git's signing program. */
export const SIGN = "__sign";
/** The file for Java that a `trust` order leaves in its directory. */
export const JAVA_STORE = "ca-bundle.jks";

/** The kinds of frame. `hello` keeps its number and shape in every version. */
export const FRAME = {
  /** A `Hello`, sent once, first. */
  hello: 1,
  /** An `Order` from the daemon. Replies carry its id. */
  order: 2,
  /** The order is carried out; for `exec`, the program runs. */
  done: 3,
  /** Why it was not, as text. */
  failed: 4,
  stdout: 5,
  stderr: 6,
  /** The exit code in decimal. No output follows. */
  exit: 7,
  /** From here on, frames go both ways and carry a connection to the endpoint, with its own id. */
  open: 20,
  data: 21,
  /** Acknowledges one `data`. */
  taken: 22,
  end: 23,
  reset: 24,
} as const;

/** Where a sandbox holds its forge's keys and the authorities that it trusts. */
export const FORGE_DIRECTORY = "/run/radial-forge";

export const MAX_ORDER_BYTES: number = 64 * 1024 * 1024;
export const MAX_REPLY_BYTES: number = 256 * 1024;

export interface Hello {
  version: string;
  commit: string;
}

/** The daemon's TCP listener. A connection opens with the token, and gets one byte if it is good. */
export interface Gate {
  host: string;
  port: number;
  token: string;
}

/** A port on the sandbox's loopback that leads, through the proxy, to the same on the daemon's. */
export interface Tunnel {
  host: string;
  port: number;
}

/** What carries connections from a sandbox to the daemon. */
export type Via = "socket" | "stream" | Gate;

export type Order =
  /** Via "socket", `socket` is the daemon's own, mounted from outside. Otherwise it is made. */
  | { op: "listen"; port: number; socket: string; via: Via; tunnels: Tunnel[] }
  | { op: "trust"; authorities: string[]; directory: string }
  | {
    op: "write";
    files: { path: string; content: string; base64?: boolean; mode?: number; link?: boolean }[];
  }
  /** Without `stdin`, the program's input stays open for `input` orders. */
  | { op: "exec"; argv: string[]; cwd: string; env: Record<string, string>; stdin?: string }
  /** Bytes in base64 for the program that the order `exec` started. With none, its input ends. */
  | { op: "input"; exec: number; bytes?: string };
