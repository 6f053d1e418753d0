import { backoff } from "../../core/backoff.ts";
import { messageOf } from "../../core/errors.ts";
import type { Failure } from "../decide/situation.ts";
import type { Context } from "./context.ts";

const FIRST_BACKOFF_MS = 500;
/** A task that has not been asked for again in this long starts its back-off afresh. */
const FORGET_AFTER_MS = 60_000;

export interface Task {
  /** Tasks with one key never overlap. */
  key: string;
  /** Completes "Could not …". */
  what: string;
  /** Default: half a second. */
  firstBackoffMs?: number;
  maxBackoffMs: number;
  /** The least wait after a success, in case its effect never shows and it is asked for again. */
  cooldownMs?: number;
  work(): unknown;
}

interface Rest {
  failure?: Failure;
  over: boolean;
  timer: ReturnType<typeof setTimeout>;
}

/**
 * Runs background work that the loop asks for on every pass until its effect shows. Asking is
 * therefore cheap and repeatable: a task that is running, or resting after its last try, is skipped.
 */
export class Retrier {
  private readonly running = new Map<string, Promise<void>>();
  private readonly resting = new Map<string, Rest>();

  constructor(private readonly context: Pick<Context, "log" | "wake" | "signal">) {}

  /** Whether every task whose key starts like this could run now, and so none is left to. */
  idle(prefix: string): boolean {
    const keys = [...this.running.keys(), ...this.resting.keys()];
    return !keys.some((key) => key.startsWith(prefix) && this.blocked(key));
  }

  /** Whether it is under way, or too soon to try again. */
  blocked(key: string): boolean {
    return this.running.has(key) || this.resting.get(key)?.over === false;
  }

  /** Why it is resting, if its last try failed. */
  failure(key: string): Failure | undefined {
    return this.resting.get(key)?.failure;
  }

  run(task: Task): void {
    if (this.blocked(task.key) || this.context.signal.aborted) return;
    const attempt = this.attempt(task).finally(() => {
      this.running.delete(task.key);
      this.context.wake();
    });
    this.running.set(task.key, attempt);
  }

  /** Call once the signal has aborted. */
  async close(): Promise<void> {
    await Promise.all(this.running.values());
    for (const { timer } of this.resting.values()) clearTimeout(timer);
  }

  private async attempt(task: Task): Promise<void> {
    const { key, what, firstBackoffMs = FIRST_BACKOFF_MS, maxBackoffMs, cooldownMs, work } = task;
    const earlier = this.resting.get(key);
    clearTimeout(earlier?.timer);
    this.resting.delete(key);
    try {
      await work();
      if (cooldownMs) this.rest(key, cooldownMs);
    } catch (error) {
      if (this.context.signal.aborted) return;
      const failures = (earlier?.failure?.failures ?? 0) + 1;
      // The first, second, fourth, eighth: an outage does not flood the log.
      if (Number.isInteger(Math.log2(failures))) {
        this.context.log.warn(`Could not ${what}, and will try again: ${messageOf(error)}`, {
          failures,
        });
      }
      this.rest(key, backoff(firstBackoffMs, failures - 1, maxBackoffMs), {
        failures,
        cause: messageOf(error),
      });
    }
  }

  private rest(key: string, ms: number, failure?: Failure): void {
    const end = (): void => {
      rest.over = true;
      rest.timer = setTimeout(() => this.resting.delete(key), FORGET_AFTER_MS);
      this.context.wake();
    };
    const rest: Rest = { failure, over: false, timer: setTimeout(end, ms) };
    this.resting.set(key, rest);
  }
}
