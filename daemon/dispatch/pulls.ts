import { recordPull } from "../../core/actions/observation.ts";
import type { Actor } from "../../core/bus.ts";
import { messageOf, RadialError } from "../../core/errors.ts";
import { isLeftOver } from "../../core/fold/attempts.ts";
import type { ArtifactSummary } from "../../core/fold/views.ts";
import { pin } from "../../core/records/uri.ts";
import { worthRecording } from "../decide/pulls.ts";
import type { WatchedPull } from "../decide/situation.ts";
import type { Closing } from "../forge/forge.ts";
import type { Context } from "./context.ts";
import type { Task } from "./retrier.ts";
import type { Space } from "./space.ts";
import { closeSuperseded } from "./superseded.ts";

type Needs = Pick<Context, "settings" | "profiles" | "log" | "signal">;

export function observeKey({ uri }: Space): string {
  return `observe ${uri}`;
}

/** It rests for `run.observeMs` however it ends, which is what sets the pace of observation. */
export function observeTask(context: Needs, space: Space, pulls: WatchedPull[]): Task {
  const { observeMs } = context.settings;
  return {
    ...{ firstBackoffMs: observeMs, maxBackoffMs: observeMs, cooldownMs: observeMs },
    key: observeKey(space),
    what: `observe a pull in ${space.name}`,
    work: () => observePulls(context, space, pulls),
  };
}

/** Asks the forges, one call at a time, what became of pulls. One that fails holds up no other. */
async function observePulls(
  context: Needs,
  space: Space,
  pulls: WatchedPull[],
): Promise<void> {
  let failure: string | undefined;
  for (const pull of pulls) {
    if (context.signal.aborted) return;
    await observe(context, space, pull).catch((error) => {
      failure ??= `${pull.artifact.pr ?? pull.artifact.uri}: ${messageOf(error)}`;
    });
  }
  if (failure) throw new RadialError(failure);
}

async function observe(
  context: Needs,
  space: Space,
  { artifact, worker, recordsCi }: WatchedPull,
): Promise<void> {
  const { profiles, log, signal } = context;
  const repository = space.projects.repository(artifact.project);
  const { actor } = profiles.get(worker.profile)!;
  // Each operator sees how a pull ends, but only the one that records its CI closes it.
  const observed = recordsCi && isLeftOver(artifact)
    ? {
      state: await repository.closePull(artifact, notPicked(space, artifact, actor), signal) ??
        "closed",
    }
    : await repository.observe(artifact, signal);
  if (!observed) return;
  // Trouble with a fetch must not hold up word of the pull request.
  const conflicts = recordsCi && observed.state === "open" &&
    await repository.code.conflicts(artifact, signal).catch(() => artifact.pull?.conflicts);
  const seen = { ...observed, conflicts: conflicts || undefined };
  const known = space.index.artifact(artifact.uri)?.pull;
  if (known?.state !== "merged" && worthRecording(known, seen, recordsCi)) {
    await recordPull(space.acting(actor), { artifact: pin(artifact), ...seen });
    const ci = seen.ci ? `, CI ${seen.ci}` : "";
    log.info(`${artifact.pr ?? artifact.branch} is ${seen.state}${ci}`, { artifact: artifact.uri });
  }
  if (seen.state !== "closed") await closeSuperseded(context, space, artifact);
}

/** A forge closes the pull requests whose base is deleted, so a branch that is one stays. */
function notPicked({ index }: Space, { project, branch }: ArtifactSummary, actor: Actor): Closing {
  const deleteBranch = !index.needing("observation")
    .some((other) => other.project === project && other.base === branch);
  return { actor, reason: "Another attempt was picked.", deleteBranch };
}
