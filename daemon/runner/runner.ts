import type { RequestListener } from "node:http";
import type { Readable } from "node:stream";
import type { SandboxProxy } from "../egress/sandbox-proxy.ts";

export interface SandboxSpec {
  image: string;
  /**
   * A check's sandbox reaches the daemon only as a proxy, and holds no secret. Nor does one that
   * installs a toolchain, which starts with `INSIDE.tools` empty and writable.
   */
  purpose: "turn" | "check" | "install";
}

/** Where processes inside a sandbox reach whatever `Sandbox.serve` was given. */
export interface SandboxEndpoint {
  /** Plain HTTP on the sandbox's own loopback, with no trailing slash. */
  url: string;
  /** The same, as a Unix socket. */
  socket: string;
}

/** A file to create inside a sandbox, under its home, `/work` or `/run/radial-forge`. */
export interface SandboxFile {
  /** One that ends in a slash makes a directory. */
  path: string;
  content: string | Uint8Array;
  mode?: number;
  /** Makes a symbolic link to the directory `content`, and that directory too. */
  link?: boolean;
}

export interface Command {
  argv: string[];
  cwd: string;
  /** Added to the image's environment for this process only. */
  env: Record<string, string>;
  /** A stream reaches the program as it is written, until either of them ends. */
  stdin?: string | Readable;
}

export interface SandboxProcess {
  /** Resolves once the program is running, and rejects if it cannot start. */
  started: Promise<void>;
  stdout: Readable;
  stderr: Readable;
  /** Both streams end soon after the program exits, even if a child of it holds them open. */
  exited: Promise<number>;
}

export interface CheckoutMount {
  writable: boolean;
  /** Called if the runner leaves the directory where it was, unchanged, and does not remove it. */
  giveBack?(): void;
}

/** One container or pod, used for one turn or one check run. */
export interface Sandbox {
  readonly id: string;
  /** The digest of the image that it started from, whatever that image's name means by now. */
  readonly imageId: string;
  /** The writable home directory inside. */
  readonly home: string;
  readonly endpoint: SandboxEndpoint;
  /** Its way out, at which every command's variables point. */
  readonly proxy: SandboxProxy;
  /** Takes over the host directory and returns its path inside. */
  attachCheckout(dir: string, mount: CheckoutMount, signal: AbortSignal): Promise<string>;
  /** Makes sure that these toolchains, as `saveTools` left them, are in `INSIDE.tools`. */
  attachTools(paths: string[], signal: AbortSignal): Promise<void>;
  /** Keeps a folder of `INSIDE.tools` at `to`, in `toolsDirectory`. Nothing runs here afterwards. */
  saveTools(name: string, to: string, signal: AbortSignal): Promise<void>;
  writeFiles(files: SandboxFile[], signal: AbortSignal): Promise<void>;
  /** Sets what answers HTTP requests made to `endpoint`. Until then they are refused. */
  serve(listener: RequestListener): void;
  exec(command: Command): SandboxProcess;
  /**
   * Has a mounted directory moved to the host path `to` instead of being removed with the sandbox,
   * even by the sweep after a crash. Returns a function that calls this off. Absent if the
   * sandbox's files are not on this machine.
   */
  preserve?(inside: string, to: string): () => void;
  /** Where a mounted path is on this machine. Absent if the sandbox's files are not here. */
  outside?(inside: string): string;
  /** Kills everything inside and removes what it left. Safe to call twice. */
  destroy(): Promise<void>;
}

export interface Runner {
  /** Toolchains that were saved by one runner suit only another with the same platform. */
  readonly platform: string;
  /** Who must own a checkout's files, if not the daemon's own user. */
  readonly owner: { uid: number; gid: number } | undefined;
  /** Checks the engine and the image, throwing the remedy, and says what it found. */
  inspect(image: string, signal: AbortSignal): Promise<string[]>;
  /** Removes whatever an earlier run on this data directory left behind. */
  sweep(signal: AbortSignal): Promise<void>;
  /** A hint that a sandbox like this will be wanted. */
  warm(spec: SandboxSpec): void;
  acquire(spec: SandboxSpec, signal: AbortSignal): Promise<Sandbox>;
  close(): Promise<void>;
}
