// Everything the daemon chooses to do, as a pure function. The loop only carries it out.
//
// It remembers nothing: it compares what is with what should be, and names the next step. Say an
// unassigned plan request appears, and this daemon's agent ranks second for it:
//
//   0 s     no step, but `wakeAt` is the end of the stagger, in case the first agent takes it
//   later   `start`: the loop writes a claim, reads the rivals' repos, and prepares a sandbox
//   then    `confirm` if that claim wins, which starts the harness, or `stop` if a rival's does
//   40 s on `renew`, and again on every pass until the renewed claim shows in the replica
import { rankAgents } from "../../core/claims/rank.ts";
import { needsClaim } from "../../core/claims/turns.ts";
import { announceStalled, publishProfiles, reportStatus } from "./announcements.ts";
import { askForWork } from "./asks.ts";
import { noteOn } from "./attempts.ts";
import { nextDay, overBudget } from "./budget.ts";
import { type Candidate, candidatesIn, tried, wait } from "./candidates.ts";
import { publishChanges } from "./changes.ts";
import { startChecks } from "./checks.ts";
import { judgeTurn, keepClaims } from "./holding.ts";
import { watchPulls } from "./pulls.ts";
import { runSchedules } from "./schedules.ts";
import { Decision, type Situation, type StartStep, type Worker } from "./situation.ts";
import { restackHeads } from "./stacks.ts";

/**
 * In a backlog every stagger has long run out, and all daemons would reach for the oldest request.
 * Treating a request as this much younger per rank sends each to different ones, and starves none.
 */
const QUEUE_SPREAD_MS = 30_000;

interface Queued {
  candidate: Candidate;
  /** Best first, with how many agents rank ahead of each. */
  workers: { worker: Worker; rank: number }[];
  place: number;
}

export function decide(situation: Situation): Decision {
  const { settings, spaces, turns, checking } = situation;
  const decision = new Decision(situation.now);
  for (const space of spaces) {
    for (const turn of turns) {
      if (turn.space === space.uri) judgeTurn(situation, space, turn, decision);
    }
    keepClaims(situation, space, decision);
  }
  const free = settings.concurrency - turns.length - checking;
  const checks = startChecks(situation, free, decision);
  const candidates = spaces.flatMap((space) => candidatesIn(situation, space, decision));
  startTurns(situation, candidates, free - checks, decision);
  for (const space of spaces) reportStatus(situation, space, decision);
  for (const space of spaces.filter(({ unready }) => !unready)) {
    askForWork(situation, space, decision);
    restackHeads(situation, space, decision);
    runSchedules(situation, space, decision);
    announceStalled(situation, space, decision);
    publishProfiles(space, decision);
    publishChanges(situation, space, decision);
    watchPulls(space, decision);
  }
  return decision;
}

function startTurns(
  situation: Situation,
  candidates: Candidate[],
  free: number,
  decision: Decision,
): void {
  const { now, settings, turns, pauses, today } = situation;
  const started: StartStep[] = [];
  const uncounted = turns.filter(({ phase }) => phase === "claiming" || phase === "read");

  /** After a pause, one turn finds out whether the provider is back before others follow. */
  const rested = ({ profile }: Worker): boolean => {
    const pause = pauses.get(profile);
    return !pause || (decision.reached(pause.until) &&
      ![...turns, ...started].some(({ worker }) => worker.profile === profile));
  };
  const queue = candidates
    .map((candidate) => enqueue(candidate, free > 0))
    .sort((a, b) => a.place - b.place);

  for (const { candidate, workers } of queue) {
    const { space, request, freeSince } = candidate;
    const requesters = [...uncounted, ...started].map(({ request }) => request.author);
    const spent = overBudget(request.author, today, requesters, settings.limits);
    const choice = workers.find(({ worker }) => rested(worker));
    if (spent) {
      decision.reached(nextDay(now));
      wait(decision, candidate, spent, tried("budget", nextDay(now)), true);
    } else if (!choice) {
      const { profile } = workers[0].worker;
      const { until, reason } = pauses.get(profile)!;
      const paused = tried("paused", until, reason);
      wait(decision, candidate, `profile ${profile} is paused: ${reason}`, paused);
    } else if (started.length >= free) {
      wait(decision, candidate, "no slot is free", { cause: "busy" });
    } else if (!decision.reached(freeSince + choice.rank * settings.claims.staggerMs)) {
      wait(decision, candidate, "another agent ranks ahead for it", { cause: "starting" });
    } else {
      const claim = claimFor(situation, candidate, choice.worker);
      started.push({ kind: "start", space: space.uri, request, worker: choice.worker, claim });
    }
  }
  decision.steps.push(...started);
}

/** Ranking costs a hash for each agent, so a backlog is ranked only when something can start. */
function enqueue(candidate: Candidate, rank: boolean): Queued {
  const { request, capable } = candidate;
  const order = rank && !request.assignee ? rankAgents(request, capable) : undefined;
  const workers = candidate.workers
    .map((worker) => ({ worker, rank: order?.indexOf(worker.did) ?? 0 }))
    .sort((a, b) => a.rank - b.rank);
  const place = Date.parse(request.createdAt) + workers[0].rank * QUEUE_SPREAD_MS;
  return { candidate, workers, place };
}

function claimFor(
  { notes }: Situation,
  { space, request, capable }: Candidate,
  worker: Worker,
): StartStep["claim"] {
  if (!needsClaim(request)) return undefined;
  const last = request.claims
    .filter(({ author }) => author === worker.did)
    .reduce((most, claim) => Math.max(most, claim.generation), noteOn(request, notes).generation);
  const rivals = request.assignee
    ? []
    : capable.filter((did) => !space.workers.some((ours) => ours.did === did));
  return { generation: last + 1, rivals };
}
