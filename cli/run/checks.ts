import { setTimeout as sleep } from "node:timers/promises";
import { notice } from "../../core/command/output.ts";
import type { ControlClient } from "../../core/control/client.ts";
import type { RequestView } from "../../core/fold/views.ts";
import { follow } from "../../core/follow.ts";
import type { Scope } from "../scope.ts";
import { statusIn } from "./daemon.ts";

const DAEMON_POLL_MS = 1000;
/** A diff takes a moment to publish, and is no reason to hold up the result for longer. */
const DIFF_WAIT_MS = 5000;

/** Waits for a result's checks, and briefly for its diff. Returns why it gave up, if it did. */
export async function awaitChecks(
  scope: Scope,
  control: ControlClient,
  { result }: RequestView,
  signal: AbortSignal,
): Promise<string | undefined> {
  const { index, workspace, warn } = scope;
  const artifact = (): ReturnType<typeof index.artifact> => result && index.artifact(result.uri);
  if (!artifact()?.commit) return undefined;
  const bus = await scope.openBus();
  const pending = (): boolean => artifact()?.checksPending === true;
  if (pending()) {
    const names = index.project(artifact()!.project)!.checks.map(({ name }) => name);
    notice(`Waiting for the checks: ${names.join(", ")}. --no-wait leaves this out.`);
    const over = new AbortController();
    const either = AbortSignal.any([signal, over.signal]);
    const ours = workspace.profiles.list().some(({ did }) => did === artifact()!.author);
    const daemonGone = async (): Promise<void> => {
      while (!ours || await statusIn(control, scope.replica.space)) {
        await sleep(DAEMON_POLL_MS, undefined, { signal: either });
      }
    };
    await Promise.race([
      follow(bus, { signal: either, warn }, () => !pending() || undefined),
      daemonGone().catch(() => {}),
    ]).finally(() => over.abort());
    if (pending()) {
      return signal.aborted
        ? "Stopped watching; the checks go on"
        : "The daemon has stopped, and `radiald up` runs the checks";
    }
  }
  const brief = AbortSignal.any([signal, AbortSignal.timeout(DIFF_WAIT_MS)]);
  if (!artifact()?.diffstat) await follow(bus, { signal: brief, warn }, () => artifact()?.diffstat);
  return undefined;
}
