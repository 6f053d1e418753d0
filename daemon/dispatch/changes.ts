import { recordChange } from "../../core/actions/change.ts";
import type { Actor } from "../../core/bus.ts";
import { MAX_EARLIER_VERSIONS } from "../../core/change/format.ts";
import { isFinished } from "../../core/fold/standing.ts";
import type { ArtifactSummary } from "../../core/fold/views.ts";
import { formatRef } from "../../core/records/uri.ts";
import type { Context } from "./context.ts";
import type { Task } from "./retrier.ts";
import type { Space } from "./space.ts";

const MAX_BACKOFF_MS = 600_000;
/** While the code is withheld, this is how soon the operator's new consent takes effect. */
const COOLDOWN_MS = 30_000;
const UPLOAD_TIMEOUT_MS = 600_000;

export function changeTask(
  { signal }: Pick<Context, "signal">,
  space: Space,
  actor: Actor,
  head: ArtifactSummary,
): Task {
  return {
    key: `change ${formatRef(head)}`,
    what: `publish the diff of ${head.uri}`,
    maxBackoffMs: MAX_BACKOFF_MS,
    cooldownMs: COOLDOWN_MS,
    work: () => publishChanges(space, actor, head, signal),
  };
}

/** The head goes first, and then any version that it overtook before that had its diff. */
async function publishChanges(
  space: Space,
  actor: Actor,
  head: ArtifactSummary,
  signal: AbortSignal,
): Promise<void> {
  const repository = space.projects.repository(head.project);
  const withheld = !await repository.mayPublishCode(signal);
  const versions = space.index.unit(head.uri)?.versions.toReversed() ?? [];
  for (const [at, artifact] of versions.slice(0, MAX_EARLIER_VERSIONS).entries()) {
    const { commit, diffstat } = artifact;
    if (!commit || diffstat && (withheld || !diffstat.withheld)) continue;
    if (isFinished(head) && !artifact.baseCommit) continue;
    // The totals of the last round are published even if its code is not.
    const earlier = versions.slice(at + 1, at + 1 + (withheld ? 1 : MAX_EARLIER_VERSIONS));
    const change = await repository.code.change(artifact, earlier, signal);
    const uploading = AbortSignal.any([signal, AbortSignal.timeout(UPLOAD_TIMEOUT_MS)]);
    const context = { ...space.acting(actor), signal: uploading };
    await recordChange(context, { artifact, ...change, withheld });
  }
}
