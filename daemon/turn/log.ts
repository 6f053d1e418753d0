import type { Readable } from "node:stream";
import { clip } from "../../core/text/terminal.ts";
import { Lines } from "../text/lines.ts";
import { redact, Redactor } from "../text/redact.ts";
import type { TurnEvent } from "./job.ts";

export const MAX_EVENT_LENGTH = 16_000;
export const MAX_LOG_LENGTH = 8_000_000;
/** What the ledger spends on an event besides its text, so that empty ones are bounded too. */
const EVENT_OVERHEAD = 100;

/** The one way from a turn to its log. It removes secrets and bounds the size. */
export class TurnLog {
  readonly #write: (event: TurnEvent) => void;
  readonly #secrets: () => string[];
  readonly #began = performance.now();
  #length = 0;

  constructor(write: (event: TurnEvent) => void, secrets: () => string[]) {
    this.#write = write;
    this.#secrets = secrets;
  }

  timing(step: string): void {
    this.#write({ kind: "timing", step, ms: Math.round(performance.now() - this.#began) });
  }

  add(event: TurnEvent): void {
    if (this.#length > MAX_LOG_LENGTH) return;
    this.#length += EVENT_OVERHEAD;
    this.#write(mapStrings(event, (text) => {
      // Cutting first could leave the front of a secret that no longer matches.
      const shown = clip(redact(text, this.#secrets()), MAX_EVENT_LENGTH);
      this.#length += shown.length;
      return shown;
    }));
    if (this.#length > MAX_LOG_LENGTH) {
      this.#write({ kind: "notice", text: "The log is full. The turn goes on without it." });
    }
  }

  /** Calls `take` with each line, redacted even where a secret spans chunks or lines. */
  async follow(stream: Readable, take: (line: string) => void, onData?: () => void): Promise<void> {
    const redactor = new Redactor(this.#secrets);
    const lines = new Lines();
    for await (const chunk of stream.setEncoding("utf8")) {
      onData?.();
      lines.push(redactor.push(chunk)).forEach((line) => take(line));
    }
    [...lines.push(redactor.end()), ...lines.end()].forEach((line) => take(line));
  }
}

/** A copy of a JSON value with `change` applied to every string in it. */
export function mapStrings<T>(value: T, change: (text: string) => string): T {
  return JSON.parse(
    JSON.stringify(value, (_, part) => typeof part === "string" ? change(part) : part),
  );
}
