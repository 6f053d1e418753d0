// One turn at a time on a unit, since each version is made from the one before it.
//
// A daemon starts only a unit's leading request. Two daemons that have not yet read each other can
// still start different ones. The turn with the later claim then stops, and runs after the other.
import { isLive, winningClaim } from "../../core/claims/lease.ts";
import { capableAgents } from "../../core/claims/rank.ts";
import { byTime } from "../../core/fold/order.ts";
import type { ClaimView, RequestView } from "../../core/fold/views.ts";
import { formatRef } from "../../core/records/uri.ts";
import type { Situation, SpaceState } from "./situation.ts";

/** Reviews and answers add no version to a unit, so any number may run beside one another. */
export function unitOf({ type, uri, unit }: RequestView): string {
  return type === "review" || type === "answer" ? uri : unit;
}

/** The one request of each unit that may run: that under way, else the oldest an agent can take. */
export function unitLeaders(
  { now, turns, unwritten }: Situation,
  space: SpaceState,
  capableOf: (request: RequestView) => string[],
): Map<string, string> {
  const takeable = space.requests.filter((request) => {
    const capable = capableOf(request);
    return request.assignee ? capable.includes(request.assignee) : capable.length > 0;
  });
  const underWay = takeable.filter((request) =>
    unwritten.has(formatRef(request)) || request.claims.some((claim) => isLive(claim, now))
  );
  const due = takeable.filter(({ state }) => state !== "waiting");
  const leaders = new Map<string, string>();
  for (const request of [...turns.map((turn) => turn.request), ...underWay, ...due]) {
    if (!leaders.has(unitOf(request))) leaders.set(unitOf(request), request.uri);
  }
  return leaders;
}

/** Another request on the same unit whose turn has a claim from before `own`. */
export function aheadOnUnit(
  now: number,
  space: SpaceState,
  request: RequestView,
  own: ClaimView | undefined,
): RequestView | undefined {
  return space.requests.find((other) => {
    if (other.uri === request.uri || unitOf(other) !== unitOf(request)) return false;
    const capable = capableAgents(space.agents, other.type, other)
      .filter((did) => did === (other.assignee ?? did));
    const theirs = winningClaim(other.claims, capable, now);
    return theirs && (!own || byTime(theirs, own) < 0);
  });
}
