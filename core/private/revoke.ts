// Writes the revocation of a device. `revocation.ts` says what it then means.
import { parse as parseTid } from "@atcute/tid";
import { draft, now } from "../actions/write.ts";
import type { Actor, Write } from "../bus.ts";
import { RadialError, UsageError } from "../errors.ts";
import type { Home } from "../home.ts";
import { DeviceOwner, parseDeviceId } from "./directory/devices.ts";
import type { Device } from "./directory/directory.ts";
import { activeKey, ensureKey } from "./directory/keyring.ts";
import { type Envelope } from "./envelope.ts";
import { openSpace } from "./open.ts";
import { revocationsOver } from "./records.ts";
import { byAge } from "./revocation.ts";
import type { PrivateSpace } from "./space.ts";
import { wakeEndpoint } from "./wake.ts";
import { writeEnvelopes } from "./writer.ts";

/** The lexicon's bound. A longer list is split by the ids' first digits. */
const MAX_KEPT_PER_RECORD = 5000;

export interface Revoked {
  space: string;
  did: string;
  id: string;
  /** How many of the device's envelopes that are held here stay, and how many stop counting. */
  kept: number;
  voided: number;
  /** Other devices on the same machine. */
  stillServed: Pick<Device, "did" | "id">[];
}

export interface RevokeOptions {
  /** Who may act. The device's owner is preferred to an admin. */
  actors: Actor[];
  /** Also voids what arrived here, or is dated, from this time on. */
  since?: number;
}

/** Revokes a device in each of the spaces that knows it, or in none if any would refuse. */
export async function revokeDevice(
  home: Home,
  uris: string[],
  text: string,
  { actors, since }: RevokeOptions,
): Promise<Revoked[]> {
  const id = parseDeviceId(text);
  using opened = new DisposableStack();
  const plans = uris.map((uri) => opened.use(openSpace(home, uri))).flatMap((space) =>
    space.directory.devices().filter((device) => device.id === id)
      .map((device) => ({ space, device, actor: authorityOver(space, device, actors) }))
  );
  if (plans.length === 0) {
    throw new RadialError(`no space here knows the device ${id}; see \`radial private status\``);
  }
  const revoked: Revoked[] = [];
  for (const { space, device, actor } of plans) {
    const { did, address } = device;
    if (actor.did === did) await supersede(home, actor, device);
    const signed = space.store.select((it) => it.did === did && it.device === id, [id]);
    const late = since === undefined ? new Set() : space.store.arrivedSince(since);
    const early = ({ id, rev }: Envelope): boolean =>
      !late.has(id) && parseTid(rev).timestamp / 1000 < (since ?? Infinity);
    const kept = signed.filter(revocationsOver(space, signed).counts).filter(early);
    await writeEnvelopes(space, actor, pages(space, device, kept.map(({ id }) => id), ""));
    const stillServed = space.servedDevices()
      .filter((other) => other.address.endpoint === address?.endpoint)
      .map(({ did, id }) => ({ did, id }));
    const counts = { kept: kept.length, voided: signed.length - kept.length };
    revoked.push({ space: space.uri, did, id, ...counts, stillServed });
  }
  wakeEndpoint(home.directory);
  return revoked;
}

function authorityOver(space: PrivateSpace, { did, id }: Device, actors: Actor[]): Actor {
  const { index } = space.replica;
  if (activeKey(space.home.directory, did)?.id === id) {
    throw new UsageError(
      `${id} is this machine's own key; run \`radial device rotate\`, and then revoke it`,
    );
  }
  const layer = (did: string): number => index.member(did)?.layer ?? Infinity;
  const actor = actors.find((actor) => actor.did === did && index.member(did)) ??
    actors.find((actor) => layer(actor.did) < layer(did));
  if (actor) return actor;
  throw new RadialError(
    `in ${index.space().name}, only its owner or an admin nearer the founder than they are can ` +
      `revoke ${id}; ask one of them, or name another space with --space`,
  );
}

/** Gives the owner's word the standing that it needs: a newer key, and the old one retired. */
async function supersede(home: Home, actor: Actor, device: Device): Promise<void> {
  using owner = new DeviceOwner(home, actor);
  const key = await ensureKey(home.directory, actor.did);
  if (byAge(device, { ...key, retired: false }) > 0) await owner.rotate(now(device.createdAt));
  await owner.retire(device.id);
}

function pages(space: PrivateSpace, device: Device, kept: string[], prefix: string): Write[] {
  if (kept.length <= MAX_KEPT_PER_RECORD) {
    const terms = { subject: device.did, device: device.id, prefix, kept };
    return [draft("revokeDevice", { space: space.uri, ...terms, createdAt: now() })];
  }
  return [..."0123456789abcdef"].flatMap((digit) =>
    pages(space, device, kept.filter((id) => id.startsWith(prefix + digit)), prefix + digit)
  );
}
