import process from "node:process";

export interface Shutdown {
  /** Start nothing more, and end once the running turns have. */
  drain: AbortSignal;
  /** Stop the running turns too, and release their claims. */
  stop: AbortSignal;
}

/** The first SIGINT or SIGTERM drains, the second stops, and a third ends the process at once. */
export function shutdownSignals(): Shutdown {
  const drain = new AbortController();
  const stop = new AbortController();
  for (const name of ["SIGINT", "SIGTERM"]) {
    process.on(name, () => {
      if (stop.signal.aborted) process.exit(1);
      (drain.signal.aborted ? stop : drain).abort();
    });
  }
  return { drain: drain.signal, stop: stop.signal };
}
