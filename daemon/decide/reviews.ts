import { capableAgents, rankAgents } from "../../core/claims/rank.ts";
import { formatRef } from "../../core/records/uri.ts";
import type { Decision, Situation, SpaceState } from "./situation.ts";

/**
 * Each reviewer waits its rank before asking for a review, so normally one asks. If several do,
 * the fold marks all but the earliest request, and their authors retract them.
 */
export function autoReview(
  { now, settings }: Situation,
  space: SpaceState,
  decision: Decision,
): void {
  const reviewers = capableAgents(space.agents, "review");
  const workers = space.workers.filter(({ did, types }) =>
    types.includes("review") && reviewers.includes(did)
  );
  for (const artifact of workers.length > 0 ? space.unreviewed : []) {
    const order = rankAgents(artifact, reviewers);
    const [worker] = workers.toSorted((a, b) => order.indexOf(a.did) - order.indexOf(b.did));
    const stagger = order.indexOf(worker.did) * settings.claims.reviewStaggerMs;
    if (decision.reached((space.seenAt.get(formatRef(artifact)) ?? now) + stagger)) {
      decision.steps.push({ kind: "review", space: space.uri, worker, artifact });
    }
  }
  for (const request of space.requests) {
    const worker = request.supersededBy && space.workers.find(({ did }) => did === request.author);
    if (worker) decision.steps.push({ kind: "retract", space: space.uri, worker, request });
  }
}
