import { randomUUID } from "node:crypto";
import { PassThrough } from "node:stream";
import { clearTimeout, setTimeout } from "node:timers";
import type { Reading } from "./program.ts";

/** How long a program that has come to rest has to take up the messages that wait for it. */
const RESTART_GRACE_MS = 10_000;

/** A program's stdin. It stays open while the program works or has a message still to hear. */
export class HarnessInput {
  readonly stream: PassThrough = new PassThrough();
  readonly #unheard = new Map<string, (heard: boolean) => void>();
  #idle = false;
  #timer: ReturnType<typeof setTimeout> | undefined;

  constructor() {
    this.stream.once("close", () => this.#end());
  }

  readonly send = (message: object): void => {
    if (this.stream.writable) this.stream.write(`${JSON.stringify(message)}\n`);
  };

  /** Has `deliver` send a message under a new id, and resolves with whether it was heard. */
  expect(deliver: (id: string) => void): Promise<boolean> {
    if (!this.stream.writable) return Promise.resolve(false);
    const id = randomUUID();
    const heard = new Promise<boolean>((resolve) => this.#unheard.set(id, resolve));
    deliver(id);
    return heard;
  }

  note({ heard, refused, idle, failure }: Reading): void {
    for (const [id, outcome] of [[heard, true], [refused, false]] as const) {
      if (id === undefined) continue;
      this.#unheard.get(id)?.(outcome);
      this.#unheard.delete(id);
    }
    if (idle === undefined && refused === undefined) return;
    this.#idle = idle ?? this.#idle;
    clearTimeout(this.#timer);
    if (!this.#idle) return;
    if (this.#unheard.size === 0 || failure) this.#end();
    else this.#timer = setTimeout(() => this.#end(), RESTART_GRACE_MS).unref();
  }

  #end(): void {
    clearTimeout(this.#timer);
    if (this.stream.writable) this.stream.end();
    this.#unheard.forEach((resolve) => resolve(false));
    this.#unheard.clear();
  }
}
