// A turn's log is a file of JSON lines, one for each event.
import { Buffer } from "node:buffer";
import { closeSync, createReadStream, existsSync, openSync, writeSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import { logLines } from "../../core/control/log-lines.ts";
import type { TurnLogLine } from "../../core/control/types.ts";
import type { TurnEvent } from "../turn/job.ts";

const FOLLOW_INTERVAL_MS = 100;

export class TurnLogFile {
  bytes: number = 0;
  private fd: number | undefined;
  private full = false;

  constructor(private readonly path: string, private readonly maxBytes: number) {}

  /** Adds an event, unless the log has reached its limit. */
  add(event: TurnEvent): void {
    if (this.full) return;
    const line = lineOf(event);
    this.full = this.bytes + line.length > this.maxBytes;
    const text = "The log has reached run.logs.turnKb; the rest is left out.";
    this.append(this.full ? lineOf({ kind: "notice", text }) : line);
  }

  /** Says how the turn ended, even in a full log. */
  close(text: string): void {
    this.append(lineOf({ kind: "notice", text }));
    this.full = true;
    if (this.fd !== undefined) closeSync(this.fd);
  }

  private append(line: Buffer): void {
    try {
      this.bytes += writeSync(this.fd ??= openSync(this.path, "w", 0o600), line);
    } catch {
      // A full disk costs the log, not the turn.
      this.full = true;
    }
  }
}

function lineOf(event: TurnEvent): Buffer {
  return Buffer.from(`${JSON.stringify({ at: Date.now(), ...event })}\n`);
}

/** Yields a log's events, and waits for more for as long as `growing` says there may be some. */
export async function* readTurnLog(
  path: string,
  growing: () => boolean,
  signal?: AbortSignal,
): AsyncIterable<TurnLogLine> {
  for (let start = 0, more = true; more;) {
    more = growing();
    if (existsSync(path)) {
      for await (const { text, line } of logLines(createReadStream(path, { start }))) {
        start += Buffer.byteLength(text) + 1;
        yield line;
      }
    }
    if (more) await sleep(FOLLOW_INTERVAL_MS, undefined, { signal });
  }
}
