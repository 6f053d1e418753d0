import { type ChildProcess, spawn, type SpawnOptions } from "node:child_process";
import type { Writable } from "node:stream";
import { constants } from "node:os";
import process from "node:process";
import { PermanentError, until, type UntilOptions } from "./until.ts";

const STOP_GRACE_MS = 30_000;
/** The program is missing, or does not take these arguments. */
const CANNOT_RUN = /^spawn .* E[A-Z]+$|\bunknown (command|option) '/;

export interface Result {
  /** The exit code, or 128 plus the number of the signal that ended it. */
  code: number;
  stdout: string;
  stderr: string;
}

export interface ChildOptions
  extends Pick<SpawnOptions, "cwd" | "env" | "detached" | "timeout" | "killSignal"> {
  /** Written to stdin, which is then closed. Without it stdin stays open. */
  input?: string | Uint8Array;
}

const running = new Set<Child>();
globalThis.addEventListener("unload", () => running.forEach((child) => child.kill("SIGTERM")));

/** A process whose output is captured as it comes. `await using` stops it. */
export class Child {
  stdout = "";
  stderr = "";
  readonly pid: number;
  readonly stdin: Writable;
  readonly exited: Promise<Result>;
  readonly kill: (signal: NodeJS.Signals) => void;

  constructor(readonly command: string[], { input, ...options }: ChildOptions = {}) {
    const child = spawn(command[0], command.slice(1), options);
    this.pid = child.pid!;
    this.stdin = child.stdin;
    this.kill = (signal) => signalChild(child, signal);
    child.stdout.setEncoding("utf8").on("data", (text) => this.stdout += text);
    child.stderr.setEncoding("utf8").on("data", (text) => this.stderr += text);
    // A program may exit without reading its input.
    child.stdin.on("error", () => {});
    if (input !== undefined) child.stdin.end(input);
    running.add(this);
    this.exited = new Promise<Result>((resolve) => {
      child.on("error", (error) => resolve({ code: 127, stdout: "", stderr: error.message }));
      child.on("close", (code, signal) => {
        resolve({ code: exitCode(code, signal), stdout: this.stdout, stderr: this.stderr });
      });
    }).finally(() => running.delete(this));
  }

  get alive(): boolean {
    return running.has(this);
  }

  /** Waits for stdout or stderr to match. Fails, showing both, if the process ends first. */
  async waitFor(pattern: RegExp | string, options?: UntilOptions): Promise<RegExpExecArray> {
    const regexp = typeof pattern === "string" ? new RegExp(RegExp.escape(pattern)) : pattern;
    const match = () => regexp.exec(this.stdout) ?? regexp.exec(this.stderr);
    const describe = () => `${this.command.join(" ")} to print ${regexp}:\n${this.output}`;
    await until(() => match() || !this.alive, { what: describe, ...options });
    const found = match();
    if (found) return found;
    throw new Error(`exit ${(await this.exited).code} while waiting for ${describe()}`);
  }

  get output(): string {
    return this.stdout + this.stderr;
  }

  /** Signals the process, kills it if it lingers, and waits for it to end. */
  async stop(signal: NodeJS.Signals = "SIGTERM"): Promise<Result> {
    if (this.alive) this.kill(signal);
    const timer = setTimeout(() => this.kill("SIGKILL"), STOP_GRACE_MS);
    return await this.exited.finally(() => clearTimeout(timer));
  }

  async [Symbol.asyncDispose](): Promise<void> {
    await this.stop();
  }
}

/** Under Deno, `child.kill` delivers only the first signal that it is given. */
export function signalChild(child: ChildProcess, signal: NodeJS.Signals): void {
  if (child.pid && child.exitCode === null && child.signalCode === null) {
    signalProcess(child.pid, signal);
  }
}

/** Signals a process, or the group of a negative `pid`, unless it has just ended. */
export function signalProcess(pid: number, signal: NodeJS.Signals): void {
  try {
    process.kill(pid, signal);
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code !== "ESRCH") throw error;
  }
}

export function exitCode(code: number | null, signal: NodeJS.Signals | null): number {
  return code ?? 128 + constants.signals[signal!];
}

/** Runs a command to its end, whatever its exit code. */
export function run(command: string[], options: ChildOptions = {}): Promise<Result> {
  return new Child(command, { input: "", ...options }).exited;
}

/** Runs a command that must succeed, and returns its trimmed stdout. */
export async function output(command: string[], options: ChildOptions = {}): Promise<string> {
  const { code, stdout, stderr } = await run(command, options);
  if (code === 0) return stdout.trim();
  const Failure = CANNOT_RUN.test(stderr) ? PermanentError : Error;
  throw new Failure(`${command.join(" ")} exited with ${code}:\n${stderr || stdout}`.trim());
}

export function note(message: string): void {
  process.stderr.write(`rig: ${message}\n`);
}
