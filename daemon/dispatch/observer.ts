import { setTimeout as sleep } from "node:timers/promises";
import { recordPull } from "../../core/actions/observation.ts";
import { capableAgents, rankAgents } from "../../core/claims/rank.ts";
import { messageOf } from "../../core/errors.ts";
import type { ArtifactSummary, PullView } from "../../core/fold/views.ts";
import { pin } from "../../core/records/uri.ts";
import type { Observation } from "../forge/forge.ts";
import type { Context } from "./context.ts";
import type { Space } from "./space.ts";

/**
 * Every operator with access watches for the end of a pull, so that it is seen whoever is offline.
 * One of them also records CI, since two could take turns correcting each other.
 */
export function worthRecording(
  known: PullView | undefined,
  seen: Observation,
  responsible: boolean,
): boolean {
  if (seen.state !== (known?.state ?? "open")) return true;
  return responsible && (!known || known.ci !== seen.ci || known.ciDetail !== seen.ciDetail);
}

/** Asks the forges, one call at a time, what became of a space's unmerged implementations. */
export async function observePulls(space: Space, context: Context): Promise<void> {
  const { settings, signal, log } = context;
  let seq: number | undefined;
  let artifacts: ArtifactSummary[] = [];
  let failing = new Set<string>();
  while (await sleep(settings.observeMs, true, { signal }).catch(() => false)) {
    if (space.unready) continue;
    try {
      const latest = space.bus.replica.seq();
      if (seq !== latest) artifacts = space.index.needing("observation");
      seq = latest;
    } catch (error) {
      // A read may have to fold first, which a full disk refuses. The last list serves meanwhile.
      log.warn(`Could not list the open pulls of ${space.name}: ${messageOf(error)}`);
    }
    const failed = new Set<string>();
    for (const artifact of artifacts) {
      try {
        await observe(space, artifact, context);
      } catch (error) {
        if (signal.aborted) return;
        if (!failing.has(artifact.project) && !failed.has(artifact.project)) {
          log.warn(`Could not observe ${artifact.pr ?? artifact.uri}: ${messageOf(error)}`);
        }
        failed.add(artifact.project);
      }
    }
    failing = failed;
  }
}

async function observe(space: Space, artifact: ArtifactSummary, context: Context): Promise<void> {
  const { projects, workers, view } = space;
  const agent = workers.find(({ did }) => did === artifact.author);
  const access = projects.access.get(artifact.project);
  const due = access ? Date.now() >= (access.retryAt ?? Infinity) : agent !== undefined;
  if (due) await projects.open(artifact.project);
  const current = projects.access.get(artifact.project);
  if (!current || current.refusal || workers.length === 0) return;

  const seen = await projects.repository(artifact.project).observe(artifact, context.signal);
  if (!seen) return;
  const implementers = capableAgents(view.agents, artifact.type);
  const lead = implementers.includes(artifact.author)
    ? artifact.author
    : rankAgents(artifact, implementers)[0];
  const responsible = agent ?? workers.find(({ did }) => did === lead);
  const known = space.index.artifact(artifact.uri)?.pull;
  if (!worthRecording(known, seen, responsible !== undefined)) return;
  const { actor } = context.profiles.get((responsible ?? workers[0]).profile)!;
  await recordPull(space.acting(actor), { artifact: pin(artifact), ...seen });
  const ci = seen.ci ? `, CI ${seen.ci}` : "";
  context.log.info(`${artifact.pr ?? artifact.branch} is ${seen.state}${ci}`, {
    artifact: artifact.uri,
  });
}
