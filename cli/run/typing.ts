// Under `radial run` on a terminal, what the person types goes to the agent.
import { execFile } from "node:child_process";
import process from "node:process";
import { createInterface } from "node:readline";
import { isatty } from "node:tty";
import { promisify } from "node:util";
import { steerRequest } from "../../core/actions/steer.ts";
import { notice } from "../../core/command/output.ts";
import { messageOf } from "../../core/errors.ts";
import type { Ref } from "../../core/records/types.ts";
import { stateOf, whyMissed } from "../delivery.ts";
import type { WritingScope } from "../scope.ts";

/** Lines that come this close together were pasted, and make one message. */
const PASTE_MS = 30;

/** Steers the request with each line typed. Call the result when the watching ends. */
export function steerByTyping(scope: WritingScope, uri: string): () => Promise<void> {
  if (!isatty(0)) return () => Promise.resolve();
  const { index } = scope;
  const over = new AbortController();
  const unconfirmed = new Set<Ref>();
  const typed: string[] = [];
  let sending = Promise.resolve();
  let timer: ReturnType<typeof setTimeout> | undefined;

  function report(): void {
    for (const message of unconfirmed) {
      if (stateOf(index, message) !== "delivered") continue;
      unconfirmed.delete(message);
      notice("The agent has your message.");
    }
  }

  function send(): void {
    const body = typed.splice(0).join("\n").trim();
    if (!body) return;
    sending = sending.then(async () => {
      unconfirmed.add(await steerRequest(scope, { request: { uri }, body }));
      notice("Sent. The agent reads it before its next step.");
      report();
    }).catch((error) => notice(`Not sent: ${messageOf(error)}`));
  }

  const lines = inForeground().then((foreground) => {
    if (!foreground || over.signal.aborted) return;
    notice("To steer the agent, type a message and press Enter.");
    scope.replica.watch(over.signal, report);
    // The terminal goes on editing the line, and Ctrl-C remains a signal.
    return createInterface({ input: process.stdin, terminal: false }).on("line", (line) => {
      typed.push(line);
      clearTimeout(timer);
      timer = setTimeout(send, PASTE_MS);
    });
  });

  return async () => {
    over.abort();
    (await lines)?.close();
    clearTimeout(timer);
    send();
    await sending;
    report();
    for (const message of unconfirmed) {
      const waits = stateOf(index, message) === "pending";
      notice(
        waits ? "Your message waits for the agent." : `Too late: ${whyMissed(index, message)}`,
      );
    }
  };
}

/** A background job that reads its terminal is stopped. */
async function inForeground(): Promise<boolean> {
  const args = ["-o", "stat=", "-p", String(process.pid)];
  return await promisify(execFile)("ps", args).then(
    ({ stdout }) => stdout.includes("+"),
    () => true,
  );
}
