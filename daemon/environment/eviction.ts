import { clearInterval, setInterval } from "node:timers";

export const MIB = 2 ** 20;
const LONGEST_SWEEP_INTERVAL_MS = 3_600_000;

export interface CacheLimits {
  totalMb: number;
  unusedMs: number;
}

/** What must go so that the most recently used entries fit. One that is `held` always stays. */
export function surplus<Entry extends { bytes: number; usedAt: number; held?: boolean }>(
  entries: Entry[],
  { totalMb, unusedMs }: CacheLimits,
): Entry[] {
  let room = totalMb * MIB;
  const rank = ({ held, usedAt }: Entry): number => held ? Number.MAX_SAFE_INTEGER : usedAt;
  return entries.toSorted((a, b) => rank(b) - rank(a)).filter(({ bytes, usedAt, held }) => {
    if (!held && (bytes > room || Date.now() - usedAt > unusedMs)) return true;
    room -= bytes;
    return false;
  });
}

/** Sweeps now and from time to time, until the returned function is called. */
export function keepSweeping(sweep: () => unknown, { unusedMs }: CacheLimits): () => void {
  sweep();
  const timer = setInterval(sweep, Math.min(unusedMs, LONGEST_SWEEP_INTERVAL_MS)).unref();
  return () => clearInterval(timer);
}
