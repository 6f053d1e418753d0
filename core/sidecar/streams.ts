import { Buffer } from "node:buffer";
import { Duplex } from "node:stream";
import type { Frame } from "./frames.ts";
import { FRAME } from "./supervision.ts";

const CHUNK_BYTES = 64 * 1024;
/** Chunks of one connection that may be unacknowledged, so that a slow one holds up no other. */
const WINDOW = 16;

type Send = (kind: number, id: number, payload?: Uint8Array) => unknown;

/**
 * Connections carried as frames on the supervisor's stdin and stdout, for an engine whose
 * containers cannot use the daemon's Unix sockets. Only the sandbox opens them.
 */
export class Streams {
  readonly #open = new Map<number, Stream>();
  #lastId = 0;
  /** Takes each connection that the other side opens. Without it they are refused. */
  accept: ((stream: Duplex) => void) | undefined;

  constructor(private readonly send: Send) {}

  connect(): Duplex {
    const id = this.#lastId = (this.#lastId + 1) % 2 ** 24;
    this.send(FRAME.open, id);
    return this.#add(id);
  }

  /** Returns false for a frame that is not about a connection. */
  receive({ kind, id, payload }: Frame): boolean {
    if (kind < FRAME.open || kind > FRAME.reset) return false;
    const stream = this.#open.get(id);
    if (stream) stream.receive(kind, payload);
    else if (kind === FRAME.open) this.accept?.(this.#add(id));
    return true;
  }

  #add(id: number): Stream {
    const stream = new Stream((kind, payload) => this.send(kind, id, payload));
    this.#open.set(id, stream.once("close", () => this.#open.delete(id)));
    return stream;
  }
}

class Stream extends Duplex {
  #credit = WINDOW;
  #owed = 0;
  #ended = false;
  #wake: (() => void) | undefined;

  constructor(private readonly send: (kind: number, payload?: Uint8Array) => unknown) {
    super();
    this.on("error", () => {});
  }

  receive(kind: number, payload: Buffer): void {
    if (kind === FRAME.taken) {
      this.#credit = Math.min(this.#credit + 1, WINDOW);
      this.#wake?.();
    } else if (kind === FRAME.end) {
      this.#ended = true;
      this.push(null);
    } else if (kind === FRAME.data && ++this.#owed <= WINDOW) {
      // A copy, since a view of one byte would keep its whole chunk in memory.
      if (this.push(Buffer.from(payload))) this._read();
    } else if (kind === FRAME.reset && this.#ended && !this.readableEnded) {
      this.once("end", () => this.destroy());
    } else this.destroy();
  }

  override _read(): void {
    for (; this.#owed > 0; this.#owed--) this.send(FRAME.taken);
  }

  override async _write(chunk: Buffer, _encoding: string, done: () => void): Promise<void> {
    for (let at = 0; at < chunk.length; at += CHUNK_BYTES) {
      while (this.#credit === 0) await new Promise<void>((resolve) => this.#wake = resolve);
      this.#credit--;
      this.send(FRAME.data, chunk.subarray(at, at + CHUNK_BYTES));
    }
    done();
  }

  override _final(done: () => void): void {
    this.send(FRAME.end);
    done();
  }

  override _destroy(error: Error | null, done: (error: Error | null) => void): void {
    this.send(FRAME.reset);
    done(error);
  }
}
