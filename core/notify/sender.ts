// Sends one space's inbox items to this machine's destinations.
//
// There is no queue to lose. What a destination is owed is what is in the inbox now, less what it
// has had. So an item outlasts any outage, and one that is dealt with meanwhile bothers nobody.
import { statSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { backoff } from "../backoff.ts";
import type { Bus } from "../bus.ts";
import { messageOf, RadialError } from "../errors.ts";
import type { InboxItem } from "../fold/views.ts";
import { namer } from "../identity/naming.ts";
import { tryLock } from "../lock.ts";
import { shortId } from "../records/id.ts";
import type { Workspace } from "../workspace.ts";
import { type Destination, Destinations, notifyDirectory } from "./destinations.ts";
import { keyOf, type Notification, notificationOf, TEST } from "./notification.ts";
import { notifierOf } from "./registry.ts";

const LOOK_INTERVAL_MS = 1000;
const SEND_TIMEOUT_MS = 30_000;
const RETRY_MS = { first: 2000, longest: 5 * 60_000 };

export interface SenderOptions {
  signal: AbortSignal;
  warn(text: string): void;
}

/** Runs until the signal aborts, and never rejects. Its caller keeps the space in sync. */
export async function keepNotifying(
  workspace: Workspace,
  bus: Bus,
  { signal, warn }: SenderOptions,
): Promise<void> {
  using destinations = new Destinations(workspace.directory);
  const sender = new Sender(workspace, bus, destinations);
  /** For each destination: what it has been brought up to, and how its tries have gone. */
  const states = new Map<number, { stamp?: string; failures: number; dueAt: number }>();
  const sending = new Map<number, Promise<unknown>>();
  let lastWarning: string | undefined;
  const complain = (text: string): void => {
    if (!signal.aborted && text !== lastWarning) warn(lastWarning = text);
  };
  const attend = async (destination: Destination): Promise<void> => {
    const { id, name } = destination;
    const { stamp: reached, failures = 0, dueAt = 0 } = states.get(id) ?? {};
    try {
      // An item can also enter an inbox by time alone.
      const stamp = `${bus.replica.seq()} ${bus.unread().length} ${new Date().getUTCMinutes()}`;
      if (stamp === reached || performance.now() < dueAt) return;
      if (!await sender.send(destination, signal)) return;
      states.set(id, { stamp, failures: 0, dueAt: 0 });
    } catch (error) {
      if (failures === 0) {
        complain(`Cannot notify ${name}, so will keep trying: ${messageOf(error)}`);
      }
      const wait = backoff(RETRY_MS.first, failures, RETRY_MS.longest);
      states.set(id, { failures: failures + 1, dueAt: performance.now() + wait });
    }
  };
  while (await sleep(LOOK_INTERVAL_MS, true, { signal }).catch(() => false)) {
    try {
      // Each goes at its own pace, so that one that hangs holds up no other.
      for (const each of destinations.all().filter(({ id }) => !sending.has(id))) {
        sending.set(each.id, attend(each).finally(() => sending.delete(each.id)));
      }
    } catch (error) {
      complain(`Cannot send notifications: ${messageOf(error)}`);
    }
  }
  await Promise.all(sending.values());
}

export class Sender {
  constructor(
    private readonly workspace: Workspace,
    private readonly bus: Pick<Bus, "replica" | "unread">,
    private readonly destinations: Destinations,
  ) {}

  /** Sends what is owed, or throws at the first failure. False if another process is doing so. */
  async send(destination: Destination, signal: AbortSignal): Promise<boolean> {
    const { workspace, destinations, bus: { replica: { space, index } } } = this;
    if (this.owed(destination).length === 0) return true;
    const lockFile = `${destination.id}-${shortId(space)}.lock`;
    using lock = tryLock(join(notifyDirectory(workspace.directory), lockFile));
    if (!lock) return false;
    const { local } = await notifierOf(destination.kind);
    const withheld = workspace.isPrivate(space) && !local &&
      !destination.includePrivate.includes(space);
    for (const [item, tries] of this.owed(destination)) {
      signal.throwIfAborted();
      if (!destinations.mark(destination, [keyOf(item)], "tried")) break;
      const from = namer(workspace, index)(item.subject.author);
      const notification = notificationOf(index.space(), item, {
        from,
        withheld,
        repeat: tries > 0,
      });
      await deliver(destinations, destination, notification, signal);
      destinations.mark(destination, [keyOf(item)], "done");
    }
    return true;
  }

  /** Oldest first, with how often each has been tried. It also puts the backlog aside. */
  owed(destination: Destination): [InboxItem, number][] {
    const { destinations, bus, bus: { replica: { space, index, directory } } } = this;
    if ((destination.space ?? space) !== space) return [];
    // Asked before the inbox is read, since another process may finish the sync in between.
    const whole = index.space().cid !== undefined && bus.unread().length === 0;
    const people = new Set(this.workspace.profiles.list().map(({ did }) => did));
    const items = new Map<string, InboxItem>();
    for (const did of people) {
      if ((destination.did ?? did) !== did || index.member(did)?.kind === "agent") continue;
      const inbox = index.inbox(did).reverse();
      for (const item of inbox) items.set(keyOf(item), item);
      if (destinations.follows(destination, `${space} ${did}`)) continue;
      const since = Math.max(Date.parse(destination.addedAt), statSync(directory).birthtimeMs);
      const backlog = inbox.filter(({ subject }) => Date.parse(subject.createdAt) < since);
      const unnoted = destinations.owed(destination, backlog.map(keyOf)).map(([key]) => key);
      if (unnoted.length > 0) destinations.mark(destination, unnoted, "done");
      if (whole) destinations.follow(destination, `${space} ${did}`);
    }
    return destinations.owed(destination, [...items.keys()])
      .map(([key, tries]) => [items.get(key)!, tries]);
  }
}

export function sendTest(destinations: Destinations, destination: Destination): Promise<void> {
  return deliver(destinations, destination, { id: crypto.randomUUID(), ...TEST });
}

async function deliver(
  destinations: Destinations,
  destination: Destination,
  notification: Notification,
  stop?: AbortSignal,
): Promise<void> {
  const timeout = AbortSignal.timeout(SEND_TIMEOUT_MS);
  try {
    const { send } = await notifierOf(destination.kind);
    await send(destination.settings, notification, AbortSignal.any([timeout, stop ?? timeout]));
    destinations.report(destination);
  } catch (error) {
    stop?.throwIfAborted();
    const problem = timeout.aborted ? `no answer in ${SEND_TIMEOUT_MS / 1000} s` : messageOf(error);
    destinations.report(destination, problem);
    throw new RadialError(problem, { cause: error });
  }
}
