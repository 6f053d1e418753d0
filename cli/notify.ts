// Managing this machine's notifications, for the command line, MCP and the web app.
import { setTimeout as sleep } from "node:timers/promises";
import type { Bus } from "../core/bus.ts";
import { notice } from "../core/command/output.ts";
import { messageOf, RadialError } from "../core/errors.ts";
import { follow } from "../core/follow.ts";
import {
  type DestinationRow,
  Destinations,
  type NewDestination,
  rowOf,
} from "../core/notify/destinations.ts";
import { keepNotifying, Sender, sendTest } from "../core/notify/sender.ts";
import type { Webhook } from "../core/notify/webhooks.ts";
import { openWorkspace } from "./scope.ts";
import { syncSpace } from "./sync.ts";

/** How soon a running sender takes in a space that has been joined since it started. */
const NEW_SPACES_MS = 5000;

const open = (): Destinations => new Destinations(openWorkspace().directory);

export async function listDestinations(): Promise<DestinationRow[]> {
  using destinations = open();
  return await Promise.all(destinations.all().map(rowOf));
}

/** A plain webhook's secret is given here, and never again. */
export async function addDestination(
  wanted: NewDestination,
): Promise<DestinationRow & { secret?: string }> {
  const workspace = openWorkspace();
  using destinations = open();
  const added = await destinations.add(wanted);
  // What waits already is not news, so it is noted now.
  for (const bus of await syncAll(wanted.space)) {
    new Sender(workspace, bus, destinations).owed(added);
  }
  const secret = added.kind === "webhook" ? (added.settings as Webhook).secret : undefined;
  return { ...await rowOf(added), secret };
}

export async function removeDestination(name: string): Promise<DestinationRow> {
  using destinations = open();
  return await rowOf(destinations.remove(name));
}

export async function testDestination(name: string): Promise<DestinationRow> {
  using destinations = open();
  await sendTest(destinations, destinations.named(name));
  return await rowOf(destinations.named(name));
}

/** The spaces that could be read. */
async function syncAll(only?: string): Promise<Bus[]> {
  const workspace = openWorkspace();
  const spaces = workspace.spaces().filter(({ uri }) => uri === (only ?? uri));
  const buses = await Promise.all(spaces.map(({ uri }) =>
    syncSpace(workspace, uri).then(
      () => workspace.bus(uri),
      (error) => notice(`Cannot sync ${uri}: ${messageOf(error)}`),
    )
  ));
  return buses.filter((bus) => bus !== undefined);
}

/** Syncs every space and sends what is owed. It fails if any destination did. */
export async function notifyOnce(signal: AbortSignal): Promise<void> {
  using destinations = open();
  const senders = (await syncAll()).map((bus) => new Sender(openWorkspace(), bus, destinations));
  const failures = new Set<string>();
  await Promise.all(
    destinations.all().flatMap((each) =>
      senders.map((sender) =>
        sender.send(each, signal).catch((error) =>
          failures.add(`${each.name}: ${messageOf(error)}`)
        )
      )
    ),
  );
  if (failures.size > 0) throw new RadialError(`cannot notify ${[...failures].join(", nor ")}`);
}

/**
 * Follows each space that a destination covers, and sends until the signal aborts. `keepSynced`
 * is for a caller that follows spaces in its own way.
 */
export async function notifyUntil(
  signal: AbortSignal,
  keepSynced: (bus: Bus) => Promise<unknown> = (bus) =>
    follow(bus, { signal, warn: notice }, () => undefined),
): Promise<void> {
  const workspace = openWorkspace();
  const started = new Map<string, Promise<unknown>>();
  const start = async (uri: string): Promise<void> => {
    const bus = await workspace.bus(uri);
    const failed = new AbortController();
    const options = { signal: AbortSignal.any([signal, failed.signal]), warn: notice };
    const notifying = keepNotifying(workspace, bus, options);
    await keepSynced(bus).catch((error) => (failed.abort(), Promise.reject(error)));
    await notifying;
  };
  const complaints = new Set<string>();
  const complain = (error: unknown): void => {
    const text = `Cannot send notifications: ${messageOf(error)}`;
    if (!signal.aborted && !complaints.has(text)) notice(text);
    complaints.add(text);
  };
  do {
    const wanted = await listDestinations().catch((error) => (complain(error), []));
    for (const { uri } of workspace.spaces()) {
      if (started.has(uri) || !wanted.some(({ space = uri }) => space === uri)) continue;
      started.set(uri, start(uri).catch((error) => (started.delete(uri), complain(error))));
    }
  } while (await sleep(NEW_SPACES_MS, true, { signal }).catch(() => false));
  await Promise.all(started.values());
}
