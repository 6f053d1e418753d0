// The loop: on every change it gathers the situation, calls `decide` and carries out the steps.
import { setImmediate } from "node:timers";
import type { Bus } from "../../core/bus.ts";
import { MAX_LEASE_MS } from "../../core/claims/lease.ts";
import type { DaemonStatus, Wait } from "../../core/control/types.ts";
import { messageOf } from "../../core/errors.ts";
import { formatRef } from "../../core/records/uri.ts";
import type { ClockVerdict } from "../clock.ts";
import { decide } from "../decide/decide.ts";
import type { Situation, Step } from "../decide/situation.ts";
import type { Shutdown } from "../signals.ts";
import { Chores } from "./chores.ts";
import type { Context, Services } from "./context.ts";
import { Errands } from "./errands.ts";
import { Health } from "./health.ts";
import { observePulls } from "./observer.ts";
import { Outbox } from "./outbox.ts";
import { Space } from "./space.ts";
import { Stalls } from "./stalls.ts";
import { Turns } from "./turns.ts";

/** Timers do not count time asleep, so no wait is longer than this. */
const MAX_SLEEP_MS = 30_000;
const RETRY_PASS_MS = 1000;
/** How long the last results and releases may take once the turns have ended. */
const FINAL_WRITES_MS = 5000;

export interface DispatchOptions extends Shutdown {
  judgeClock(signal: AbortSignal): Promise<ClockVerdict>;
  onReady?(): void;
}

export class Dispatcher {
  readonly context: Context;
  readonly spaces: Map<string, Space>;
  readonly turns: Turns;
  readonly errands: Errands;
  readonly outbox: Outbox;
  readonly health: Health;
  readonly startedAt: string = new Date().toISOString();
  state: DaemonStatus["state"] = "starting";
  waits: Wait[] = [];
  unapplied: DaemonStatus["unapplied"];
  private readonly chores: Chores;
  private readonly stalls: Stalls;
  private readonly closing = new AbortController();
  private readonly finished = Promise.withResolvers<void>();
  private readonly observers: Promise<void>[] = [];
  private woken = false;
  private timer: ReturnType<typeof setTimeout> | undefined;
  private stopAt = Infinity;
  private leaveAt = Infinity;
  private prunedAt = 0;
  private warned = new Set<string>();

  constructor(services: Services, buses: Bus[], private readonly options: DispatchOptions) {
    const context = { ...services, wake: this.wake, signal: this.closing.signal };
    this.context = context;
    this.spaces = new Map(buses.map((bus) => [bus.replica.space, new Space(bus, context)]));
    this.chores = new Chores(context.log, context.wake, context.signal);
    this.outbox = new Outbox(context, this.spaces, this.chores);
    this.stalls = new Stalls(context, this.spaces, this.outbox);
    this.health = new Health(context, options.judgeClock);
    this.turns = new Turns(context, this.outbox, this.health);
    this.errands = new Errands(context, this.chores, this.outbox);
  }

  /** Resolves once a shutdown is complete. */
  async run(): Promise<void> {
    const { drain, stop } = this.options;
    this.turns.recover();
    for (const signal of [drain, stop]) {
      signal.addEventListener("abort", this.wake, { signal: this.closing.signal });
    }
    for (const space of this.spaces.values()) this.start(space);
    this.wake();
    await this.finished.promise;
    await Promise.all([this.chores.close(), this.turns.cleaned(), ...this.observers]);
  }

  /** Takes up another space while running. */
  add(bus: Bus): void {
    const space = new Space(bus, this.context);
    this.spaces.set(bus.replica.space, space);
    this.start(space);
    this.wake();
  }

  private start(space: Space): void {
    space.reader.start();
    this.observers.push(
      observePulls(space, this.context)
        .catch((error) => this.context.log.warn(`Stopped observing pulls: ${messageOf(error)}`)),
    );
  }

  reopenProjects(): void {
    for (const space of this.spaces.values()) space.projects.reopen();
    this.wake();
  }

  readonly wake = (): void => {
    if (this.woken) return;
    this.woken = true;
    // Not a microtask: whoever woke the loop may be part-way through a batch of records.
    setImmediate(() => this.pass());
  };

  private pass(): void {
    this.woken = false;
    clearTimeout(this.timer);
    if (this.closing.signal.aborted) return;
    const now = Date.now();
    let wakeAt = now + RETRY_PASS_MS;
    try {
      wakeAt = this.dispatch(now);
    } catch (error) {
      this.context.log.warn(`Could not dispatch, and will try again: ${messageOf(error)}`);
    }
    if (this.state === "draining") wakeAt = Math.min(wakeAt, this.windDown(now));
    if (this.closing.signal.aborted) return;
    this.timer = setTimeout(this.wake, Math.max(1, Math.min(wakeAt - Date.now(), MAX_SLEEP_MS)));
  }

  /** Returns when to decide again. */
  private dispatch(now: number): number {
    this.followSignals(now);
    this.health.look(this.turns.recordEndings());
    const situation = this.situation(now);
    const { steps, waits, wakeAt } = decide(situation);
    for (const step of steps) this.carryOut(step);
    this.stalls.announce(waits, now);
    this.outbox.flush();
    for (const space of this.spaces.values()) {
      if (!space.unready) this.errands.publishProfiles(space);
    }
    this.report(waits);
    if (situation.spaces.every(({ unready }) => !unready)) this.onceReady(situation);
    return wakeAt;
  }

  private situation(now: number): Situation {
    const { settings, ledger } = this.context;
    const unwritten = this.outbox.unwritten();
    const spaces = [...this.spaces.values()].map((space) => {
      const state = space.state();
      const unchecked = state.unchecked.filter((artifact) =>
        !this.errands.covers(artifact) && !unwritten.has(formatRef(artifact))
      );
      return { ...state, unchecked };
    });
    return {
      now,
      settings,
      halted: this.state === "draining" ? "the daemon is shutting down" : this.health.halted,
      skewed: this.health.skewed,
      spaces,
      turns: [...this.turns.live.values()],
      checking: this.errands.checking.size,
      notes: ledger.notes.all,
      unwritten,
      pauses: this.turns.pauses,
      today: ledger.usage.today(),
    };
  }

  private carryOut(step: Step): void {
    if (step.kind === "confirm") return this.turns.live.get(step.turn)?.confirm();
    if (step.kind === "stop") return this.turns.live.get(step.turn)?.stop(step);
    const space = this.spaces.get(step.space)!;
    if (step.kind === "start") this.turns.start(step, space);
    else if (step.kind === "open") void space.projects.open(step.project);
    else this.errands.run(step, space);
  }

  /** Says each reason that needs the operator once, for as long as it lasts. */
  private report(waits: Wait[]): void {
    this.waits = waits;
    const reasons = new Set<string>();
    for (const { request, space, reason } of waits.filter(({ attention }) => attention)) {
      if (!this.warned.has(reason) && !reasons.has(reason)) {
        this.context.log.warn(`Not taking ${request}: ${reason}`, { space, request });
      }
      reasons.add(reason);
    }
    this.warned = reasons;
  }

  private onceReady({ now }: Situation): void {
    const { ledger, log } = this.context;
    if (this.state === "starting") {
      this.state = "running";
      log.info("The daemon is ready");
      this.options.onReady?.();
    }
    if (now < this.prunedAt + MAX_LEASE_MS) return;
    this.prunedAt = now;
    const spaces = [...this.spaces.values()];
    // A note on a request that is not open matters only while its claim could be live.
    ledger.notes.prune(now - MAX_LEASE_MS, (key) => spaces.some((s) => s.seen(key) !== undefined));
    ledger.usage.prune();
  }

  private followSignals(now: number): void {
    const { drain, stop } = this.options;
    if (this.state !== "draining" && (drain.aborted || stop.aborted)) {
      this.state = "draining";
      this.stopAt = now + this.context.settings.drainMs;
      const busy = this.turns.live.size + this.errands.checking.size;
      const advice = busy > 0 ? `: waiting for ${busy} running; a second signal stops them` : "";
      this.context.log.info(`Draining${advice}`);
    }
    if (stop.aborted || now >= this.stopAt) {
      this.turns.stopAll("the daemon shut down");
      this.errands.stopChecks();
    }
  }

  /** Ends the loop if nothing is left to wait for, and otherwise returns when to look again. */
  private windDown(now: number): number {
    if (this.turns.live.size + this.errands.checking.size > 0) {
      return now < this.stopAt ? this.stopAt : Infinity;
    }
    this.leaveAt = Math.min(this.leaveAt, now + FINAL_WRITES_MS);
    const unwritten = this.outbox.pending().length;
    if (now < this.leaveAt && (unwritten > 0 || !this.chores.idle("claim "))) return this.leaveAt;
    if (unwritten > 0) this.context.log.warn(`${unwritten} unwritten, kept for the next start`);
    this.closing.abort();
    this.finished.resolve();
    return Infinity;
  }
}
