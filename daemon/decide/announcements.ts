// What a daemon tells the rest of a space about itself.
import { STATUS_RENEW_MS } from "../../core/claims/status.ts";
import { formatRef } from "../../core/records/uri.ts";
import { nextDay } from "./budget.ts";
import type { Decision, Situation, SpaceState, Status } from "./situation.ts";

/** A shorter wait is part of any start, and not worth a write. */
const REPORT_AFTER_MS = 5000;
const MAX_REPORTED = 200;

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
    if (!worker) continue;
    const hindrance = decision.hindrances.get(request.uri);
    decision.steps.push({ kind: "stalled", space: space.uri, worker, request, topic, hindrance });
  }
}

/** Keeps each profile's `agentStatus` true. While nothing waits, nothing is written. */
export function reportStatus(
  { now, leaving }: Situation,
  space: SpaceState,
  decision: Decision,
): void {
  const lasting = space.requests.filter((request) =>
    decision.hindrances.has(request.uri) &&
    decision.reached((space.seenAt.get(formatRef(request)) ?? now) + REPORT_AFTER_MS)
  );
  const unchecked = [...space.unchecked, ...space.heldChecks?.map((it) => it.artifact) ?? []]
    .filter(({ request, createdAt }) =>
      decision.hindrances.has(request.uri) &&
      decision.waited(Date.parse(createdAt) + REPORT_AFTER_MS, REPORT_AFTER_MS)
    );
  for (const worker of space.workers) {
    const requests = lasting.filter(({ assignee, type }) =>
      (assignee ?? worker.did) === worker.did && worker.types.includes(type)
    );
    const checks = unchecked.filter(({ author }) => author === worker.did);
    const waits = [...checks.map(({ request }) => request), ...requests]
      .map(({ uri }) => ({ request: uri, ...decision.hindrances.get(uri)! }));
    const status: Status = leaving
      ? { waits: [], stopped: true }
      : { waits: waits.slice(0, MAX_REPORTED), more: waits.length > MAX_REPORTED || undefined };
    const last = space.reported?.get(worker.profile);
    const same = JSON.stringify(status) === JSON.stringify(last?.status ?? { waits: [] });
    if (
      same &&
      (status.waits.length === 0 || !decision.waited(last!.at + STATUS_RENEW_MS, STATUS_RENEW_MS))
    ) continue;
    decision.steps.push({ kind: "report", space: space.uri, worker, status });
  }
}
