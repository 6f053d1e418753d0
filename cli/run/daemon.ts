// What `radial run` needs to know of the daemon on this machine, which a team may not have.
import { existsSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import { startingLock } from "../../core/checkout-space.ts";
import { notice } from "../../core/command/output.ts";
import { type ControlClient, NoDaemonError } from "../../core/control/client.ts";
import type { DaemonStatus } from "../../core/control/types.ts";
import { RadialError } from "../../core/errors.ts";
import { tryLock } from "../../core/lock.ts";
import type { Scope } from "../scope.ts";

/** In `radiald up & radial run …`, the first may not have begun when the second looks. */
const START_GRACE_MS = 2000;
const POLL_MS = 100;

/** Waits out a `radiald up` that is starting, or starts within a moment. False if there is none. */
export async function awaitStart(
  control: ControlClient,
  dataDir: string,
  signal: AbortSignal,
): Promise<boolean> {
  const path = startingLock(dataDir);
  const starting = (): boolean => {
    if (!existsSync(path)) return false;
    using lock = tryLock(path);
    return lock === undefined;
  };
  const deadline = Date.now() + START_GRACE_MS;
  const pause = (): Promise<void> => sleep(POLL_MS, undefined, { signal });
  while (!starting()) {
    if (await control.running()) return true;
    if (Date.now() > deadline) return false;
    await pause();
  }
  notice("Waiting for `radiald up` to finish starting.");
  while (starting()) await pause();
  return true;
}

/** The local daemon's status, if it runs and works in the space. */
export async function statusIn(
  control: ControlClient,
  space: string,
): Promise<DaemonStatus | undefined> {
  try {
    const status = await control.status();
    return status.spaces.some(({ uri }) => uri === space) ? status : undefined;
  } catch (error) {
    if (error instanceof NoDaemonError) return undefined;
    throw error;
  }
}

/** Whether an agent on another machine could do the work. */
export function hasRemoteAgents({ index, workspace }: Scope): boolean {
  const local = workspace.profiles.list().map(({ did }) => did);
  return index.space().members.some(({ did, kind }) => kind === "agent" && !local.includes(did));
}

/** Refuses to file work that nobody would take. */
export async function requireAgent(control: ControlClient, scope: Scope): Promise<void> {
  if (hasRemoteAgents(scope) || await statusIn(control, scope.replica.space)) return;
  const { name, members } = scope.index.space();
  throw new RadialError(
    members.some(({ kind }) => kind === "agent")
      ? `no daemon is running for ${name}; start \`radiald up\` in another terminal, and try again`
      : `the space ${name} has no agent; add one with \`radial member add\`, or use \`radiald up\``,
  );
}
