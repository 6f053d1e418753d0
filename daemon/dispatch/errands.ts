// The steps of a decision that are one write, or one check run.
import { releaseClaim, renewClaim } from "../../core/actions/claim.ts";
import { createRequest, retractRequest } from "../../core/actions/request.ts";
import { write } from "../../core/actions/write.ts";
import type { Actor } from "../../core/bus.ts";
import { leaseEnd } from "../../core/claims/lease.ts";
import type { ArtifactSummary } from "../../core/fold/views.ts";
import { formatRef, pin } from "../../core/records/uri.ts";
import { agentRecord } from "../config/agent.ts";
import { imageFor } from "../config/image.ts";
import type { Step } from "../decide/situation.ts";
import { runChecks } from "../turn/checks.ts";
import type { Chore, Chores } from "./chores.ts";
import type { Context } from "./context.ts";
import { gaveUpText } from "./messages.ts";
import type { Outbox } from "./outbox.ts";
import type { Space } from "./space.ts";

const CLAIM_BACKOFF_MS = 4000;
const CLAIM_COOLDOWN_MS = 100;
const WRITE_BACKOFF_MS = 30_000;
const CHECK_BACKOFF_MS = 1_800_000;
/** If a record never has the effect it was written for, this bounds how often it is repeated. */
const REPEAT_AFTER_MS = 600_000;

type Errand = Exclude<Step, { kind: "start" | "confirm" | "stop" | "open" }>;

export class Errands {
  /** The artifacts whose checks are running. */
  readonly checking: Set<string> = new Set();
  private readonly checksStopped = new AbortController();

  constructor(
    private readonly context: Context,
    private readonly chores: Chores,
    private readonly outbox: Outbox,
  ) {}

  run(step: Errand, space: Space): void {
    const { actor } = this.context.profiles.get(step.worker.profile)!;
    this.chores.run(this.choreFor(step, space, actor));
  }

  /** Whether an artifact's checks are running, or have only just run. */
  covers(artifact: ArtifactSummary): boolean {
    return this.chores.blocked(`check ${formatRef(artifact)}`);
  }

  stopChecks(): void {
    this.checksStopped.abort();
  }

  /** Brings each profile's `agent` record, as this space's readers see it, in line with the config. */
  publishProfiles(space: Space): void {
    for (const { profile: name, did, types } of space.workers) {
      const profile = this.context.profiles.get(name)!;
      const seen = space.view.agents.find((agent) =>
        agent.author === did && agent.profile === name
      );
      const sorted = (list: string[]): string => [...new Set(list)].sort().join();
      if (seen?.harness === profile.harness && sorted(seen.artifactTypes) === sorted(types)) {
        continue;
      }
      const shown = [...this.context.settings.spaces, space.uri];
      this.chores.run({
        key: `publish ${name} ${space.uri}`,
        what: `publish profile ${name} in ${space.name}`,
        maxBackoffMs: WRITE_BACKOFF_MS,
        cooldownMs: REPEAT_AFTER_MS,
        work: () => write(space.acting(profile.actor), agentRecord(name, profile, shown)),
      });
    }
  }

  private choreFor(step: Errand, space: Space, actor: Actor): Chore {
    const once = { maxBackoffMs: WRITE_BACKOFF_MS, cooldownMs: REPEAT_AFTER_MS };
    switch (step.kind) {
      case "renew":
      case "release": {
        const { leaseMs } = this.context.settings.claims;
        // A renewal that lands after the lease has ended would revive a lapsed claim.
        const left = Math.max(1, leaseEnd(step.claim) - Date.now());
        return {
          key: `claim ${step.claim.uri}`,
          what: `${step.kind} the claim on ${step.request.uri}`,
          maxBackoffMs: CLAIM_BACKOFF_MS,
          cooldownMs: CLAIM_COOLDOWN_MS,
          work: () =>
            step.kind === "renew"
              ? renewClaim(space.acting(actor, Math.ceil(left / 2)), { ...step, leaseMs })
              : releaseClaim(space.acting(actor), step),
        };
      }
      case "park": {
        const { request, note } = step;
        const input = { target: request.target, re: pin(request), body: gaveUpText(request, note) };
        const parcel = { kind: "question" as const, input };
        return {
          ...once,
          key: `park ${formatRef(request)} ${request.round}`,
          what: `park ${request.uri}`,
          work: () => this.outbox.post(space, { actor, parcel, subject: request }),
        };
      }
      case "retract":
        return {
          ...once,
          key: `retract ${step.request.uri}`,
          what: `retract the duplicate review request ${step.request.uri}`,
          work: () => retractRequest(space.acting(actor), { request: pin(step.request) }),
        };
      case "review":
        return {
          ...once,
          key: `review ${formatRef(step.artifact)}`,
          what: `request a review of ${step.artifact.uri}`,
          work: () => this.requestReview(space, actor, step.artifact),
        };
      case "check":
        return {
          key: `check ${formatRef(step.artifact)}`,
          what: `run the checks on ${step.artifact.uri}`,
          maxBackoffMs: CHECK_BACKOFF_MS,
          cooldownMs: REPEAT_AFTER_MS,
          work: () => this.check(space, actor, step.artifact),
        };
    }
  }

  /** The only request that a daemon ever authors. */
  private async requestReview(space: Space, actor: Actor, subject: ArtifactSummary): Promise<void> {
    const { settings, log } = this.context;
    const reviewers = space.view.agents.map(({ author }) => author);
    await space.reader.refresh([...new Set(reviewers)], settings.claims.confirmMs);
    if (space.index.artifact(subject.uri)?.reviewAsked !== false) return;
    const { uri } = await createRequest(space.acting(actor), {
      type: "review",
      subject: pin(subject),
    });
    log.info(`Requested a review of ${subject.uri}`, { request: uri });
  }

  private async check(space: Space, actor: Actor, artifact: ArtifactSummary): Promise<void> {
    const { runner, settings, log } = this.context;
    const { uri, commit } = artifact;
    const project = space.index.project(artifact.project);
    if (!project || !commit || space.index.artifact(uri)?.checks) return;
    this.checking.add(uri);
    try {
      const results = await runChecks({
        project,
        commit,
        repository: space.projects.repository(project.uri),
        runner,
        image: imageFor(settings, project.uri),
        timeoutMs: settings.checkTimeoutMs,
      }, this.checksStopped.signal);
      const passed = results.every(({ exitCode }) => exitCode === 0);
      log.info(`Checks ${passed ? "passed" : "failed"} on ${uri}`, { artifact: uri, passed });
      const input = { artifact: pin(artifact), commit, results };
      this.outbox.post(space, { actor, parcel: { kind: "checks", input }, subject: artifact });
    } catch (error) {
      if (!this.checksStopped.signal.aborted) throw error;
    } finally {
      this.checking.delete(uri);
    }
  }
}
