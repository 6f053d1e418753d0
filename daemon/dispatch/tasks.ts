// How each step that is not part of a turn is carried out, and how often it may be repeated.
import { ask } from "../../core/actions/allowance.ts";
import { releaseClaim, renewClaim } from "../../core/actions/claim.ts";
import { createRequest, retractRequest } from "../../core/actions/request.ts";
import { write, writeOne } from "../../core/actions/write.ts";
import type { Actor } from "../../core/bus.ts";
import { leaseEnd } from "../../core/claims/lease.ts";
import type { ArtifactSummary } from "../../core/fold/views.ts";
import { derivedKey } from "../../core/records/id.ts";
import { formatRef, pin } from "../../core/records/uri.ts";
import { agentRecord } from "../config/agent.ts";
import { DAY_MS } from "../decide/budget.ts";
import type { Step, Worker } from "../decide/situation.ts";
import { changeTask } from "./changes.ts";
import type { CheckRuns } from "./check-runs.ts";
import type { Context } from "./context.ts";
import type { LiveTurns } from "./live-turns.ts";
import { gaveUpText, stalledText } from "./messages.ts";
import type { Outbox } from "./outbox.ts";
import type { Task } from "./retrier.ts";
import type { Space } from "./space.ts";
import { restackTask } from "./stacks.ts";

type Needs = Pick<Context, "signal" | "settings" | "profiles" | "log">;

const CLAIM_BACKOFF_MS = 4000;
const CLAIM_COOLDOWN_MS = 100;
const REPORT_COOLDOWN_MS = 2000;
/** A shutdown waits for the write, so it must not hang. */
const REPORT_TIMEOUT_MS = 5000;
const WRITE_BACKOFF_MS = 30_000;
const CHECK_BACKOFF_MS = 1_800_000;
/** If a record never has the effect it was written for, this bounds how often it is repeated. */
const REPEAT_AFTER_MS = 600_000;

export function checkKey(artifact: ArtifactSummary): string {
  return `check ${formatRef(artifact)} ${artifact.commit} ${artifact.checksAsked ?? ""}`;
}

export function taskFor(
  step: Exclude<Extract<Step, { worker: Worker }>, { kind: "start" }>,
  space: Space,
  { context, outbox, checks, turns }: {
    context: Needs;
    outbox: Outbox;
    checks: CheckRuns;
    turns: LiveTurns;
  },
): Task {
  const profile = context.profiles.get(step.worker.profile)!;
  const { name, actor } = profile;
  const once = { maxBackoffMs: WRITE_BACKOFF_MS, cooldownMs: REPEAT_AFTER_MS };
  switch (step.kind) {
    case "renew":
    case "release": {
      const { leaseMs } = context.settings.claims;
      // A renewal that lands after the lease has ended would revive a lapsed claim.
      const left = Math.max(1, leaseEnd(step.claim) - Date.now());
      const progress = turns.progressOn(step.request);
      const unused = step.kind === "release" && turns.startedNothingOn(step.request, step.claim);
      const claim = unused ? { ...step.claim, noTurn: true } : step.claim;
      return {
        key: `claim ${step.claim.uri}`,
        what: `${step.kind} the claim on ${step.request.uri}`,
        maxBackoffMs: CLAIM_BACKOFF_MS,
        cooldownMs: CLAIM_COOLDOWN_MS,
        work: () =>
          step.kind === "renew"
            ? renewClaim(space.acting(actor, Math.ceil(left / 2)), { ...step, leaseMs, progress })
            : releaseClaim(space.acting(actor), { ...step, claim }),
      };
    }
    case "park": {
      const { request, note } = step;
      const input = { target: request.target, re: pin(request), body: gaveUpText(request, note) };
      const record = { kind: "question" as const, input };
      return {
        ...once,
        key: `park ${formatRef(request)} ${request.round}`,
        what: `park ${request.uri}`,
        work: () => outbox.post(space, { actor, record, subject: request }),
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
        work: () => requestReview(context, space, actor, step.artifact),
      };
    case "ask":
      return {
        ...once,
        key: `ask ${formatRef(step.ask.request)}`,
        what: `ask for turn ${step.ask.slot} under ${step.ask.under.uri}`,
        work: () => ask(space.acting(actor), step.ask),
      };
    case "restack":
      return restackTask(context, space, actor, step.artifact);
    case "change":
      return changeTask(context, space, actor, step.artifact);
    case "check":
      return {
        key: checkKey(step.artifact),
        what: `run the checks on ${step.artifact.uri}`,
        maxBackoffMs: CHECK_BACKOFF_MS,
        cooldownMs: REPEAT_AFTER_MS,
        work: () => checks.run(space, actor, step.artifact),
      };
    case "publish": {
      const shown = [...context.settings.spaces, space.uri];
      return {
        ...once,
        key: `publish ${name} ${space.uri}`,
        what: `publish profile ${name} in ${space.name}`,
        work: () => write(space.acting(actor), agentRecord(name, profile, shown)),
      };
    }
    case "report": {
      const { status } = step;
      const key = { rkey: derivedKey(space.uri, name), mode: "put" } as const;
      return {
        key: `report ${name} ${space.uri}`,
        what: `tell ${space.name} what profile ${name} waits for`,
        maxBackoffMs: WRITE_BACKOFF_MS,
        cooldownMs: status.stopped ? undefined : REPORT_COOLDOWN_MS,
        async work(): Promise<void> {
          const writer = space.acting(actor, REPORT_TIMEOUT_MS);
          await writeOne(writer, "agentStatus", { ...status, profile: name }, key);
          space.reported.set(name, { status, at: Date.now() });
        },
      };
    }
    case "stalled": {
      const { request, topic, hindrance } = step;
      const text = stalledText(request, hindrance);
      return {
        ...once,
        cooldownMs: DAY_MS,
        key: `stalled ${actor.did} ${topic}`,
        what: `say that ${request.uri} waits`,
        work: () => outbox.tell(space, actor, request, derivedKey("stalled", ...topic), text),
      };
    }
  }
}

async function requestReview(
  { settings, log }: Needs,
  space: Space,
  actor: Actor,
  subject: ArtifactSummary,
): Promise<void> {
  const reviewers = space.view.agents.map(({ author }) => author);
  await space.reader.refresh([...new Set(reviewers)], settings.claims.confirmMs);
  if (space.index.artifact(subject.uri)?.reviewAsked !== false) return;
  const { uri } = await createRequest(space.acting(actor), {
    type: "review",
    subject: pin(subject),
  });
  log.info(`Requested a review of ${subject.uri}`, { request: uri });
}
