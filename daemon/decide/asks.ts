// The work that a daemon asks for by itself: automatic reviews, and turns under an allowance.
import { capableAgents, rankAgents, suits, type Wishes } from "../../core/claims/rank.ts";
import type { Ask } from "../../core/fold/views.ts";
import type { Ref } from "../../core/records/types.ts";
import { formatRef } from "../../core/records/uri.ts";
import type { Decision, Situation, SpaceState, Worker } from "./situation.ts";

export function askForWork(situation: Situation, space: SpaceState, decision: Decision): void {
  for (const artifact of space.unreviewed) {
    const worker = asker(situation, space, decision, artifact, { type: "review" });
    if (worker) decision.steps.push({ kind: "review", space: space.uri, worker, artifact });
  }
  for (const ask of space.due ?? []) askFor(situation, space, decision, ask);
  // Of several requests for one review the fold marks all but the earliest.
  for (const request of space.requests) {
    const worker = request.supersededBy && space.workers.find(({ did }) => did === request.author);
    if (worker) decision.steps.push({ kind: "retract", space: space.uri, worker, request });
  }
}

/** `since` is when it became due, if that is not when the daemon first saw it. */
export function askFor(
  situation: Situation,
  space: SpaceState,
  decision: Decision,
  ask: Ask,
  since?: number,
): void {
  const terms = { ...ask.terms, guarded: true as const };
  const worker = asker(situation, space, decision, ask.request, terms, since);
  if (worker) decision.steps.push({ kind: "ask", space: space.uri, worker, ask });
}

/** Each agent that could do the work waits its rank before asking for it, so normally one asks. */
function asker(
  { now, settings }: Situation,
  space: SpaceState,
  decision: Decision,
  subject: Ref,
  terms: Wishes & { type: string; assignee?: string },
  since: number = space.seenAt.get(formatRef(subject)) ?? now,
): Worker | undefined {
  const capable = capableAgents(space.agents, terms.type, terms)
    .filter((did) => did === (terms.assignee ?? did));
  const ours = space.workers.filter((worker) =>
    worker.types.includes(terms.type) && suits(worker, terms) && capable.includes(worker.did)
  );
  if (ours.length === 0) return undefined;
  const order = rankAgents(subject, capable);
  const [worker] = ours.toSorted((a, b) => order.indexOf(a.did) - order.indexOf(b.did));
  // A second request for a review has to be retracted. A second ask costs only its write.
  const { reviewStaggerMs, staggerMs } = settings.claims;
  const stagger = order.indexOf(worker.did) * (terms.guarded ? staggerMs : reviewStaggerMs);
  return decision.reached(since + stagger) ? worker : undefined;
}
