import { recordRestack } from "../../core/actions/observation.ts";
import type { Actor } from "../../core/bus.ts";
import type { ArtifactSummary } from "../../core/fold/views.ts";
import { formatRef, pin } from "../../core/records/uri.ts";
import { restackRef } from "../decide/stacks.ts";
import { reservedBranch } from "../turn/branch.ts";
import type { Context } from "./context.ts";
import type { Task } from "./retrier.ts";
import type { Space } from "./space.ts";

const MAX_BACKOFF_MS = 60_000;
/** How soon a head is looked at again if it was too early. */
const COOLDOWN_MS = 30_000;

export function restackTask(
  { signal, log }: Pick<Context, "signal" | "log">,
  space: Space,
  actor: Actor,
  head: ArtifactSummary,
): Task {
  return {
    key: `restack ${formatRef(restackRef(head))}`,
    what: `bring ${head.uri} onto the work that it stands on`,
    maxBackoffMs: MAX_BACKOFF_MS,
    cooldownMs: COOLDOWN_MS,
    async work(): Promise<void> {
      const stack = head.stack!;
      // The list that it came from is a moment old.
      const latest = space.index.artifact(head.uri);
      if (latest?.stack?.state !== "behind" || latest.stack.key !== stack.key) return;
      const stacked = { stack, actor, branch: reservedBranch(head) };
      const result = await space.projects.repository(head.project).restack(latest, stacked, signal);
      if (!result) return;
      await recordRestack(space.acting(actor), { ...result, artifact: pin(head), onto: stack.key });
      if (result.conflicts || result.commit !== latest.commit) {
        const fate = result.conflicts ? "conflicts with" : "now stands on the latest of";
        log.info(`${stacked.branch} ${fate} the work before it`, { artifact: head.uri });
      }
    },
  };
}
