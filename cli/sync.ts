import process from "node:process";
import type { Bus, SyncReport } from "../core/bus.ts";
import { clearProgress, notice, progress } from "../core/command/output.ts";
import { RadialError } from "../core/errors.ts";
import type { Workspace } from "../core/workspace.ts";

const PROGRESS_MS = 500;
/** A log gets a line this often, where a terminal gets one that keeps changing. */
const LOGGED_PROGRESS_MS = 5000;
const HANDLE_WAIT_MS = 2000;

type Failure = SyncReport["failures"][number];

/** Reads what is new, and returns the members who could not be read. */
export async function syncSpace(
  workspace: Workspace,
  uri: string,
  signal?: AbortSignal,
): Promise<Failure[]> {
  const wasHeld = workspace.holds(uri);
  const bus = await workspace.bus(uri);
  const { failures } = await syncWithProgress(bus, signal);
  const warning = bus.warning?.();
  if (warning) notice(warning);
  const { cid, members } = bus.replica.index.space();
  if (cid === undefined) {
    if (!wasHeld) await workspace.forget(uri);
    throw missingSpace(workspace, uri, failures);
  }
  const dids = members.map(({ did }) => did);
  await workspace.identities.learnHandles(dids, AbortSignal.timeout(HANDLE_WAIT_MS));
  return failures;
}

function missingSpace(workspace: Workspace, uri: string, [failure]: Failure[]): RadialError {
  if (workspace.isPrivate(uri)) {
    return new RadialError(
      `the records of ${uri} have not arrived yet: ${
        failure?.reason ?? "ask a member for a ticket, or run `radial private import`"
      }`,
    );
  }
  if (failure) return new RadialError(`could not read the space ${uri}: ${failure.reason}`);
  return new RadialError(
    `there is no public space ${uri}; check the URI, or if it is private, ask an admin for \`radial invite\``,
  );
}

/** Goes by the clock, since one large or slow repo reports nothing until it has been read. */
async function syncWithProgress(bus: Bus, signal?: AbortSignal): Promise<SyncReport> {
  let line = "Syncing";
  let logged = performance.now();
  const timer = setInterval(() => {
    if (process.stderr.isTTY) return progress(line);
    if (performance.now() - logged < LOGGED_PROGRESS_MS) return;
    logged = performance.now();
    notice(line);
  }, PROGRESS_MS);
  try {
    return await bus.sync({
      signal,
      onProgress: ({ done, total, records }) =>
        line = `Syncing: ${done} of ${total} members read, ${records} records`,
    });
  } finally {
    clearInterval(timer);
    clearProgress();
  }
}
