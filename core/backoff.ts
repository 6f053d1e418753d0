/** The wait before another try: `firstMs`, doubled for each earlier failure, up to `longestMs`. */
export function backoff(firstMs: number, earlierFailures: number, longestMs: number): number {
  return Math.min(firstMs * 2 ** earlierFailures, Math.max(firstMs, longestMs));
}
