// What a daemon tells the rest of a space about itself.
import { nextDay } from "./budget.ts";
import type { Decision, Situation, SpaceState } from "./situation.ts";

/** Brings each profile's `agent` record, as this space's readers see it, in line with the config. */
export function publishProfiles(space: SpaceState, decision: Decision): void {
  const sorted = (list: string[]): string => [...new Set(list)].sort().join();
  for (const worker of space.workers) {
    const current = space.agents.some((
      { author, profile, harness, artifactTypes, model, offers },
    ) =>
      author === worker.did && profile === worker.profile && harness === worker.harness &&
      sorted(artifactTypes) === sorted(worker.types) && model === worker.model &&
      JSON.stringify(offers) === JSON.stringify(worker.offers)
    );
    if (!current) decision.steps.push({ kind: "publish", space: space.uri, worker });
  }
}

/**
 * Nobody else takes an assigned request, so its author is told when it waits on the operator. The
 * topic makes that one message a day for each author in each thread, however long the backlog is.
 */
export function announceStalled({ now }: Situation, space: SpaceState, decision: Decision): void {
  const stalled = new Set(decision.waits.filter((w) => w.attention).map((w) => w.request));
  for (const request of space.requests.filter(({ uri }) => stalled.has(uri))) {
    const worker = space.workers.find(({ did }) => did === request.assignee);
    const topic = [request.target, request.author, String(nextDay(now))];
    if (worker) decision.steps.push({ kind: "stalled", space: space.uri, worker, request, topic });
  }
}
