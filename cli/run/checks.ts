import { setTimeout as sleep } from "node:timers/promises";
import { notice } from "../../core/command/output.ts";
import type { ControlClient } from "../../core/control/client.ts";
import { UnavailableError } from "../../core/errors.ts";
import type { ArtifactSummary, RequestView } from "../../core/fold/views.ts";
import { follow } from "../../core/follow.ts";
import { checksDelayOf } from "../../core/operations/delay.ts";
import type { Scope } from "../scope.ts";
import { statusIn } from "./daemon.ts";

const DAEMON_POLL_MS = 1000;
/** A daemon on another machine that is killed or asleep cannot say so. */
const REMOTE_WAIT_MS = 3_600_000;
/** A diff takes a moment to publish, and is no reason to hold up the result for longer. */
const DIFF_WAIT_MS = 5000;

/** Waits for a result's checks, and briefly for its diff. Returns why it gave up, if it did. */
export async function awaitChecks(
  scope: Scope,
  control: ControlClient,
  { result }: RequestView,
  signal: AbortSignal,
): Promise<string | undefined> {
  const { index, warn } = scope;
  const artifact = (): ReturnType<typeof index.artifact> => result && index.artifact(result.uri);
  if (!artifact()?.commit) return undefined;
  const bus = await scope.openBus();
  const pending = (): boolean => artifact()?.checksPending === true;
  if (pending()) {
    const names = index.project(artifact()!.project)!.checks.map(({ name }) => name);
    notice(`Waiting for the checks: ${names.join(", ")}. --no-wait leaves this out.`);
    const over = new AbortController();
    const either = AbortSignal.any([signal, over.signal]);
    const gaveUp = await Promise.race([
      follow(bus, { signal: either, warn }, () => !pending() || undefined).then(() => undefined),
      untilStuck(scope, control, artifact()!, either)
        .catch((error) => either.aborted ? undefined : Promise.reject(error)),
    ]).finally(() => over.abort());
    if (pending()) return gaveUp ?? "Stopped watching; the checks go on";
    if (artifact()?.checksPassed === undefined) {
      return "The checks were not waited out, as the work was replaced, merged or closed";
    }
  }
  const brief = AbortSignal.any([signal, AbortSignal.timeout(DIFF_WAIT_MS)]);
  if (!artifact()?.diffstat) await follow(bus, { signal: brief, warn }, () => artifact()?.diffstat);
  return undefined;
}

/** Says why the checks are not running, and returns the reason once it will not pass by itself. */
async function untilStuck(
  scope: Scope,
  control: ControlClient,
  artifact: ArtifactSummary,
  signal: AbortSignal,
): Promise<string> {
  const ours = scope.workspace.profiles.list().some(({ did }) => did === artifact.author);
  const giveUpAt = Date.now() + REMOTE_WAIT_MS;
  const said = new Set<string>();
  for (;;) {
    await sleep(DAEMON_POLL_MS, undefined, { signal });
    let delay: { text: string; attention: boolean } | undefined;
    if (ours) {
      // A daemon that ends drops its connections, and the next look finds it gone.
      const status = await statusIn(control, scope.replica.space)
        .catch((error) => error instanceof UnavailableError ? null : Promise.reject(error));
      if (status === undefined) return "The daemon has stopped, and `radiald up` runs the checks";
      const wait = status?.waiting.find(({ request }) => request === artifact.request.uri);
      delay = wait && { text: wait.reason, attention: wait.attention };
    } else if (Date.now() > giveUpAt) {
      return `No result came from ${scope.nameOf(artifact.author)} in an hour; ask its operator`;
    } else delay = checksDelayOf(scope, artifact);
    if (delay?.attention) return `The checks have not run: ${delay.text}`;
    if (delay && !said.has(delay.text)) notice(`The checks wait: ${delay.text}`);
    if (delay) said.add(delay.text);
  }
}
