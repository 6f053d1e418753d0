// A clock can be set back, which leaves the times that were taken from it in the future. A wait
// that is measured with these ends then, and does not last until the clock has caught up.

/** Whether less than `ms` has passed since `time`. */
export function isRecent(time: number, ms: number): boolean {
  return Math.abs(Date.now() - time) < ms;
}

/** What is left of a wait that ends at `until`, and was at most `longestMs` when it began. */
export function timeLeft(until: number, longestMs: number): number {
  const left = until - Date.now();
  return left > 0 && left <= longestMs ? left : 0;
}
