import { Buffer } from "node:buffer";
import { Readable } from "node:stream";
import { messageOf, RadialError, UnavailableError } from "../../core/errors.ts";
import { encodeFrame, type Frame, readFrames } from "../../core/sidecar/frames.ts";
import { Streams } from "../../core/sidecar/streams.ts";
import {
  FRAME,
  type Hello,
  MAX_ORDER_BYTES,
  MAX_REPLY_BYTES,
  type Order,
} from "../../core/sidecar/supervision.ts";
import { COMMIT, VERSION } from "../../core/version.ts";
import { abortable } from "../../core/abortable.ts";
import type { Command, SandboxProcess } from "./runner.ts";

/** Of one stream. Past this the sandbox waits for its reader. */
const MAX_UNREAD_BYTES = 4 * 1024 * 1024;
const MAX_CAUSE_LENGTH = 500;
const EXIT_CANNOT_START = 127;
const EXIT_KILLED = 137;

/** The stdin and stdout of a supervisor. */
export interface Channel {
  output: AsyncIterable<Uint8Array>;
  send(bytes: Uint8Array): void;
  close(): void;
  /** Why the output ended. `greeted` is false if the supervisor never spoke. */
  explain(greeted: boolean): Promise<Error>;
}

interface Receiver {
  receive(frame: Frame): void | Promise<void>;
  fail(cause: Error): void;
}

/** The daemon's end of a supervisor. What arrives is bounded, and is an answer or a connection. */
export class Supervisor {
  readonly #channel: Channel;
  readonly #receivers = new Map<number, Receiver>();
  readonly #ended = Promise.withResolvers<Error>();
  readonly #greeted = Promise.withResolvers<void>();
  #cause: Error | undefined;
  #lastId = 0;

  /** Resolves once it has said hello, and is of this version. */
  readonly ready: Promise<void> = this.#greeted.promise;
  /** Resolves with the cause once it is gone. */
  readonly ended: Promise<Error> = this.#ended.promise;

  readonly streams: Streams = new Streams((kind, id, payload) => {
    if (this.alive) this.#channel.send(encodeFrame(kind, id, payload));
  });

  constructor(channel: Channel) {
    this.#channel = channel;
    this.ready.catch(() => {});
    this.#read().then((cause) => this.close(cause));
  }

  get alive(): boolean {
    return this.#cause === undefined;
  }

  order(order: Exclude<Order, { op: "exec" }>, signal: AbortSignal): Promise<void> {
    const { promise, resolve, reject } = Promise.withResolvers<void>();
    const id = this.#send(order, {
      receive: ({ kind, payload }) => {
        this.#receivers.delete(id);
        if (kind === FRAME.done) resolve();
        else reject(failure(payload));
      },
      fail: reject,
    });
    return abortable(promise, signal);
  }

  exec({ stdin = "", ...command }: Command): SandboxProcess {
    const started = Promise.withResolvers<void>();
    const exited = Promise.withResolvers<number>();
    started.promise.catch(() => {});
    const stdout = new Output();
    const stderr = new Output();
    const finish = (code: number, cause?: Error): void => {
      started.reject(cause ?? new RadialError("the program ended without starting"));
      stdout.finish();
      stderr.finish(cause && `\n${cause.message}\n`);
      exited.resolve(code);
    };
    const whole = typeof stdin === "string";
    const exec = this.#send({ op: "exec", ...command, ...(whole && { stdin }) }, {
      receive: ({ kind, id, payload }) => {
        if (kind === FRAME.done) return started.resolve();
        if (kind === FRAME.stdout) return stdout.add(payload);
        if (kind === FRAME.stderr) return stderr.add(payload);
        this.#receivers.delete(id);
        if (kind === FRAME.exit) finish(Number(/^\d{1,3}$/.exec(String(payload)) ?? EXIT_KILLED));
        else finish(EXIT_CANNOT_START, failure(payload));
      },
      fail: (cause) => finish(EXIT_KILLED, cause),
    });
    if (!whole) {
      // A program that has gone or closed its input says so itself, by its exit.
      this.#feed(exec, stdin).catch(() => {});
      exited.promise.then(() => stdin.destroy());
    }
    return { started: started.promise, stdout, stderr, exited: exited.promise };
  }

  /** Hangs up, and fails whatever is still waiting with `cause`. */
  close(cause: Error): void {
    if (this.#cause) return;
    this.#cause = cause;
    this.#channel.close();
    this.#greeted.reject(cause);
    this.#ended.resolve(cause);
    for (const receiver of this.#receivers.values()) receiver.fail(cause);
    this.#receivers.clear();
  }

  async #feed(exec: number, stdin: Readable): Promise<void> {
    const { signal } = new AbortController();
    for await (const chunk of stdin) {
      await this.order({ op: "input", exec, bytes: Buffer.from(chunk).toString("base64") }, signal);
    }
    await this.order({ op: "input", exec }, signal);
  }

  #send(order: Order, receiver: Receiver): number {
    const id = ++this.#lastId;
    const payload = Buffer.from(JSON.stringify(order));
    if (this.#cause) receiver.fail(this.#cause);
    else if (payload.length > MAX_ORDER_BYTES) {
      const size = `${payload.length} bytes of input, over the limit of ${MAX_ORDER_BYTES}`;
      receiver.fail(new RadialError(`a sandbox was given ${size}; shorten it`));
    } else {
      this.#receivers.set(id, receiver);
      this.#channel.send(encodeFrame(FRAME.order, id, payload));
    }
    return id;
  }

  async #read(): Promise<Error> {
    let greeted = false;
    try {
      for await (const frame of readFrames(this.#channel.output, MAX_REPLY_BYTES)) {
        if (greeted && this.streams.receive(frame)) continue;
        if (greeted) await this.#receivers.get(frame.id)?.receive(frame);
        else {
          const mismatch = versionMismatch(JSON.parse(String(frame.payload)));
          if (mismatch) return mismatch;
          greeted = true;
          this.#greeted.resolve();
        }
      }
    } catch (error) {
      if (greeted && error instanceof RadialError) {
        return new RadialError(`the sandbox sent garbage and was stopped: ${error.message}`);
      }
    }
    return this.#cause ?? await this.#channel.explain(greeted)
      .catch((error) => new UnavailableError(`the sandbox was lost: ${messageOf(error)}`));
  }
}

/** A run from source has no commit, so it goes by the version alone. */
function versionMismatch({ version, commit }: Hello): RadialError | undefined {
  if (version === VERSION && (commit === COMMIT || [commit, COMMIT].includes("source"))) return;
  return new RadialError(
    `the sidecar is ${version} (${commit}) but radiald is ${VERSION} (${COMMIT}); ` +
      "install both from one release, and restart radiald",
  );
}

function failure(payload: Buffer): RadialError {
  return new RadialError(String(payload).slice(0, MAX_CAUSE_LENGTH).replace(/\p{Cc}+/gu, " "));
}

/** A stream whose writer waits while it is full. */
class Output extends Readable {
  #wake: (() => void) | undefined;

  constructor() {
    super({ highWaterMark: MAX_UNREAD_BYTES });
    this.once("close", () => this.#wake?.());
  }

  add(bytes: Buffer): void | Promise<void> {
    if (this.destroyed || bytes.length === 0) return;
    // A copy, since a view of one byte would keep its whole chunk in memory.
    if (!this.push(Buffer.from(bytes))) return new Promise((resolve) => this.#wake = resolve);
  }

  finish(lastWords?: string): void {
    this.#wake?.();
    if (this.destroyed) return;
    if (lastWords) this.push(lastWords);
    this.push(null);
  }

  override _read(): void {
    this.#wake?.();
  }
}
