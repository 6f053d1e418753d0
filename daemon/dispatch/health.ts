import { messageOf } from "../../core/errors.ts";
import { imageFor } from "../config/image.ts";
import type { Context } from "./context.ts";

const RECHECK_MS = 5000;
const CLOCK_INTERVAL_MS = 3_600_000;
const CLOCK_RECHECK_MS = 60_000;
const INSPECT_TIMEOUT_MS = 15_000;

/** Faults of this machine, during which a daemon must claim nothing: it could not finish it. */
export class Health {
  readonly faults: Map<"runner" | "clock", string> = new Map();
  private readonly timers = new Map<"runner" | "clock", ReturnType<typeof setTimeout>>();

  /** `clockFault` says what is wrong with this machine's clock, if anything. */
  constructor(
    private readonly context: Context,
    private readonly clockFault: (signal: AbortSignal) => Promise<string | undefined>,
  ) {
    context.signal.addEventListener("abort", () => this.timers.forEach((t) => clearTimeout(t)));
  }

  /** Whether the runner works. If not, it is asked again until it does. */
  async checkRunner(): Promise<boolean> {
    const { runner, settings } = this.context;
    const fault = await runner.inspect(imageFor(settings), AbortSignal.timeout(INSPECT_TIMEOUT_MS))
      .then(() => undefined, messageOf);
    this.set("runner", fault);
    if (fault) this.later("runner", () => this.checkRunner(), RECHECK_MS);
    return fault === undefined;
  }

  async checkClock(): Promise<void> {
    const fault = await this.clockFault(this.context.signal);
    this.set("clock", fault);
    this.later("clock", () => this.checkClock(), fault ? CLOCK_RECHECK_MS : CLOCK_INTERVAL_MS);
  }

  private later(part: "runner" | "clock", check: () => unknown, ms: number): void {
    clearTimeout(this.timers.get(part));
    if (!this.context.signal.aborted) this.timers.set(part, setTimeout(check, ms));
  }

  private set(part: "runner" | "clock", fault: string | undefined): void {
    const { log, wake } = this.context;
    if (fault && !this.faults.has(part)) log.warn(`Nothing is claimed: ${fault}`);
    if (fault) this.faults.set(part, fault);
    else if (this.faults.delete(part)) log.info(`The ${part} is in order again`);
    wake();
  }
}
