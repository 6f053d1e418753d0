// Every operator with access watches for the end of a pull, so that it is seen whoever is offline.
// Only one of them also records CI, since two could take turns correcting each other.
import { capableAgents, rankAgents } from "../../core/claims/rank.ts";
import type { PullView } from "../../core/fold/views.ts";
import type { Observation } from "../forge/forge.ts";
import { opened } from "./candidates.ts";
import type { Decision, SpaceState, WatchedPull } from "./situation.ts";

export function watchPulls(space: SpaceState, decision: Decision): void {
  const { unmerged, workers, agents, access } = space;
  if (!unmerged) return;
  const pulls = unmerged.flatMap((artifact): WatchedPull[] => {
    const { author, project, type } = artifact;
    // Another operator's pull is no reason to open a repository.
    const ours = workers.find(({ did }) => did === author);
    if (!(ours || access.has(project)) || !opened(space, project, decision)) return [];
    const capable = capableAgents(agents, type);
    const lead = ours || capable.includes(author) ? author : rankAgents(artifact, capable)[0];
    const worker = workers.find(({ did }) => did === lead);
    return [{ artifact, worker: worker ?? workers[0], recordsCi: worker !== undefined }];
  });
  decision.steps.push({ kind: "observe", space: space.uri, pulls });
}

export function worthRecording(
  known: PullView | undefined,
  seen: Observation,
  recordsCi: boolean,
): boolean {
  if (seen.state !== (known?.state ?? "open")) return true;
  return recordsCi &&
    (!known || known.ci !== seen.ci || known.ciDetail !== seen.ciDetail ||
      known.conflicts !== seen.conflicts || known.baseFails !== seen.baseFails);
}
