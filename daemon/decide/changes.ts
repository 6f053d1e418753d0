import { capableAgents, rankAgents } from "../../core/claims/rank.ts";
import { mayGetDiff } from "../../core/fold/standing.ts";
import { opened } from "./candidates.ts";
import type { Decision, Situation, SpaceState } from "./situation.ts";

/** An agent publishes the diff of its own work. That of a person's falls to the best-ranked agent. */
export function publishChanges({ now }: Situation, space: SpaceState, decision: Decision): void {
  const { unpublished = [], workers, agents } = space;
  for (const artifact of unpublished.filter((head) => mayGetDiff(head, now))) {
    const { author, type, project } = artifact;
    const byAgent = agents.some((agent) => agent.author === author);
    const lead = byAgent ? author : rankAgents(artifact, capableAgents(agents, type))[0];
    const worker = workers.find(({ did }) => did === lead);
    if (!worker || !opened(space, project, decision)) continue;
    decision.steps.push({ kind: "change", space: space.uri, worker, artifact });
  }
}
