import { statSync } from "node:fs";
import { INTERRUPTED } from "../../core/control/ledger.ts";
import type { TurnState } from "../../core/control/types.ts";
import { messageOf } from "../../core/errors.ts";
import type { ClaimView, RequestView } from "../../core/fold/views.ts";
import { derivedKey } from "../../core/records/id.ts";
import type { Progress, Ref } from "../../core/records/types.ts";
import { formatRef, sameRef } from "../../core/records/uri.ts";
import { afterFailure, noteOn, type Pause, pauseAfter } from "../decide/attempts.ts";
import type { StartStep } from "../decide/situation.ts";
import type { TurnOutcome } from "../turn/job.ts";
import type { Health } from "./health.ts";
import { cancelledText, pausedText } from "./messages.ts";
import type { Outbox } from "./outbox.ts";
import type { Space } from "./space.ts";
import { DispatchedTurn, type Stop, type TurnNeeds } from "./dispatched-turn.ts";

const KIB = 1024;
const MIN_CLAIM_RETRY_MS = 1000;

/** The turns under way, and what each one's ending does to the ledger and to its profile. */
export class LiveTurns {
  readonly live: Map<number, DispatchedTurn> = new Map();
  /** A restart clears these, since it is how an operator brings a new credential. */
  readonly pauses: Map<string, Pause & { since: number }> = new Map();
  /** How this run's turns have ended, for the metrics. */
  readonly endings: Map<TurnState, number> = new Map();
  /** Endings that the ledger could not take yet, as when its disk is full. Oldest first. */
  private readonly unrecorded: (() => void)[] = [];
  /** By counted request, the generation of the last claim on which a turn ended before it began. */
  private readonly unused = new Map<string, number | undefined>();
  private readonly unfinished = new Set<Promise<void>>();

  constructor(
    private readonly context: TurnNeeds,
    private readonly outbox: Pick<Outbox, "post" | "tell" | "account">,
    private readonly health: Pick<Health, "canRunTurns">,
  ) {}

  /** Closes the turns that a crash left open. One that ran counts, in case it caused the crash. */
  recover(): void {
    const { ledger, log } = this.context;
    for (const { id, state, request, endedAt } of ledger.turns.list({ live: true, limit: -1 })) {
      if (endedAt) continue;
      const { cause } = INTERRUPTED;
      const note = ledger.notes.all.get(formatRef(request));
      ledger.transaction(() => {
        ledger.turns.update(id, { endedAt: new Date().toISOString() });
        this.archive(id, statSync(ledger.turns.logPath(id), { throwIfNoEntry: false })?.size ?? 0);
        this.account(id);
        if (state === "submitted") return;
        ledger.turns.update(id, INTERRUPTED);
        if (note && state === "running") {
          ledger.notes.set(request, { ...note, cause, failures: note.failures + 1 });
        }
        log.warn(`Turn ${id} was interrupted: ${cause}`, { turn: id, request: request.uri });
      });
    }
  }

  start(step: StartStep, space: Space): void {
    const { ledger, log } = this.context;
    const turn = ledger.transaction(() =>
      new DispatchedTurn(step, space, this.context, this.outbox)
    );
    const { id, request: { uri, type }, worker: { profile } } = turn;
    this.live.set(id, turn);
    log.info(`Turn ${id}: ${profile} takes ${uri} (${type})`, { turn: id, request: uri, type });
    const running: Promise<void> = this.run(turn)
      .catch((error) => log.warn(`Turn ${id} could not be recorded: ${messageOf(error)}`))
      .finally(() => this.unfinished.delete(running));
    this.unfinished.add(running);
  }

  /** Returns why the ledger refused one, if it did. That and the rest wait for the next call. */
  recordEndings(): string | undefined {
    try {
      for (; this.unrecorded.length > 0; this.unrecorded.shift()) {
        this.context.ledger.transaction(this.unrecorded[0]);
      }
    } catch (error) {
      return `the ledger cannot be written: ${messageOf(error)}; check its disk`;
    }
  }

  /** A pause that began in the future was dated by a wrong clock. One turn may now try again. */
  endMisdatedPauses(now: number): void {
    for (const pause of this.pauses.values()) {
      if (pause.since > now) pause.since = pause.until = now;
    }
  }

  progressOn(request: Ref): Progress | undefined {
    return [...this.live.values()].findLast((turn) => sameRef(turn.request, request))?.progress
      .now();
  }

  /** False where a restart has left that unknown. */
  startedNothingOn(request: RequestView, { generation }: ClaimView): boolean {
    if (request.maxTurns === undefined) return false;
    const turn = [...this.live.values()]
      .find((turn) => sameRef(turn.request, request) && turn.generation === generation);
    return turn ? !turn.begun : this.unused.get(formatRef(request)) === generation;
  }

  stopAll(cause: string): void {
    for (const turn of this.live.values()) turn.stop({ state: "stopped", cause });
  }

  /** Stops a turn, and keeps this daemon off its request until it is retried or answered. */
  cancel(turn: DispatchedTurn): void {
    const { notes } = this.context.ledger;
    const { request } = turn;
    notes.set(request, { ...noteOn(request, notes.all), cancelled: true, retried: false });
    turn.stop({ state: "cancelled", cause: "the operator cancelled it" });
    // Nobody else will take an assigned request, so its author would wait without knowing why.
    if (request.assignee) this.tell(turn, "cancelled", cancelledText(request));
  }

  /** Resolves once every sandbox is gone. */
  async cleaned(): Promise<void> {
    await Promise.all(this.unfinished);
  }

  private async run(turn: DispatchedTurn): Promise<void> {
    let outcome: TurnOutcome | undefined;
    try {
      outcome = await turn.run(() => this.resume(turn));
      if (outcome.kind === "failed" && outcome.failure?.kind === "day") {
        turn.stop({ state: "stopped", cause: outcome.cause });
      }
      // A full disk or a lost engine says nothing about the request, so it costs no attempt.
      if (outcome.kind === "failed" && !outcome.failure && !await this.health.canRunTurns()) {
        turn.stop({ state: "stopped", cause: outcome.cause });
      }
      this.settle(turn, outcome);
    } finally {
      this.live.delete(turn.id);
      const { request, begun, generation } = turn;
      if (request.maxTurns && !begun) this.unused.set(formatRef(request), generation);
      this.context.wake();
      await outcome?.cleaned;
    }
  }

  private resume({ worker: { profile } }: DispatchedTurn): void {
    const pause = this.pauses.get(profile);
    if (!pause || Date.now() < pause.until) return;
    this.pauses.delete(profile);
    this.context.log.info(`Profile ${profile} works again`, { profile });
    this.context.wake();
  }

  private settle(turn: DispatchedTurn, outcome: TurnOutcome): void {
    const { ledger, log } = this.context;
    const { id, request } = turn;
    const { model, usage } = outcome;
    const refused = outcome.refused?.length ? outcome.refused : undefined;
    if (usage) turn.charge(usage);
    const ending = outcome.kind === "submitted" ? undefined : turn.stopped ?? {
      state: "failed" as const,
      cause: outcome.kind === "failed" ? outcome.cause : "it was stopped",
    };
    const { state, cause } = ending ?? {};
    const summary = ending ? `${state}: ${cause}` : "submitted";
    turn.log.close(`The turn ended: ${summary}`);
    const counted = state ?? "submitted";
    this.endings.set(counted, (this.endings.get(counted) ?? 0) + 1);
    log[state === "failed" ? "warn" : "info"](`Turn ${id} ${summary}`, {
      turn: id,
      request: request.uri,
      state: counted,
      startupMs: turn.startupMs,
    });
    const endedAt = new Date().toISOString();
    this.unrecorded.push(() => {
      ledger.turns.update(id, { state, cause, model, usage, refused, endedAt });
      this.archive(id, turn.log.bytes);
      this.account(id, request.target);
      this.applyConsequences(turn, outcome, ending);
    });
    this.recordEndings();
  }

  /** The consequences for the request's next attempt, and for the profile. */
  private applyConsequences(
    turn: DispatchedTurn,
    outcome: TurnOutcome,
    ending: Stop | undefined,
  ): void {
    const { ledger: { notes }, settings } = this.context;
    const { request, worker } = turn;
    const now = Date.now();
    const note = noteOn(request, notes.all);
    if (!ending) {
      if (note.retried) notes.set(request, { ...note, retried: false });
      this.resume(turn);
    } else if (ending.unclaimed) {
      const until = now + Math.max(settings.retryMs, MIN_CLAIM_RETRY_MS);
      this.pause(turn, { until, reason: ending.cause, strikes: 0 });
    } else if (ending.state === "failed" && outcome.kind === "failed") {
      notes.set(request, afterFailure(note, outcome, settings, now));
      const pause = pauseAfter(this.pauses.get(worker.profile), outcome.failure, settings, now);
      if (!pause) return;
      this.pause(turn, pause);
      this.tell(turn, "paused", pausedText(request, pause));
    }
  }

  private pause({ worker: { profile } }: DispatchedTurn, pause: Pause): void {
    if ((this.pauses.get(profile)?.until ?? 0) >= pause.until) return;
    this.pauses.set(profile, { ...pause, since: Date.now() });
    const until = new Date(pause.until).toISOString();
    this.context.log.warn(`Profile ${profile} is paused until ${until}: ${pause.reason}`, {
      profile,
      until,
    });
  }

  /** Posts one message on a topic in each round of a request, however often it comes up. */
  private tell({ served, request, profile }: DispatchedTurn, topic: string, body: string): void {
    const key = derivedKey(topic, request.uri, request.cid, String(request.round));
    this.outbox.tell(served, profile.actor, request, key, body);
  }

  private account(id: number, target?: string): void {
    const turn = this.context.ledger.turns.get(id);
    const actor = turn && this.context.profiles.get(turn.profile)?.actor;
    if (actor) this.outbox.account(turn, actor, target);
  }

  private archive(id: number, logBytes: number): void {
    const { ledger, settings } = this.context;
    ledger.turns.archive(id, logBytes, settings.logs.totalKb * KIB);
  }
}
