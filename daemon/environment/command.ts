import { Buffer } from "node:buffer";
import { setTimeout as sleep } from "node:timers/promises";
import { describeRefusal } from "../../core/network/refusal.ts";
import type { Check, CheckResult } from "../../core/records/types.ts";
import type { Sandbox } from "../runner/runner.ts";

/** What a check result has room for. */
export const MAX_OUTPUT_BYTES = 20_000;
/** As `timeout` exits. */
export const TIMED_OUT = 124;
const KILL_AFTER_MS = 2000;
/** A command can signal its own `timeout`, so the daemon keeps a later deadline as well. */
const ABANDON_AFTER_MS = 10_000;

export interface ProjectCommand extends Check {
  cwd: string;
  env: Record<string, string>;
  timeoutMs: number;
  /** Lines to end the output with. */
  notes?: string[];
  onOutput?(text: string): void;
}

/** Runs a setup or check command and keeps how it ended. */
export async function runProjectCommand(
  sandbox: Sandbox,
  { name, command, cwd, env, timeoutMs, notes = [], onOutput }: ProjectCommand,
  signal: AbortSignal,
): Promise<CheckResult> {
  signal.throwIfAborted();
  const refusedBefore = sandbox.proxy.refused.length;
  const began = performance.now();
  const limit = ["timeout", `--kill-after=${KILL_AFTER_MS / 1000}`, String(timeoutMs / 1000)];
  const process = sandbox.exec({
    argv: [...limit, "bash", "-c", `exec 2>&1\n${command}`],
    cwd,
    env,
  });
  let tail = Buffer.alloc(0);
  const read = [process.stdout, process.stderr].map(async (stream) => {
    for await (const chunk of stream) {
      onOutput?.(String(chunk));
      tail = Buffer.concat([tail, chunk]).subarray(-MAX_OUTPUT_BYTES);
    }
  });
  const done = new AbortController();
  const code = await Promise.race([
    Promise.all([process.exited, process.started, ...read]).then(([code]) => code),
    sleep(timeoutMs + ABANDON_AFTER_MS, TIMED_OUT, {
      signal: AbortSignal.any([signal, done.signal]),
    }),
  ]).finally(() => done.abort());

  const durationMs = Math.round(performance.now() - began);
  const timedOut = code !== 0 && durationMs >= timeoutMs;
  const note = timedOut ? `\nStopped after ${timeoutMs / 1000} s, the time limit.` : "";
  const exitCode = timedOut ? TIMED_OUT : code;
  const refused = exitCode === 0 ? [] : sandbox.proxy.refused.slice(refusedBefore);
  const output = [tail.toString() + note, ...refused.map(describeRefusal), ...notes].join("\n");
  return { name, command, exitCode, durationMs, output: ending(output) };
}

/** Bytes that are not UTF-8 grow as they are decoded, so the limit is applied to the text. */
function ending(text: string): string {
  const bytes = Buffer.from(text);
  let start = Math.max(0, bytes.length - MAX_OUTPUT_BYTES);
  while ((bytes[start] & 0xc0) === 0x80) start++;
  return bytes.toString("utf8", start);
}
