import { setTimeout as sleep } from "node:timers/promises";
import type { HarnessEvent, HarnessRun } from "../harness/harness.ts";
import type { HarnessFailure } from "../broker/model/budget.ts";
import type { SandboxProcess } from "../runner/runner.ts";
import { exitCause } from "./cause.ts";
import type { TurnEnding } from "./job.ts";
import type { TurnLog } from "./log.ts";
import type { SidecarHandler } from "./sidecar.ts";

/** After a submission, how long a harness has to exit and report its last usage. */
export const EXIT_GRACE_MS = 5000;

export interface Supervision {
  process: SandboxProcess;
  run: HarnessRun;
  sidecar: SidecarHandler;
  log: TurnLog;
  silenceMs: number;
  /** Aborts when the turn ends. */
  signal: AbortSignal;
  /** Called once `run` has read a line. */
  onLine(): void;
}

/** Logs a running harness until there is a reason to end its turn, and returns that reason. */
export async function supervise(
  { process, run, sidecar, log, silenceMs, signal, onLine }: Supervision,
): Promise<TurnEnding> {
  const failed = (cause: string, failure?: HarnessFailure): TurnEnding =>
    failure ? { kind: "failed", cause: failure.message, failure } : { kind: "failed", cause };

  let heard = performance.now();
  let complaint = "";
  let lastWords = "";
  const onEvent = (event: HarnessEvent): void => {
    if (event.kind === "text") lastWords = event.text.trim() || lastWords;
    log.add(event);
  };
  const onData = (): void => void (heard = performance.now());
  const output = [
    log.follow(process.stdout, (line) => {
      run.read(line).forEach(onEvent);
      onLine();
    }, onData),
    log.follow(process.stderr, (text) => {
      if (run.noise?.test(text)) return;
      complaint = text.trim() || complaint;
      log.add({ kind: "stderr", text });
    }, onData),
  ];

  async function exit(): Promise<TurnEnding> {
    const [code] = await Promise.all([process.exited, ...output]);
    await sidecar.settled();
    const { refusal } = sidecar;
    return failed(exitCause({ code, refusal, complaint, lastWords }), run.failure());
  }

  async function silence(): Promise<TurnEnding> {
    for (let left = silenceMs; left > 0; left = heard + silenceMs - performance.now()) {
      await sleep(left, undefined, { signal });
    }
    return failed(
      `the harness printed nothing for ${
        silenceMs / 1000
      } s, the silence limit (run.limits.turn.silenceMs), and was stopped`,
      run.failure(),
    );
  }

  async function submission(): Promise<TurnEnding> {
    await sidecar.accepted;
    await sleep(EXIT_GRACE_MS, undefined, { signal });
    return { kind: "submitted", submission: sidecar.submitted! };
  }

  const stopped = run.stopped.then((failure) => failed(failure.message, failure));
  return await Promise.race([exit(), silence(), submission(), stopped]);
}
