// The pool has `warm` places, which it deals out among the images that turns used most recently. With
// two places and turns on image A, both spares are A. After a turn on B there is one of each. Once no
// turn has come for `warmIdleMs`, only the spare for B is kept. A sandbox is never used twice.
import { backoff } from "../../core/backoff.ts";
import { messageOf, RadialError } from "../../core/errors.ts";
import { abortable } from "../../core/abortable.ts";
import type { SandboxSpec } from "./runner.ts";
import type { RunnerSettings } from "./settings.ts";

/** Lets a turn start its harness before its sandbox's replacement competes for the processor. */
const REFILL_DELAY_MS = 150;
const FIRST_RETRY_MS = 1000;
const LONGEST_RETRY_MS = 60_000;

export interface Pooled {
  /** Resolves once nothing more can run in it. */
  readonly ended: Promise<unknown>;
  destroy(): Promise<void>;
}

export interface PoolOptions<S> extends Pick<RunnerSettings["sandbox"], "warm" | "warmIdleMs"> {
  /** Leaves nothing behind if it rejects. */
  start(spec: SandboxSpec, signal: AbortSignal): Promise<S>;
  log(message: string): void;
}

interface Entry<S> {
  spec: SandboxSpec;
  sandbox: Promise<S>;
  cancel: AbortController;
  ready?: boolean;
}

/** Starts sandboxes ahead of need, hands each out once, and outlives none of them. */
export class Pool<S extends Pooled> {
  readonly #options: PoolOptions<S>;
  /** Not handed out yet, oldest first. */
  readonly #spare = new Set<Entry<S>>();
  readonly #all = new Set<Entry<S>>();
  /** Most recently used first. */
  #wanted: SandboxSpec[] = [];
  #idle = false;
  #closed = false;
  #failures = 0;
  #refillTimer: ReturnType<typeof setTimeout> | undefined;
  #idleTimer: ReturnType<typeof setTimeout> | undefined;

  constructor(options: PoolOptions<S>) {
    this.#options = options;
  }

  warm(spec: SandboxSpec): void {
    if (this.#closed || this.#wanted.some((other) => alike(other, spec))) return;
    if (this.#wanted.length >= this.#options.warm) return;
    this.#wanted.push(spec);
    if (!this.#idleTimer) this.#stayAwake();
    this.#refill();
  }

  async acquire(spec: SandboxSpec, signal: AbortSignal): Promise<S> {
    signal.throwIfAborted();
    if (this.#closed) throw new RadialError("the runner is closed");
    const entry = [...this.#spare].find((entry) => alike(entry.spec, spec)) ?? this.#start(spec);
    this.#spare.delete(entry);
    const othersInUse = this.#all.size > this.#spare.size + 1;
    // Turns are outrunning the pool, so a delay would only be passed on to the next of them.
    if (!entry.ready && othersInUse) this.#refill();
    try {
      const sandbox = await abortable(entry.sandbox, signal);
      // Nobody waits on a check as they do on a turn, so checks never take a turn's place.
      if (spec.purpose === "turn") {
        const others = this.#wanted.filter((other) => !alike(other, spec));
        this.#wanted = [spec, ...others].slice(0, this.#options.warm);
      }
      return sandbox;
    } catch (error) {
      this.#discard(entry);
      throw error;
    } finally {
      this.#stayAwake();
      this.#refillIn(REFILL_DELAY_MS);
    }
  }

  async close(): Promise<void> {
    this.#closed = true;
    clearTimeout(this.#refillTimer);
    clearTimeout(this.#idleTimer);
    await Promise.all([...this.#all].map((entry) => this.#discard(entry)));
  }

  #start(spec: SandboxSpec): Entry<S> {
    const cancel = new AbortController();
    const entry: Entry<S> = { spec, cancel, sandbox: this.#options.start(spec, cancel.signal) };
    this.#all.add(entry);
    entry.sandbox.then(async (sandbox) => {
      entry.ready = true;
      this.#failures = 0;
      return await sandbox.ended;
    }).catch((error) => error).then((cause) => {
      if (this.#spare.has(entry)) this.#retry(cause);
      return this.#discard(entry);
    });
    return entry;
  }

  async #discard(entry: Entry<S>): Promise<void> {
    this.#spare.delete(entry);
    entry.cancel.abort();
    await (await entry.sandbox.catch(() => undefined))?.destroy();
    this.#all.delete(entry);
  }

  #retry(cause: unknown): void {
    if (this.#failures === 0) this.#options.log(`warm sandbox: ${messageOf(cause)}`);
    this.#refillIn(backoff(FIRST_RETRY_MS, this.#failures++, LONGEST_RETRY_MS));
  }

  #refillIn(ms: number): void {
    if (this.#closed || this.#wanted.length === 0 || this.#refillTimer) return;
    this.#refillTimer = setTimeout(() => {
      this.#refillTimer = undefined;
      this.#refill();
    }, ms);
  }

  /** Deals the places out among the wanted kinds, and drops spares that got none. */
  #refill(): void {
    const places = Math.min(this.#options.warm, this.#idle ? 1 : Infinity);
    const surplus = new Set(this.#spare);
    for (let place = 0; place < places && this.#wanted.length > 0; place++) {
      const spec = this.#wanted[place % this.#wanted.length];
      const kept = [...surplus].find((entry) => alike(entry.spec, spec));
      if (kept) surplus.delete(kept);
      else this.#spare.add(this.#start(spec));
    }
    for (const entry of surplus) this.#discard(entry);
  }

  #stayAwake(): void {
    if (this.#closed || this.#options.warm === 0) return;
    this.#idle = false;
    clearTimeout(this.#idleTimer);
    this.#idleTimer = setTimeout(() => {
      this.#idle = true;
      this.#refill();
    }, this.#options.warmIdleMs);
  }
}

function alike(a: SandboxSpec, b: SandboxSpec): boolean {
  return a.image === b.image && a.purpose === b.purpose;
}
