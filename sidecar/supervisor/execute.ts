import { Buffer } from "node:buffer";
import { spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync } from "node:fs";
import { constants } from "node:os";
import process from "node:process";
import type { Readable, Writable } from "node:stream";
import { codeOf, messageOf } from "../../core/errors.ts";
import { FRAME, MAX_REPLY_BYTES, type Order } from "../../core/sidecar/supervision.ts";

/** After a program exits, how long and how much its children may still write to its streams. */
const LINGER_MS = 100;
const LINGER_BYTES = 4 * 1024 * 1024;

/** Resolves once the frame has left this process. */
export type Reply = (kind: number, payload?: Uint8Array | string) => Promise<void>;

/** The open inputs of running programs, by the id of the order that started each. */
const inputs = new Map<number, Writable>();

/** Resolves once the program's pipe has taken the bytes. */
export async function feed({ exec, bytes }: Extract<Order, { op: "input" }>): Promise<void> {
  const input = inputs.get(exec);
  if (!input) throw new Error("the program has ended");
  if (bytes === undefined) input.end();
  else await new Promise((resolve) => input.write(Buffer.from(bytes, "base64"), resolve));
}

/** Runs a program to its end, and rejects only if it cannot start. */
export async function execute(
  { argv: [program, ...args], cwd, env, stdin }: Extract<Order, { op: "exec" }>,
  id: number,
  reply: Reply,
): Promise<void> {
  if (!existsSync(cwd)) throw new Error(`cannot run ${program}: there is no directory ${cwd}`);
  const child = spawn(program, args, { cwd, env: { ...process.env, ...env }, detached: true });
  // The first input can arrive before the program is known to run.
  if (stdin === undefined) inputs.set(id, child.stdin?.on("error", () => {}));
  await once(child, "spawn").catch((error) => {
    inputs.delete(id);
    const cause = codeOf(error) === "ENOENT" ? "the image has no such program" : messageOf(error);
    throw new Error(`cannot run ${program}: ${cause}`);
  });
  reply(FRAME.done);
  if (stdin !== undefined) child.stdin.on("error", () => {}).end(stdin);

  let exited = false;
  const forward = (stream: Readable, kind: number): Promise<void> => {
    let late = 0;
    stream.on("data", async (chunk: Uint8Array) => {
      // What the program left in its pipes must be read before they are closed, so without pause.
      if (!exited) stream.pause();
      else if ((late += chunk.length) > LINGER_BYTES) stream.destroy();
      let sent;
      for (let at = 0; at < chunk.length; at += MAX_REPLY_BYTES) {
        sent = reply(kind, chunk.subarray(at, at + MAX_REPLY_BYTES));
      }
      await sent;
      stream.resume();
    });
    return new Promise((resolve) => stream.on("error", () => {}).on("close", resolve));
  };
  const closed = [forward(child.stdout, FRAME.stdout), forward(child.stderr, FRAME.stderr)];

  const [code, signal] = await once(child, "exit") as [number | null, NodeJS.Signals];
  exited = true;
  inputs.delete(id);
  const streams = [child.stdout.resume(), child.stderr.resume()];
  const cutOff = (): void => streams.forEach((stream) => stream.destroy());
  const timer = setTimeout(() => setImmediate(cutOff), LINGER_MS);
  await Promise.all(closed);
  clearTimeout(timer);
  await reply(FRAME.exit, String(code ?? 128 + constants.signals[signal]));
}
