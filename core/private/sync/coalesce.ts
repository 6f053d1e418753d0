import { setTimeout as sleep } from "node:timers/promises";

/**
 * Runs `work` one at a time, `pauseMs` apart. Each caller gets a run that begins after its call, and all who call
 * during one run share the next.
 */
export function coalesce<T>(work: () => Promise<T>, pauseMs = 0): () => Promise<T> {
  let last: Promise<unknown> = Promise.resolve();
  let next: Promise<T> | undefined;
  return () => {
    if (next) return next;
    next = last.then(() => {
      next = undefined;
      return work();
    });
    last = next.catch(() => {}).then(() => pauseMs > 0 ? sleep(pauseMs) : undefined);
    return next;
  };
}
