// Which open requests this daemon could take now, before slots and budgets are counted.
//
// `consider` lists the obstacles in the order in which an operator would want to hear of them, and
// the first that applies is the reason that `radiald status` shows. A request that a rival has
// claimed, in a repository that this operator may not use, thus shows the claim and needs no action.
import { backoff } from "../../core/backoff.ts";
import { leaseEnd, winningClaim } from "../../core/claims/lease.ts";
import { capableAgents, describeChoice, rankAgents, suits } from "../../core/claims/rank.ts";
import type { Hindrance } from "../../core/claims/status.ts";
import { countedClaims, needsClaim } from "../../core/claims/turns.ts";
import type { RequestView } from "../../core/fold/views.ts";
import { formatRef } from "../../core/records/uri.ts";
import { clip, firstLine, withoutEscapes } from "../../core/text/terminal.ts";
import { exhausted, noteOn } from "./attempts.ts";
import type { Decision, Situation, SpaceState, Worker } from "./situation.ts";
import { unitLeaders, unitOf } from "./units.ts";

/** No refusal to open a repository is believed for longer. */
const MAX_REOPEN_WAIT_MS = 60_000;
const PARK_STAGGER_MS = 30_000;
const MAX_DETAIL_LENGTH = 200;

export interface Candidate {
  space: SpaceState;
  request: RequestView;
  /** This daemon's profiles that may take it. */
  workers: Worker[];
  /** Every agent that may claim it. */
  capable: string[];
  /** Since when it has been free to claim, by this daemon's clock. */
  freeSince: number;
}

/** Records why a request waits. The reason may name paths and limits, so it stays on this machine. */
export function wait(
  decision: Decision,
  { space, request }: Pick<Candidate, "space" | "request">,
  reason: string,
  hindrance: Hindrance | undefined,
  attention = false,
): void {
  if (hindrance) decision.hindrances.set(request.uri, hindrance);
  decision.waits.push({
    space: space.uri,
    request: request.uri,
    type: request.type,
    reason,
    attention,
  });
}

/** For a wait that ends at a set time. `said` is what a failed turn ended with. */
export function tried(cause: string, until: number | undefined, said?: string): Hindrance {
  const detail = said && clip(firstLine(withoutEscapes(said)), MAX_DETAIL_LENGTH);
  return { cause, until: until ? new Date(until).toISOString() : undefined, detail };
}

/** Whether a project's repository is open, asking for it if not. */
export function opened(space: SpaceState, project: string, decision: Decision): boolean {
  const access = space.access.get(project);
  if (
    !access || (access.retryAt !== undefined && decision.waited(access.retryAt, MAX_REOPEN_WAIT_MS))
  ) {
    decision.steps.push({ kind: "open", space: space.uri, project });
  }
  return access !== undefined && access.refusal === undefined;
}

export function candidatesIn(
  situation: Situation,
  space: SpaceState,
  decision: Decision,
): Candidate[] {
  const known = new Map<string, string[]>();
  const capableOf = (request: RequestView): string[] => {
    const key = `${request.type} ${request.guarded} ${describeChoice(request)}`;
    if (!known.has(key)) known.set(key, capableAgents(space.agents, request.type, request));
    return known.get(key)!;
  };
  const leaders = unitLeaders(situation, space, capableOf);
  const running = new Set(situation.turns.map((turn) => formatRef(turn.request)));
  return space.requests.flatMap((request) => {
    if (request.supersededBy || running.has(formatRef(request))) return [];
    if (request.state === "waiting") return [];
    const capable = capableOf(request);
    const leads = (leaders.get(unitOf(request)) ?? request.uri) === request.uri;
    return consider(situation, { space, request, capable, leads }, decision) ?? [];
  });
}

function consider(
  { now, settings, halted, skewed, notes, unwritten }: Situation,
  subject: { space: SpaceState; request: RequestView; capable: string[]; leads: boolean },
  decision: Decision,
): Candidate | undefined {
  const { space, request, capable, leads } = subject;
  const { assignee, type } = request;
  const waits = (reason: string, cause?: string, attention?: boolean): undefined =>
    void wait(decision, subject, reason, cause ? { cause } : undefined, attention);

  const ours = space.workers.filter(({ did }) => assignee === undefined || did === assignee);
  const workers = ours.filter((worker) => worker.types.includes(type) && suits(worker, request));
  if (workers.length === 0) {
    if (assignee ? ours.length === 0 : capable.length > 0 || space.unready) return undefined;
    const who = assignee ? `profile of ${assignee}` : "agent in this space";
    const choice = describeChoice(request);
    const remedy = choice ? ` with ${choice}; ask again` : "; add it to a profile's artifactTypes";
    return waits(`no ${who} takes "${type}" requests${remedy}`, undefined, true);
  }
  if (unwritten.has(formatRef(request))) {
    return waits("its result is waiting to be written", "machine");
  }
  if (space.unready) return waits(space.unready, "unread");

  const note = noteOn(request, notes);
  if (request.state === "parked" && !note.retried) return undefined;
  if (note.cancelled) {
    return waits(
      `it was cancelled here; \`radiald turn retry ${request.id}\` runs it again`,
      "cancelled",
    );
  }
  if (exhausted(note, settings)) {
    decision.steps.push({ kind: "park", space: space.uri, worker: workers[0], request, note });
    return undefined;
  }
  if (halted) return waits(halted, "machine");
  if (skewed && needsClaim(request)) return waits(skewed, "machine");
  const holder = needsClaim(request) &&
    winningClaim(request.claims, assignee ? [assignee] : capable, now);
  if (holder) {
    decision.reached(leaseEnd(holder));
    return waits(`${holder.author} holds the claim`);
  }
  const taken = countedClaims(request);
  if (taken.length >= (request.maxTurns ?? Infinity)) {
    // Whoever had the last turn knows best how it ended, so the others give it time to say so.
    const [worker] = workers;
    const last = taken.reduce((a, b) => leaseEnd(a) > leaseEnd(b) ? a : b);
    const place = last.author === worker.did
      ? 0
      : 1 + rankAgents(request, capable).indexOf(worker.did);
    if (request.state === "open" && decision.reached(leaseEnd(last) + place * PARK_STAGGER_MS)) {
      decision.steps.push({ kind: "park", space: space.uri, worker, request, note });
    }
    return waits("it has had all its turns; a person's reply to its question allows more");
  }
  const unread = space.unreadInputs?.get(formatRef(request));
  if (unread) {
    return waits(`it is based on a record by ${unread}, whose repo has yet to be read`, "unread");
  }
  if (!leads) return waits("another request on the same unit goes first", "unit");

  const usable = opened(space, request.project, decision);
  const access = space.access.get(request.project);
  const refusal = access?.refusal ?? (request.producesCode ? access?.pushRefusal : undefined);
  if (refusal) return waits(refusal, "repository", true);
  if (!usable) return waits("its repository is being opened", "starting");
  const rest = backoff(settings.retryMs, note.failures, Infinity);
  if (!decision.waited(note.notBefore ?? 0, rest)) {
    const failing = { ...tried("retrying", note.notBefore, note.cause), failures: note.failures };
    return void wait(decision, subject, `it will be retried: ${note.cause}`, failing);
  }

  const able = workers.filter(({ did }) => assignee || capable.includes(did));
  if (able.length === 0) return waits("this agent's profile is not published yet", "starting");
  const ends = request.claims.map(leaseEnd).filter((end) => end <= now);
  const freeSince = ends.reduce(
    (a, b) => Math.max(a, b),
    space.seenAt.get(formatRef(request)) ?? now,
  );
  return { space, request, workers: able, capable, freeSince };
}
