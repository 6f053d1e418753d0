import { messageOf } from "../../core/errors.ts";
import { safeLine } from "../../core/text/terminal.ts";

/** Long enough to install a harness. */
const STEP_TIMEOUT_MS = 5 * 60_000;

/** Runs a step, which returns what it saw, and says whether it held. */
export type Step = (
  claim: string,
  run: (signal: AbortSignal) => Promise<string | void>,
) => Promise<boolean>;

/** One line for each step, printed as it ends. */
export class Report {
  readonly #outcomes: boolean[] = [];

  add(held: boolean, service: string, claim: string, detail?: string | void): boolean {
    console.log(safeLine(`${held ? "held  " : "FAILED"} ${service}: ${claim}`));
    if (detail) console.log(`       ${safeLine(detail)}`);
    this.#outcomes.push(held);
    return held;
  }

  on(service: string): Step {
    return (claim, run) =>
      run(AbortSignal.timeout(STEP_TIMEOUT_MS)).then(
        (detail) => this.add(true, service, claim, detail),
        (error) => this.add(false, service, claim, messageOf(error)),
      );
  }

  /** The exit code. */
  finish(): number {
    const failed = this.#outcomes.filter((held) => !held).length;
    console.log(`${this.#outcomes.length - failed} held, ${failed} failed`);
    return failed > 0 ? 1 : 0;
  }
}
