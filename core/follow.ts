import type { Bus, SyncReport } from "./bus.ts";

/** The backstop for wake-ups that never come. */
export const POLL_INTERVAL_MS = 5000;
/** A hosted PDS allows an address 10 requests a second, and a poll makes one for each member. */
const POLL_MS_PER_MEMBER = 250;
/** Bounds the requests that a flood of wake-ups can cause. */
const MIN_SYNC_GAP_MS = 100;

export interface FollowOptions {
  signal: AbortSignal;
  jetstream?: string;
  warn(text: string): void;
  /** Called after each read of every member. */
  onReport?(report: SyncReport): void;
}

/**
 * Keeps the replica current, and calls `check` at the start and after every change. Resolves with
 * the first thing that `check` returns, or with nothing once the signal aborts.
 */
export async function follow<T>(
  bus: Bus,
  options: FollowOptions,
  check: () => T | undefined,
): Promise<T | undefined> {
  const finished = new AbortController();
  const signal = AbortSignal.any([options.signal, finished.signal]);
  return await new Promise<T | undefined>((resolve, reject) => {
    const look = (): void => {
      if (signal.aborted) return resolve(undefined);
      try {
        const result = check();
        if (result === undefined) return;
        resolve(result);
      } catch (error) {
        reject(error);
      }
      finished.abort();
    };
    options.signal.addEventListener("abort", look, { once: true });
    bus.replica.watch(signal, look);
    look();
    if (signal.aborted) return;
    keepSynced(bus, { ...options, signal }, look).catch((error) => signal.aborted || reject(error));
  }).finally(() => finished.abort());
}

async function keepSynced(bus: Bus, options: FollowOptions, onSync: () => void): Promise<void> {
  const { signal } = options;
  /** `undefined` stands for everyone. */
  const due = new Set<string | undefined>();
  let woken = Promise.withResolvers<void>();
  const onWake = (did?: string): void => {
    due.add(did);
    woken.resolve();
  };
  const members = bus.replica.index.space().readable.length;
  const poll = setInterval(onWake, Math.max(POLL_INTERVAL_MS, members * POLL_MS_PER_MEMBER));
  signal.addEventListener("abort", () => (clearInterval(poll), onWake()));
  bus.watch({ ...options, onWake });
  const reported = new Set<string>();
  while (true) {
    await woken.promise;
    signal.throwIfAborted();
    woken = Promise.withResolvers();
    const only = due.has(undefined) ? undefined : [...due] as string[];
    due.clear();
    const { failures } = await bus.sync({ signal, only });
    for (const { did, reason } of failures) {
      if (!reported.has(did)) options.warn(`Still trying to read ${did}: ${reason}`);
    }
    if (!only) {
      reported.clear();
      options.onReport?.({ failures });
    }
    for (const { did } of failures) reported.add(did);
    onSync();
    await new Promise((resolve) => setTimeout(resolve, MIN_SYNC_GAP_MS));
  }
}
