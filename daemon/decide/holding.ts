// Whether each live turn may go on with its request, and the upkeep of this daemon's claims.
//
// Take a lease of 120 s, written at 0 s. From 40 s the claim is renewed. If the PDS is away and no
// renewal lands, the turn is suspended at 108 s: its model calls, pushes and submission wait, so it
// does nothing once a rival may claim at 120 s. A machine that wakes from sleep finds itself there
// too. For one more lease the daemon tries to claim afresh, and the turn goes on if that wins.
//
// If the turn submits and the PDS is away, renewals go on being tried for the result that is waiting.
import { isLive, leaseEnd, MAX_LEASE_MS, winningClaim } from "../../core/claims/lease.ts";
import { capableAgents } from "../../core/claims/rank.ts";
import { countedClaims, needsClaim } from "../../core/claims/turns.ts";
import type { ClaimView } from "../../core/fold/views.ts";
import { formatRef, sameRef } from "../../core/records/uri.ts";
import type { Decision, LiveTurn, Situation, SpaceState } from "./situation.ts";
import { aheadOnUnit } from "./units.ts";

/** A claim is renewed once this share of its lease is left. */
const RENEW_AT = 2 / 3;
/** A turn is suspended with this share left, so that it is still before a rival's clock says so. */
const SUSPEND_AT = 1 / 10;
/** Work that cannot be written keeps other operators off its request for only this long. */
const MAX_UNWRITTEN_HOLD_MS = MAX_LEASE_MS;

function isClaimOf(turn: LiveTurn, claim: ClaimView): boolean {
  return claim.author === turn.worker.did && claim.generation === turn.generation;
}

export function judgeTurn(
  { now, settings, skewed }: Situation,
  space: SpaceState,
  turn: LiveTurn,
  decision: Decision,
): void {
  if (turn.phase === "submitted" || turn.phase === "stopping") return;
  const stop = (state: "lost" | "stopped", cause: string): void =>
    void decision.steps.push({ kind: "stop", turn: turn.id, state, cause });

  const request = space.requests.find((request) => sameRef(request, turn.request));
  if (!request) return stop("stopped", "the request is no longer open");
  if (request.supersededBy) return stop("stopped", "an earlier request covers the same review");
  if (!space.workers.some(({ did }) => did === turn.worker.did)) {
    return stop("stopped", "the agent is no longer a member");
  }
  // A turn that has begun finishes on the inputs that it was given, and its result names them.
  const begun = turn.phase === "running" || turn.suspendedAt !== undefined;
  if (request.state === "waiting" && !begun) {
    return stop("stopped", "its input is no longer approved");
  }
  if (request.revises && !sameRef(request.revises, turn.request.revises)) {
    return stop("stopped", "a newer version has arrived, so the work starts again from that");
  }
  if (turn.phase === "claiming") return;

  const { assignee, type, claims, maxTurns = Infinity } = request;
  const capable = assignee ? [assignee] : capableAgents(space.agents, type, request);
  const winner = winningClaim(claims, capable, now);
  const ahead = aheadOnUnit(now, space, request, winner);
  if (ahead) return stop("lost", `request ${ahead.id} on the same unit goes first`);
  const claim = (): void => {
    if (skewed || turn.claimAfter === undefined) return;
    if (!decision.waited(turn.claimAfter, MAX_LEASE_MS)) return;
    // A write that failed is repeated under the same generation, in case it landed after all.
    const last = claims.filter(({ author }) => author === turn.worker.did)
      .reduce((most, { generation }) => Math.max(most, generation), 0);
    const generation = Math.max(last + 1, turn.generation ?? 0);
    const rivals = capable.filter((did) => !space.workers.some((ours) => ours.did === did));
    decision.steps.push({ kind: "claim", turn: turn.id, generation, rivals });
  };
  // An assignee needs no claim. It writes one so that others can see that it is working.
  if (!needsClaim(request)) return winner ? undefined : claim();

  const { leaseMs } = settings.claims;
  if (winner && !isClaimOf(turn, winner)) return stop("lost", `${winner.author} holds the claim`);
  if (winner && !decision.reached(leaseEnd(winner) - leaseMs * SUSPEND_AT)) {
    const others = begun ? [] : countedClaims(request).filter((claim) => claim !== winner);
    const live = others.filter((claim) => isLive(claim, now));
    if (others.length - live.length >= maxTurns) stop("lost", "it has had all its turns");
    // Those that have lost to this claim are about to say that they started nothing.
    else if (others.length >= maxTurns) live.forEach((claim) => decision.reached(leaseEnd(claim)));
    else if (turn.phase !== "running") decision.steps.push({ kind: "confirm", turn: turn.id });
  } else if (turn.phase === "running") decision.steps.push({ kind: "suspend", turn: turn.id });
  else if (turn.suspendedAt === undefined || decision.reached(turn.suspendedAt + leaseMs)) {
    stop("lost", "the claim could not be renewed");
  } else if (winner) decision.reached(leaseEnd(winner));
  else claim();
}

/** Renews the claims that a turn or unwritten work needs, and releases the others. */
export function keepClaims(situation: Situation, space: SpaceState, decision: Decision): void {
  const { now, settings, notes, turns, unwritten } = situation;
  for (const request of space.requests) {
    for (const claim of request.claims) {
      const worker = space.workers.find(({ did }) => did === claim.author);
      // A claim that the ledger never began was written from another data directory.
      const begun = claim.generation <= (notes.get(formatRef(request))?.generation ?? 0);
      if (!worker || !begun || !isLive(claim, now)) continue;

      const turn = turns.find((turn) => sameRef(turn.request, request) && isClaimOf(turn, claim));
      const since = unwritten.get(formatRef(request));
      const needed = (turn !== undefined && turn.phase !== "stopping") ||
        (since !== undefined && now < since + MAX_UNWRITTEN_HOLD_MS);
      const step = { space: space.uri, worker, request, claim };
      if (!needed) decision.steps.push({ kind: "release", ...step });
      else if (decision.reached(leaseEnd(claim) - settings.claims.leaseMs * RENEW_AT)) {
        decision.steps.push({ kind: "renew", ...step });
      }
    }
  }
}
