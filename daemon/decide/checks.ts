import { type Hindrance, LASTING_FAILURES } from "../../core/claims/status.ts";
import type { ArtifactSummary } from "../../core/fold/views.ts";
import { opened } from "./candidates.ts";
import type { Decision, Situation } from "./situation.ts";

/**
 * The daemon that wrote an implementation checks it. Checks that cannot start are listed as a wait
 * of the request that it answered. Returns how many slots were taken.
 */
export function startChecks(
  { spaces, halted, leaving }: Situation,
  free: number,
  decision: Decision,
): number {
  let started = 0;
  for (const space of spaces) {
    const waits = (
      { request: { uri: request } }: ArtifactSummary,
      reason: string,
      hindrance?: Hindrance,
      attention = false,
    ): void => {
      if (hindrance) decision.hindrances.set(request, hindrance);
      decision.waits.push({ space: space.uri, request, type: "checks", reason, attention });
    };
    for (const { artifact, failure } of space.heldChecks ?? []) {
      if (failure) {
        const { failures, cause } = failure;
        const reason = `they could not be run, and will be retried: ${cause}`;
        waits(artifact, reason, { cause: "retrying", failures }, failures >= LASTING_FAILURES);
      } else waits(artifact, "their result is waiting to be written");
    }
    for (const artifact of space.unchecked) {
      const worker = space.workers.find(({ did }) => did === artifact.author);
      if (!worker) continue;
      if (halted) waits(artifact, halted, { cause: "machine" }, !leaving);
      else if (space.unready) waits(artifact, space.unready, { cause: "unread" });
      else if (!opened(space, artifact.project, decision)) {
        const refusal = space.access.get(artifact.project)?.refusal;
        if (refusal) waits(artifact, refusal, { cause: "repository" }, true);
        else waits(artifact, "its repository is being opened");
      } else if (started >= free) waits(artifact, "no slot is free", { cause: "busy" });
      else {
        decision.steps.push({ kind: "check", space: space.uri, worker, artifact });
        started++;
      }
    }
  }
  return started;
}
