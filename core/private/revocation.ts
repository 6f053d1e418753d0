// Which envelopes of a revoked device still count. It is a function of the envelopes that a replica
// holds and of its directory, so no order of arrival and no date that a thief chooses matters.
//
// A `revokeDevice` lists the envelopes of one device that stay. Every other one by that key is held
// and passed on, but is no record. Where several revocations are in force, all must list it.
//
// A thief can write revocations too, so authority runs one way. Say Ann's laptop is stolen. Her
// desktop may revoke it if her identity has retired the laptop and the desktop's key is the newer,
// which the laptop's key alone cannot arrange in reverse. Fay may revoke it if she is an admin nearer
// the founder than Ann. Either way, what the laptop signed afterwards is void, revocations included.
import { foldMembership } from "../fold/membership.ts";
import { byCodeUnit } from "../fold/order.ts";
import type { Kind, Records, Stored } from "../records/types.ts";
import { problemWith } from "../records/validate.ts";
import type { Device } from "./directory/directory.ts";
import type { Envelope } from "./envelope.ts";

/** The kinds of record that bear on which revocations are in force. */
export const STANDING_KINDS: Kind[] = ["addMember", "removeMember", "revokeDevice"];

export function termsOf({ value }: Envelope): Records["revokeDevice"] {
  return value as Records["revokeDevice"];
}

/** A set of revocations, and what they leave. */
export class Revocations {
  readonly all: Envelope[] = [];
  private readonly byDevice = new Map<string, { prefix: string; kept: Set<string> }[]>();

  constructor(envelopes: Envelope[] = []) {
    for (const envelope of envelopes) this.add(envelope);
  }

  add(envelope: Envelope): void {
    const { subject, device, prefix, kept } = termsOf(envelope);
    if (!this.byDevice.has(subject + device)) this.byDevice.set(subject + device, []);
    this.byDevice.get(subject + device)!.push({ prefix, kept: new Set(kept) });
    this.all.push(envelope);
  }

  /** The space record is pinned by the ticket, and always counts. */
  readonly counts = ({ id, did, device, kind }: Envelope): boolean =>
    kind === "space" ||
    (this.byDevice.get(did + device) ?? [])
      .every(({ prefix, kept }) => !id.startsWith(prefix) || kept.has(id));
}

/** Older first. Two keys never tie. */
export function byAge(a: Device, b: Device): number {
  return Date.parse(a.createdAt) - Date.parse(b.createdAt) || byCodeUnit(a.id, b.id);
}

/** `envelopes` are all those of `STANDING_KINDS`. */
export function revocationsInForce(
  founder: string,
  envelopes: Envelope[],
  devices: Device[],
): Envelope[] {
  const valid = envelopes.filter(({ kind, value }) => problemWith(kind, value) === undefined)
    .sort((a, b) => byCodeUnit(a.rev, b.rev) || byCodeUnit(a.cid, b.cid));
  const written = valid.filter(({ kind }) => kind === "revokeDevice");
  const known = new Map(devices.map((device) => [device.did + device.id, device]));
  const signerOf = ({ did, device }: Envelope): Device => known.get(did + device)!;
  // Newest signer first, so that whatever could void one has been settled before it.
  const own = written.filter((envelope) => {
    const { subject, device } = termsOf(envelope);
    const target = subject === envelope.did && known.get(subject + device);
    return target && target.retired && signerOf(envelope) && byAge(target, signerOf(envelope)) < 0;
  }).sort((a, b) => byAge(signerOf(b), signerOf(a)));

  const byAdmins: Envelope[] = [];
  const settled = new Set<string>();
  for (let layer = 0;; layer++) {
    const inForce = new Revocations(byAdmins);
    for (const envelope of own) if (inForce.counts(envelope)) inForce.add(envelope);
    const counting = valid.filter(inForce.counts);
    const { members } = foldMembership(
      founder,
      latest(counting, "addMember"),
      latest(counting, "removeMember"),
    );
    const admins = new Set(members.filter((it) => it.layer === layer).map(({ did }) => did));
    if (admins.size === 0) return inForce.all;
    for (const did of admins) settled.add(did);
    for (const envelope of written.filter(inForce.counts)) {
      if (admins.has(envelope.did) && !settled.has(termsOf(envelope).subject)) {
        byAdmins.push(envelope);
      }
    }
  }
}

function latest<K extends Kind>(oldestFirst: Envelope[], kind: K): Stored<K>[] {
  const byUri = new Map(oldestFirst.filter((it) => it.kind === kind).map((it) => [it.uri, it]));
  return [...byUri.values()] as unknown as Stored<K>[];
}
