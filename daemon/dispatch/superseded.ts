import { recordPull } from "../../core/actions/observation.ts";
import type { ArtifactSummary } from "../../core/fold/views.ts";
import { pin } from "../../core/records/uri.ts";
import type { Context } from "./context.ts";
import type { Space } from "./space.ts";

/** Closes the pulls of our agents' earlier versions, where the head has a pull of its own. */
export async function closeSuperseded(
  { profiles, log, signal }: Pick<Context, "profiles" | "log" | "signal">,
  space: Space,
  head: ArtifactSummary,
): Promise<void> {
  for (const earlier of space.index.unit(head.uri)?.versions ?? []) {
    const worker = space.workers.find(({ did }) => did === earlier.author);
    const open = (earlier.pull?.state ?? "open") === "open";
    if (!worker || !open || earlier.version >= head.version || !differ(earlier, head)) continue;
    const { actor } = profiles.get(worker.profile)!;
    const reason = "A later version of this work has a pull of its own.";
    const state = await space.projects.repository(head.project)
      .closePull(earlier, { actor, reason }, signal);
    if (state === undefined || state === "open") continue;
    // With this on record, a pull that a person reopens is left open.
    await recordPull(space.acting(actor), { artifact: pin(earlier), state });
    log.info(`${earlier.pr} was superseded, and is ${state}`, { artifact: earlier.uri });
  }
}

/** Where a pull is no record, a branch has only one that is open, however its URL is spelled. */
function differ(a: ArtifactSummary, b: ArtifactSummary): boolean {
  if (a.pullRecord && b.pullRecord) return a.pullRecord !== b.pullRecord;
  return !!a.pr && !!b.pr && a.branch !== b.branch && a.pr.toLowerCase() !== b.pr.toLowerCase();
}
