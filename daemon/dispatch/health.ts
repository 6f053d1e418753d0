import { statfsSync } from "node:fs";
import { messageOf } from "../../core/errors.ts";
import type { ClockVerdict } from "../clock.ts";
import { imageFor } from "../config/image.ts";
import type { Context } from "./context.ts";

type Needs = Pick<Context, "settings" | "ledger" | "runner" | "log" | "wake" | "signal">;

const RECHECK_MS = 5000;
const CLOCK_INTERVAL_MS = 3_600_000;
const CLOCK_RECHECK_MS = 60_000;
/** A clock that has moved this far against the monotonic one was set, or the machine slept. */
const CLOCK_STEP_MS = 1000;
const INSPECT_TIMEOUT_MS = 15_000;
const MIB = 1024 * 1024;
const MIN_FREE_BYTES = 16 * MIB;

type Part = "runner" | "disk" | "clock";

/** Faults of this machine, during which a daemon must claim nothing: it could not finish it. */
export class Health {
  readonly faults: Map<Part, string> = new Map();
  private readonly timers = new Map<Part, ReturnType<typeof setTimeout>>();
  /** The wall clock less the monotonic one, when the clock was last put to a PDS. */
  private epoch = -Infinity;
  private clockInDoubt = true;

  constructor(
    private readonly context: Needs,
    private readonly judgeClock: (signal: AbortSignal) => Promise<ClockVerdict>,
  ) {
    context.signal.addEventListener("abort", () => this.timers.forEach((t) => clearTimeout(t)));
  }

  /** Why no turn or check may start. */
  get halted(): string | undefined {
    return this.faults.get("runner") ?? this.faults.get("disk");
  }

  /** Why no claim may be made. */
  get skewed(): string | undefined {
    return this.faults.get("clock") ??
      (this.clockInDoubt ? "this machine's clock is being checked" : undefined);
  }

  /** The checks that are cheap enough to make before every decision. */
  look(ledgerFault?: string): void {
    const fault = this.diskFault() ?? ledgerFault;
    this.set("disk", fault);
    if (fault) this.later("disk", this.context.wake, RECHECK_MS);
    const epoch = Date.now() - performance.now();
    if (Math.abs(epoch - this.epoch) < CLOCK_STEP_MS) return;
    this.epoch = epoch;
    this.clockInDoubt = true;
    void this.checkClock();
  }

  /** For after a failed turn, to tell whether this machine was to blame. */
  async canRunTurns(): Promise<boolean> {
    return this.diskFault() === undefined && await this.checkRunner();
  }

  private diskFault(): string | undefined {
    const { directory } = this.context.ledger;
    const { blocks, bavail, bsize } = statfsSync(directory);
    // Some file systems report no size at all.
    if (blocks === 0 || bavail * bsize >= MIN_FREE_BYTES) return undefined;
    return `the disk of ${directory} has under ${MIN_FREE_BYTES / MIB} MiB left; free some space`;
  }

  /** Whether the runner works. If not, it is asked again until it does. */
  private async checkRunner(): Promise<boolean> {
    const { runner, settings } = this.context;
    const fault = await runner.inspect(imageFor(settings), AbortSignal.timeout(INSPECT_TIMEOUT_MS))
      .then(() => undefined, messageOf);
    this.set("runner", fault);
    if (fault) this.later("runner", () => this.checkRunner(), RECHECK_MS);
    return fault === undefined;
  }

  /** With no answer, the last verdict stands. */
  private async checkClock(): Promise<void> {
    const { epoch } = this;
    const { fault, unknown } = await Promise.try(this.judgeClock, this.context.signal)
      .catch((): ClockVerdict => ({ unknown: true }));
    if (epoch !== this.epoch) return;
    this.clockInDoubt = false;
    if (!unknown) this.set("clock", fault);
    const waitMs = unknown ? RECHECK_MS : fault ? CLOCK_RECHECK_MS : CLOCK_INTERVAL_MS;
    this.later("clock", () => this.checkClock(), waitMs);
    this.context.wake();
  }

  private later(part: Part, check: () => unknown, ms: number): void {
    clearTimeout(this.timers.get(part));
    if (!this.context.signal.aborted) this.timers.set(part, setTimeout(check, ms));
  }

  private set(part: Part, fault: string | undefined): void {
    const { log, wake } = this.context;
    if (fault === this.faults.get(part)) return;
    if (fault && !this.faults.has(part)) log.warn(`Nothing is claimed: ${fault}`);
    if (fault) this.faults.set(part, fault);
    else if (this.faults.delete(part)) log.info(`The ${part} is in order again`);
    wake();
  }
}
