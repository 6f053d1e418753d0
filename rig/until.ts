import { setTimeout as sleep } from "node:timers/promises";

const DEFAULT_TIMEOUT_MS = 120_000;
const FIRST_INTERVAL_MS = 10;
const LONGEST_INTERVAL_MS = 500;

export interface UntilOptions {
  /** What is being waited for, for the failure message. Default: the condition's source. */
  what?: string | (() => string);
  timeoutMs?: number;
}

type Truthy<T> = Exclude<T, false | 0 | "" | null | undefined>;

/** A failure that waiting will not cure. */
export class PermanentError extends Error {}

/** Mistakes in code or SQL. Reading a property of `undefined` is not one: the value may yet come. */
const MISTAKE = /is not a (function|constructor)|Module not found|no such (column|function)/;

function cannotClear(error: unknown): boolean {
  if (error instanceof PermanentError || error instanceof ReferenceError) return true;
  return error instanceof Error && (MISTAKE.test(error.message) || cannotClear(error.cause));
}

/**
 * Returns the condition's first truthy value. A condition that throws is asked again, unless the
 * error is a `PermanentError` or a mistake in the code, which is thrown at once.
 */
export async function until<T>(
  condition: () => T | Promise<T>,
  { what = String(condition), timeoutMs = DEFAULT_TIMEOUT_MS }: UntilOptions = {},
): Promise<Truthy<T>> {
  const deadline = performance.now() + timeoutMs;
  for (
    let interval = FIRST_INTERVAL_MS;;
    interval = Math.min(interval * 1.5, LONGEST_INTERVAL_MS)
  ) {
    let cause: unknown;
    try {
      const value = await condition();
      if (value) return value as Truthy<T>;
    } catch (error) {
      if (cannotClear(error)) throw error;
      cause = error;
    }
    if (performance.now() > deadline) {
      const subject = typeof what === "string" ? what : what();
      throw new Error(`gave up after ${timeoutMs / 1000} s waiting for ${subject}`, { cause });
    }
    await sleep(interval);
  }
}
