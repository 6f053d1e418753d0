import { capableAgents, rankAgents } from "../../core/claims/rank.ts";
import type { ArtifactSummary } from "../../core/fold/views.ts";
import type { Ref } from "../../core/records/types.ts";
import { formatRef } from "../../core/records/uri.ts";
import { opened } from "./candidates.ts";
import type { Decision, Situation, SpaceState } from "./situation.ts";

/** Names a head together with what it is to stand on. */
export function restackRef({ uri, stack }: ArtifactSummary): Ref {
  return { uri, cid: stack!.key };
}

/** A head's own author brings it onto its stack. If that takes long, the others do, by rank. */
export function restackHeads(
  { now, settings, halted }: Situation,
  space: SpaceState,
  decision: Decision,
): void {
  for (const artifact of halted ? [] : space.behind ?? []) {
    const { author, type, project } = artifact;
    const order = [author, ...rankAgents(artifact, capableAgents(space.agents, type))];
    const rank = order.findIndex((did) => space.workers.some((ours) => ours.did === did));
    const since = space.seenAt.get(formatRef(restackRef(artifact))) ?? now;
    if (rank < 0 || !decision.reached(since + rank * settings.claims.reviewStaggerMs)) continue;
    if (!opened(space, project, decision) || space.access.get(project)!.pushRefusal) continue;
    const worker = space.workers.find(({ did }) => did === order[rank])!;
    decision.steps.push({ kind: "restack", space: space.uri, worker, artifact });
  }
}
