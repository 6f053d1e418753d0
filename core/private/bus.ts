import { Buffer } from "node:buffer";
import type { Bus } from "../bus.ts";
import { RadialError, UnavailableError } from "../errors.ts";
import type { Home } from "../home.ts";
import { cloneWarning } from "./directory/clones.ts";
import { hasPeers, hasUnsent, OnDemand } from "./endpoint/on-demand.ts";
import { openSpace } from "./open.ts";
import { spareBlobs, takeSnapshot } from "./snapshots.ts";
import type { PrivateSpace } from "./space.ts";
import { wakeEndpoint } from "./wake.ts";
import { isDialable } from "./wire/transport.ts";
import { writeEnvelopes } from "./writer.ts";

/** A bus over the local replica. Whoever holds the endpoint moves its envelopes. */
export function openPrivateBus(home: Home, uri: string): Bus {
  const space = openSpace(home, uri);
  let onDemand: OnDemand | undefined;
  let wrote = false;
  return {
    replica: space.replica,
    async sync(options = {}) {
      const { carriage, state } = space;
      const rival = space.replica.record(uri) ? undefined : state.get("secondGenesis");
      if (rival) throw new RadialError(`${rival}; ask a member for a new ticket`);
      if (carriage && !carriage.standsIn) return await carriage.sync(options);
      if (!state.get("shared") && !hasPeers(space)) return { failures: [] };
      return await (onDemand ??= new OnDemand(space)).catchUp(options.signal);
    },
    unread: () => unreadMembers(space),
    async write(actor, writes, signal) {
      const refs = await writeEnvelopes(space, actor, writes, signal);
      wrote = true;
      if (space.carriage) space.carriage.announce();
      else wakeEndpoint(home.directory);
      return refs;
    },
    async putBlob(_actor, bytes, mimeType) {
      const { cid, size } = await space.blobs.add([bytes]);
      spareBlobs(space);
      return { $type: "blob", ref: { $link: cid }, mimeType, size };
    },
    async getBlob(_did, cid) {
      if (space.blobs.has(cid)) return Buffer.concat(await Array.fromAsync(space.blobs.read(cid)));
      throw new UnavailableError(`the blob ${cid} has not arrived; run \`radial private sync\``);
    },
    readLog: (...ask) => (onDemand ??= new OnDemand(space)).readLog(...ask),
    watch({ signal, onWake }) {
      const listener = (): void => onWake();
      if (!signal.aborted) space.onCaughtUp.add(listener);
      signal.addEventListener("abort", () => space.onCaughtUp.delete(listener));
    },
    hasUnsent: () => hasUnsent(space),
    async deliver() {
      if (!wrote) return true;
      if (hasUnsent(space)) await onDemand?.send();
      wrote = false;
      return !hasUnsent(space);
    },
    warning: () => cloneWarning(space),
    async close() {
      await onDemand?.[Symbol.asyncDispose]();
      takeSnapshot(space);
      space[Symbol.dispose]();
    },
  };
}

/** Members whose device records were never read, and until a first catch-up those who serve. */
export function unreadMembers(space: PrivateSpace): string[] {
  const members = space.members();
  const unread = new Set(space.directory.unreadAuthors().filter((did) => members.has(did)));
  if (!space.state.get("caughtUp")) {
    const local = new Set(space.home.profiles.list().map(({ did }) => did));
    const serving = space.servedDevices().filter(({ address }) => isDialable(address));
    for (const { did } of serving) if (!local.has(did)) unread.add(did);
    // Addresses are among the last envelopes to arrive, so a ticket's hints count as peers too.
    const expected = unread.size === 0 && space.state.get("hints") !== undefined;
    if (expected || !space.replica.record(space.uri)) unread.add(space.founder);
  }
  return [...unread];
}
