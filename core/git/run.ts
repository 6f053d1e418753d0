import { Buffer } from "node:buffer";
import { type ChildProcessWithoutNullStreams, spawn } from "node:child_process";
import process from "node:process";
import { pipeline } from "node:stream";
import { codeOf, RadialError, UnavailableError } from "../errors.ts";

export const GIT_TIMEOUT_MS = 30 * 60_000;
export const MAX_GIT_OUTPUT_BYTES = 64 * 1024 * 1024;
const MAX_STDERR_CHARACTERS = 8192;
const MAX_REASON_CHARACTERS = 400;

export type Environment = Record<string, string | undefined>;

export interface GitOptions {
  cwd?: string;
  /** The whole environment. Default: this process's. */
  env?: Environment;
  signal?: AbortSignal;
  input?: string | AsyncIterable<Uint8Array>;
}

export interface GitResult {
  code: number;
  stdout: string;
  stderr: string;
}

export class GitError extends RadialError {
  override name = "GitError";
  constructor(command: string, readonly stderr: string) {
    super(`git ${command} failed: ${reasonIn(stderr)}`);
  }
}

/** What git complained of, as one line. A remote chooses part of this text. */
export function reasonIn(stderr: string): string {
  const lines = stderr.split(/[\r\n]+/).map((line) => line.trim()).filter(Boolean);
  const advice = /^(hint:|warning:|Cloning into|To |From |Please make sure|and the repository)/;
  return lines.filter((line) => !advice.test(line)).slice(-3).join("; ")
    .replace(/(fatal|error): /g, "").replace(/\p{C}/gu, "?").slice(0, MAX_REASON_CHARACTERS);
}

/** Starts git for a caller that streams its output. `exited` rejects if it was cut short. */
export function startGit(
  args: string[],
  { cwd, env = process.env, signal, input = "" }: GitOptions = {},
): { child: ChildProcessWithoutNullStreams; exited: Promise<Omit<GitResult, "stdout">> } {
  signal?.throwIfAborted();
  const child = spawn("git", args, { cwd, env });
  // Git may exit without reading its input, and its exit code then says why.
  child.stdin.on("error", () => {});
  if (typeof input === "string") child.stdin.end(input);
  else pipeline(input, child.stdin, () => {});
  let stderr = "";
  child.stderr.setEncoding("utf8").on("data", (text: string) => {
    stderr = (stderr + text).slice(-MAX_STDERR_CHARACTERS);
  });

  const exited = new Promise<Omit<GitResult, "stdout">>((resolve, reject) => {
    const release = (): void => {
      clearTimeout(timer);
      signal?.removeEventListener("abort", abort);
    };
    // A transport helper can hold the pipes open after git has gone, so `close` is not awaited.
    const stop = (reason: unknown): void => {
      release();
      child.kill();
      child.stdout.destroy();
      child.stderr.destroy();
      reject(reason);
    };
    const abort = (): void => stop(signal?.reason);
    const timer = setTimeout(() => {
      stop(new UnavailableError(`git ${args[0]} took over ${GIT_TIMEOUT_MS / 60_000} minutes`));
    }, GIT_TIMEOUT_MS);
    signal?.addEventListener("abort", abort);
    child.on("error", (error) => {
      const missing = codeOf(error) === "ENOENT";
      stop(missing ? new RadialError("git could not be started; install it on PATH") : error);
    });
    child.on("close", (code) => {
      release();
      resolve({ code: code ?? 1, stderr });
    });
  });
  return { child, exited };
}

/** Git's output as bytes. Past `maxBytes` git is stopped, and the output is `cut`. */
export async function readGit(
  args: string[],
  options: GitOptions | undefined,
  maxBytes: number,
): Promise<Omit<GitResult, "stdout"> & { bytes: Buffer; cut: boolean }> {
  const { child, exited } = startGit(args, options);
  const chunks: Buffer[] = [];
  let size = 0;
  child.stdout.on("data", (chunk: Buffer) => {
    if ((size += chunk.length) > maxBytes) child.kill();
    else chunks.push(chunk);
  });
  return { ...await exited, bytes: Buffer.concat(chunks), cut: size > maxBytes };
}

export async function tryGit(args: string[], options?: GitOptions): Promise<GitResult> {
  const { code, stderr, bytes, cut } = await readGit(args, options, MAX_GIT_OUTPUT_BYTES);
  if (cut) throw new RadialError(`git ${args[0]} printed over ${MAX_GIT_OUTPUT_BYTES >> 20} MiB`);
  return { code, stderr, stdout: bytes.toString() };
}

/** Git's output without its last line ending. Throws `GitError` if it fails. */
export async function runGit(args: string[], options?: GitOptions): Promise<string> {
  const { code, stdout, stderr } = await tryGit(args, options);
  if (code !== 0) throw new GitError(args[0], stderr);
  return stdout.replace(/\n$/, "");
}
