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

/** Returns the condition's first truthy value. A condition that throws is asked again. */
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
      cause = error;
    }
    if (performance.now() > deadline) {
      const subject = typeof what === "string" ? what : what();
      throw new Error(`gave up after ${timeoutMs / 1000} s waiting for ${subject}`, { cause });
    }
    await sleep(interval);
  }
}
