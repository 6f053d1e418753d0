import { attachNow } from "../../core/actions/attach.ts";
import { claimRequest } from "../../core/actions/claim.ts";
import { isLive } from "../../core/claims/lease.ts";
import { countedClaims } from "../../core/claims/turns.ts";
import type { TurnState, TurnView } from "../../core/control/types.ts";
import { messageOf, RadialError } from "../../core/errors.ts";
import type { RequestView } from "../../core/fold/views.ts";
import type { Usage } from "../../core/records/types.ts";
import { formatRef, pin } from "../../core/records/uri.ts";
import { noteOn } from "../decide/attempts.ts";
import { microUsd, overBudget } from "../decide/budget.ts";
import type { LiveTurn, Phase, StartStep, Worker } from "../decide/situation.ts";
import { TurnLogFile } from "../ledger/turn-log.ts";
import type { Submission, TurnEvent, TurnOutcome } from "../turn/job.ts";
import { runTurn } from "../turn/run.ts";
import type { Context, Profile } from "./context.ts";
import type { Outbox } from "./outbox.ts";
import { TurnProgress } from "./progress.ts";
import type { Space } from "./space.ts";

export type TurnNeeds = Pick<
  Context,
  | "settings"
  | "profiles"
  | "ledger"
  | "environments"
  | "kept"
  | "standbys"
  | "runTurn"
  | "log"
  | "wake"
>;

const KIB = 1024;
const UPLOAD_TIMEOUT_MS = 180_000;
/** How long a submission waits to learn whether anyone has just written. */
const CATCH_UP_MS = 1000;
/** An assigned turn that is over by then spends no write on saying that it runs. */
const ANNOUNCE_AFTER_MS = 1000;
/** How long the retry of a counted request waits for a repo that may hold claims on it. */
const COUNT_PATIENCE_MS = 30_000;
/** As a share of the lease. */
const CLAIM_RETRY = 1 / 30;

export interface Stop {
  state: TurnState;
  cause: string;
  /** The agent's own PDS refused the claim, so any other claim would fare the same. */
  unclaimed?: boolean;
}

/** One turn from its claim to its outcome. What the outcome means is for `LiveTurns` to settle. */
export class DispatchedTurn implements LiveTurn {
  readonly id: number;
  readonly space: string;
  readonly request: RequestView;
  readonly worker: Worker;
  readonly profile: Profile;
  readonly view: TurnView;
  readonly log: TurnLogFile;
  readonly progress: TurnProgress;
  phase: Phase = "claiming";
  generation: number | undefined;
  claimAfter: number | undefined;
  suspendedAt: number | undefined;
  stopped: Stop | undefined;
  /** Whether it was ever told to go ahead. */
  begun = false;
  /** Set once the harness is running. */
  startupMs: number | undefined;
  private charged = { tokens: 0, costMicroUsd: 0 };
  private readonly abort = new AbortController();
  private readonly confirmed = Promise.withResolvers<boolean>();
  private suspension: PromiseWithResolvers<void> | undefined;
  private claiming: Promise<void> | undefined;

  constructor(
    private readonly step: StartStep,
    readonly served: Space,
    private readonly context: TurnNeeds,
    private readonly outbox: Pick<Outbox, "post">,
  ) {
    const { ledger, profiles, settings } = context;
    const { request, worker } = step;
    this.space = step.space;
    this.request = request;
    this.worker = worker;
    this.generation = step.claim?.generation;
    this.profile = profiles.get(worker.profile)!;
    const closed = served.view.private;
    this.progress = new TurnProgress({
      profile: worker.profile,
      model: request.model ?? this.profile.model,
      sharesLog: closed && settings.shareLogs || undefined,
    }, closed);
    const note = noteOn(request, ledger.notes.all);
    // The generation is recorded before it is written, so that a restart knows the claim as its own.
    ledger.notes.set(request, { ...note, generation: this.generation ?? note.generation });
    this.view = ledger.turns.add({
      space: this.space,
      request: pin(request),
      type: request.type,
      title: request.targetTitle,
      requester: request.author,
      profile: worker.profile,
      attempt: note.failures + 1,
      state: "claiming",
      startedAt: new Date().toISOString(),
    });
    this.id = this.view.id;
    this.log = new TurnLogFile(ledger.turns.logPath(this.id), settings.logs.turnKb * KIB);
    if (step.claim) return;
    this.claimAfter = Date.now() + ANNOUNCE_AFTER_MS;
    this.confirm();
  }

  /** `onWorking` is called each time the model shows that it answers. */
  async run(onWorking: () => void): Promise<TurnOutcome> {
    const { environments, kept, settings, ledger } = this.context;
    const { request, served, profile } = this;
    const { timeoutMs, silenceMs, tokens, usd } = settings.limits.turn;
    const waited = Date.now() - (served.seen(formatRef(request)) ?? Date.now());
    this.log.add({
      kind: "notice",
      text: `The turn began ${waited} ms after the request was seen.`,
    });
    const day = {
      charge: (usage: Usage, model?: string) => this.charge(usage, model),
      refusal: () => overBudget(request.author, ledger.usage.today(), undefined, settings.limits),
    };
    this.claiming = this.step.claim && this.claim(this.step.claim).catch((error) => {
      const cause = `the claim could not be written: ${messageOf(error)}`;
      this.stop({ state: "lost", cause, unclaimed: true });
    }).finally(this.context.wake);
    const outcome = await (this.context.runTurn ?? runTurn)({
      kept: kept && { store: kept, turn: this.id, profile: profile.name },
      // A turn that lost its claim before its harness started was no attempt.
      earlier: ledger.turns.list({ request: request.uri }).filter((turn) => "startupMs" in turn),
      files: {
        fetch: ({ author, blob }, signal) => served.bus.getBlob(author, blob.ref.$link, signal),
        attach: async (files, body) =>
          (await attachNow(served.acting(profile.actor, UPLOAD_TIMEOUT_MS), files, body)).body,
      },
      index: served.index,
      request,
      actor: profile.actor,
      harness: profile.program,
      repository: served.projects.repository(request.project),
      environments,
      standbys: this.context.standbys,
      limits: { timeoutMs, silenceMs, budget: { tokens, costMicroUsd: microUsd(usd), day } },
      confirmed: this.confirmed.promise,
      holds: () => this.phase === "running",
      suspension: () => this.suspension?.promise,
      log: (event) => this.logEvent(event, onWorking),
      watch: (signal, onChange) => served.bus.replica.watch(signal, onChange),
      catchUp: () => served.reader.refresh(this.people(), CATCH_UP_MS),
      acknowledge: (received) => {
        const record = { kind: "receipt" as const, input: { request: pin(request), received } };
        this.outbox.post(served, { actor: profile.actor, record, subject: request });
      },
      submit: (submission) => Promise.resolve().then(() => this.submit(submission)),
    }, this.abort.signal);
    // A claim that is still on its way must land before the loop can see that it needs releasing.
    await this.claiming;
    return outcome;
  }

  confirm(): void {
    const { ledger } = this.context;
    this.phase = "running";
    this.begun = true;
    if (this.suspension) {
      this.log.add({ kind: "notice", text: "The claim is held again, so the turn goes on." });
      return this.endSuspension();
    }
    this.confirmed.resolve(true);
    ledger.transaction(() => {
      ledger.turns.update(this.id, { state: "running" });
      ledger.usage.add(this.view, { turns: 1 });
    });
  }

  suspend(): void {
    this.phase = "suspended";
    this.suspendedAt = this.claimAfter = Date.now();
    this.suspension = Promise.withResolvers();
    this.log.add({
      kind: "notice",
      text: "The claim ran out. The turn waits while it is regained.",
    });
    this.context.wake();
  }

  /** A failure only delays the next try. `decide` says when to give up. */
  claimAgain(claim: NonNullable<StartStep["claim"]>): void {
    const { ledger: { notes }, settings, wake } = this.context;
    const { request, suspension } = this;
    notes.set(request, { ...noteOn(request, notes.all), generation: claim.generation });
    this.generation = claim.generation;
    this.claimAfter = undefined;
    if (suspension) this.phase = "claiming";
    const written = this.claim(claim).catch(() => {
      if (this.phase === "claiming") this.phase = "suspended";
    }).finally(() => {
      this.claimAfter = Date.now() + settings.claims.leaseMs * CLAIM_RETRY;
      wake();
    });
    // An assignee's claim decides nothing, so a slow PDS must not hold up the end of its turn.
    if (suspension) this.claiming = written;
  }

  /** Puts what is new in `usage` on today's account at once, so that a crash loses none of it. */
  charge(usage: Usage, model?: string): void {
    this.progress.spent(usage, model);
    const { ledger, log } = this.context;
    const { inputTokens, outputTokens, costMicroUsd = 0 } = usage;
    const total = { tokens: inputTokens + outputTokens, costMicroUsd };
    try {
      ledger.transaction(() => {
        ledger.turns.update(this.id, { usage });
        ledger.usage.add(this.view, {
          tokens: total.tokens - this.charged.tokens,
          costMicroUsd: total.costMicroUsd - this.charged.costMicroUsd,
        });
      });
      this.charged = total;
    } catch (error) {
      // The next charge carries this one too.
      log.warn(`Could not record what turn ${this.id} spent: ${messageOf(error)}`);
    }
  }

  /** A turn that has submitted keeps its result, and only loses its sandbox. */
  stop(stop: Stop): void {
    this.stopped ??= stop;
    if (this.phase !== "submitted") this.phase = "stopping";
    this.confirmed.resolve(false);
    this.abort.abort();
    this.endSuspension();
  }

  private endSuspension(): void {
    this.suspension?.resolve();
    this.suspension = this.suspendedAt = undefined;
  }

  private async claim({ generation, rivals }: NonNullable<StartStep["claim"]>): Promise<void> {
    const { leaseMs, confirmMs } = this.context.settings.claims;
    const began = performance.now();
    const timed = (step: string): void => {
      if (generation !== this.step.claim?.generation) return;
      this.log.add({ kind: "timing", step, ms: Math.round(performance.now() - began) });
    };
    const acting = this.served.acting(this.profile.actor);
    const counted = this.request.maxTurns !== undefined;
    await claimRequest(acting, {
      request: this.request,
      generation,
      leaseMs,
      noTurn: counted && this.begun || undefined,
      progress: this.progress.now(),
    });
    timed("claim written");
    const { reader, index } = this.served;
    const written = Date.now();
    await reader.refresh(rivals, confirmMs);
    const retry = counted && !this.begun &&
      countedClaims(index.request(this.request.uri) ?? this.request).some((it) =>
        !isLive(it, written)
      );
    const patient = (): boolean => !this.stopped && performance.now() < began + COUNT_PATIENCE_MS;
    if (retry) await reader.insist(rivals, written, patient);
    timed("rivals read");
    if (this.phase === "claiming") this.phase = "read";
  }

  private people(): string[] {
    const { members } = this.served.view;
    return members.filter(({ kind }) => kind === "human").map(({ did }) => did);
  }

  private logEvent(event: TurnEvent, onWorking: () => void): void {
    this.log.add(event);
    this.progress.see(event);
    if (event.kind === "tool" && this.startupMs !== undefined) onWorking();
    if (event.kind !== "timing" || event.step !== "harness") return;
    this.startupMs = Math.round(event.ms);
    this.context.ledger.turns.update(this.id, { startupMs: this.startupMs });
    this.served.projects.warm(this.request.project);
  }

  private submit(record: Submission): void {
    if (this.phase !== "running") throw new RadialError("this turn no longer holds its request");
    const { profile: { actor }, request: subject, id: turn } = this;
    this.outbox.post(this.served, { actor, record, subject, turn });
    this.phase = "submitted";
  }
}
