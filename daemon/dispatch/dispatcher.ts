// The loop: on every change it gathers the situation, calls `decide` and carries out the steps.
//
// A pass is synchronous and waits for nothing. Slow work goes to one of the parts below, which calls
// `wake` when it is over, so that the next pass sees the outcome.
//
//   Space      one space's replica, read again when it changes, and its projects' repositories
//   LiveTurns  the turns under way, and what their endings do to attempts and profiles
//   CheckRuns  the check runs under way
//   Outbox     results that are stored in the ledger and not yet written
//   Retrier    every write and observation, one at a time for each key, with back-off
//   Health     faults of this machine
import process from "node:process";
import { setImmediate } from "node:timers";
import type { Bus } from "../../core/bus.ts";
import { MAX_LEASE_MS } from "../../core/claims/lease.ts";
import type {
  DaemonStatus,
  ProfileStatus,
  TurnState,
  TurnView,
  Wait,
} from "../../core/control/types.ts";
import { messageOf, RadialError } from "../../core/errors.ts";
import { formatRef, sameRef } from "../../core/records/uri.ts";
import { VERSION } from "../../core/version.ts";
import type { ClockVerdict } from "../clock.ts";
import { microUsd, overBudget } from "../decide/budget.ts";
import { decide } from "../decide/decide.ts";
import type { Situation, Step } from "../decide/situation.ts";
import type { Shutdown } from "../signals.ts";
import { CheckRuns } from "./check-runs.ts";
import type { Context, Services } from "./context.ts";
import { Health } from "./health.ts";
import { LiveTurns } from "./live-turns.ts";
import { Outbox } from "./outbox.ts";
import { observeKey, observeTask } from "./pulls.ts";
import { Retrier } from "./retrier.ts";
import { Space } from "./space.ts";
import { checkKey, taskFor } from "./tasks.ts";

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
  private readonly context: Context;
  private readonly spaces: Map<string, Space>;
  private readonly turns: LiveTurns;
  private readonly checks: CheckRuns;
  private readonly outbox: Outbox;
  private readonly health: Health;
  private readonly retrier: Retrier;
  private readonly startedAt = new Date().toISOString();
  private state: DaemonStatus["state"] = "starting";
  private waits: Wait[] = [];
  private readonly closing = new AbortController();
  private readonly finished = Promise.withResolvers<void>();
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
    this.retrier = new Retrier(context);
    this.outbox = new Outbox(context, this.spaces, this.retrier);
    this.health = new Health(context, options.judgeClock);
    this.turns = new LiveTurns(context, this.outbox, this.health);
    this.checks = new CheckRuns(context, this.outbox);
  }

  /** Resolves once a shutdown is complete. */
  async run(): Promise<void> {
    const { drain, stop } = this.options;
    this.turns.recover();
    for (const signal of [drain, stop]) {
      signal.addEventListener("abort", this.wake, { signal: this.closing.signal });
    }
    for (const space of this.spaces.values()) space.reader.start();
    this.wake();
    await this.finished.promise;
    await Promise.all([this.retrier.close(), this.turns.cleaned()]);
  }

  /** Takes up another space while running. */
  add(bus: Bus): void {
    const space = new Space(bus, this.context);
    this.spaces.set(bus.replica.space, space);
    space.reader.start();
    this.wake();
  }

  reopenProjects(): void {
    for (const space of this.spaces.values()) space.projects.reopen();
    this.wake();
  }

  status(): DaemonStatus {
    const { context: { settings, ledger, profiles }, turns, state, startedAt } = this;
    const { day } = settings.limits;
    return {
      version: VERSION,
      pid: process.pid,
      startedAt,
      state,
      faults: [...this.health.faults.values()],
      concurrency: settings.concurrency,
      profiles: [...profiles.values()].map(({ name, actor, harness, model, program }) => {
        const pause = turns.pauses.get(name);
        const paused: ProfileStatus["paused"] = pause && pause.until > Date.now()
          ? { until: new Date(pause.until).toISOString(), reason: pause.reason }
          : undefined;
        return { name, did: actor.did, harness, model, credentials: program.credentials, paused };
      }),
      spaces: [...this.spaces.values()].map((space) => space.status()),
      turns: [...turns.live.keys()].flatMap((id) => ledger.turns.get(id) ?? []),
      checks: [...this.checks.running],
      waiting: this.waits,
      outbox: this.outbox.pending().length,
      today: ledger.usage.today().total,
      dailyLimit: { turns: day.turns, tokens: day.tokens, costMicroUsd: microUsd(day.usd) },
    };
  }

  /** How this run's turns have ended. */
  get endings(): ReadonlyMap<TurnState, number> {
    return this.turns.endings;
  }

  isLive(turn: number): boolean {
    return this.turns.live.has(turn);
  }

  /** Returns false if the turn has already submitted or ended. */
  cancel(id: number): boolean {
    const turn = this.turns.live.get(id);
    if (!turn || turn.phase === "submitted") return false;
    this.turns.cancel(turn);
    this.wake();
    return true;
  }

  /** Why a turn's request cannot be given fresh attempts, if it cannot. */
  retryRefusal(view: TurnView): string | undefined {
    const { spaces, turns, outbox, context: { ledger, settings } } = this;
    const request = spaces.get(view.space)?.index.request(view.request.uri);
    const live = [...turns.live.values()].some((turn) => sameRef(turn.request, request));
    if (live || outbox.unwritten().has(formatRef(view.request))) {
      return `the request of turn ${view.id} is under way; wait, or cancel it`;
    }
    if (!request || request.ended || !["open", "parked"].includes(request.state)) {
      const state = request?.ended ? "on an ended goal" : request?.state ?? "gone";
      return `the request of turn ${view.id} is ${state}; make a new request`;
    }
    return overBudget(request.author, ledger.usage.today(), [], settings.limits);
  }

  /** Gives a turn's request fresh attempts, even if it is parked. Throws the reason if it cannot. */
  retry(view: TurnView): void {
    const { spaces, turns, context } = this;
    const refusal = this.retryRefusal(view);
    if (refusal) throw new RadialError(refusal);
    const space = spaces.get(view.space)!;
    const request = space.index.request(view.request.uri)!;
    const { round, claims } = request;
    const generation = claims.reduce((most, claim) => Math.max(most, claim.generation), 0);
    const known = context.ledger.notes.all.get(formatRef(request))?.generation ?? generation;
    context.ledger.notes.set(request, { generation: known, round, failures: 0, retried: true });
    turns.pauses.delete(view.profile);
    space.invalidate();
    context.wake();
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
    this.turns.endMisdatedPauses(now);
    this.health.look(this.turns.recordEndings());
    const situation = this.situation(now);
    const { steps, waits, wakeAt } = decide(situation);
    for (const step of steps) this.carryOut(step);
    this.outbox.flush();
    this.report(waits);
    if (situation.spaces.every(({ unready }) => !unready)) this.onceReady(situation);
    return Math.min(wakeAt, ...[...this.spaces.values()].map(({ dueAt }) => dueAt));
  }

  private situation(now: number): Situation {
    const { settings, ledger } = this.context;
    const unwritten = this.outbox.unwritten();
    const spaces = [...this.spaces.values()].map((space) => {
      const state = space.state();
      const unchecked = state.unchecked.filter((artifact) =>
        !this.retrier.blocked(checkKey(artifact)) && !unwritten.has(formatRef(artifact))
      );
      const heldChecks = state.unchecked.flatMap((artifact) => {
        const key = checkKey(artifact);
        const failure = this.retrier.blocked(key) ? this.retrier.failure(key) : undefined;
        return failure || unwritten.has(formatRef(artifact)) ? [{ artifact, failure }] : [];
      });
      const unmerged = this.retrier.blocked(observeKey(space)) ? undefined : state.unmerged;
      return { ...state, unchecked, heldChecks, unmerged };
    });
    return {
      now,
      settings,
      halted: this.state === "draining" ? "the daemon is shutting down" : this.health.halted,
      skewed: this.health.skewed,
      leaving: this.state === "draining",
      spaces,
      turns: [...this.turns.live.values()],
      checking: this.checks.running.size,
      notes: ledger.notes.all,
      unwritten,
      pauses: this.turns.pauses,
      today: ledger.usage.today(),
    };
  }

  private carryOut(step: Step): void {
    if (step.kind === "confirm") return this.turns.live.get(step.turn)?.confirm();
    if (step.kind === "suspend") return this.turns.live.get(step.turn)?.suspend();
    if (step.kind === "claim") return this.turns.live.get(step.turn)?.claimAgain(step);
    if (step.kind === "stop") return this.turns.live.get(step.turn)?.stop(step);
    const space = this.spaces.get(step.space)!;
    if (step.kind === "start") return this.turns.start(step, space);
    if (step.kind === "open") return void space.projects.open(step.project);
    const { context, outbox, checks, retrier, turns } = this;
    if (step.kind === "observe") retrier.run(observeTask(context, space, step.pulls));
    else retrier.run(taskFor(step, space, { context, outbox, checks, turns }));
  }

  /** Says each reason that needs the operator once, for as long as it lasts. */
  private report(waits: Wait[]): void {
    this.waits = waits;
    const reasons = new Set<string>();
    for (const { request, space, type, reason } of waits.filter(({ attention }) => attention)) {
      if (!this.warned.has(reason) && !reasons.has(reason)) {
        const what = type === "checks" ? "checking the result of" : "taking";
        this.context.log.warn(`Not ${what} ${request}: ${reason}`, { space, request });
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
      const busy = this.turns.live.size + this.checks.running.size;
      const advice = busy > 0 ? `: waiting for ${busy} running; a second signal stops them` : "";
      this.context.log.info(`Draining${advice}`);
    }
    if (stop.aborted || now >= this.stopAt) {
      this.turns.stopAll("the daemon shut down");
      this.checks.stopAll();
    }
  }

  /** Ends the loop if nothing is left to wait for, and otherwise returns when to look again. */
  private windDown(now: number): number {
    if (this.turns.live.size + this.checks.running.size > 0) {
      return now < this.stopAt ? this.stopAt : Infinity;
    }
    this.leaveAt = Math.min(this.leaveAt, now + FINAL_WRITES_MS);
    const unwritten = this.outbox.pending().length;
    const writing = !this.retrier.idle("claim ") || !this.retrier.idle("report ");
    if (now < this.leaveAt && (unwritten > 0 || writing)) return this.leaveAt;
    if (unwritten > 0) this.context.log.warn(`${unwritten} unwritten, kept for the next start`);
    this.closing.abort();
    this.finished.resolve();
    return Infinity;
  }
}
