import process from "node:process";

let controller: AbortController | undefined;

/** Aborts at the first SIGINT or SIGTERM, so that a command can wind down. A second one exits. */
export function interruptSignal(): AbortSignal {
  if (controller) return controller.signal;
  const own = controller = new AbortController();
  for (const name of ["SIGINT", "SIGTERM"]) {
    process.on(name, () => own.signal.aborted ? process.exit(1) : own.abort());
  }
  return own.signal;
}
