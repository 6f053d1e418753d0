import { indexDigest } from "../replica/digest.ts";
import { unreadMembers } from "./bus.ts";
import { cloneWarning } from "./directory/clones.ts";
import { heldKeys } from "./directory/keyring.ts";
import { isEndpointHeld } from "./endpoint/identity.ts";
import { hasUnsent } from "./endpoint/on-demand.ts";
import type { PrivateSpace } from "./space.ts";
import { DISMISSALS, type Round } from "./state.ts";
import { isDialable } from "./wire/transport.ts";

export interface PrivateStatus {
  uri: string;
  name: string;
  founder: string;
  genesis?: string;
  founderKey?: string;
  /** Equal on replicas whose records fold alike. */
  digest: string;
  envelopes: number;
  quarantined: number;
  blobs: number;
  wantedBlobs: number;
  /** Whether some process holds the endpoint. */
  carried: boolean;
  /** Whether something written here is on no other machine yet. */
  unsent: boolean;
  /** Why the space is read-only here. */
  dismissed?: string;
  cloned?: string;
  /** The URIs at which two machines with one identity each wrote a record. */
  forks: string[];
  /** Members that this replica has yet to hear from. */
  waitingFor: string[];
  devices: {
    did: string;
    id: string;
    createdAt: string;
    here: boolean;
    state: "serving" | "dials out" | "no address" | "retired" | "revoked" | "not a member";
  }[];
  lastExchange?: Round;
  secondGenesis?: string;
  refusals: { at: string; message: string }[];
}

export function statusOf(space: PrivateSpace): PrivateStatus {
  const { uri, founder, state, replica: { index } } = space;
  const { genesis, founderKey } = space.pins();
  const dismissed = state.get("dismissed");
  return {
    uri,
    name: index.space().name,
    founder,
    genesis,
    founderKey,
    digest: indexDigest(index),
    envelopes: space.store.fingerprint("").count,
    quarantined: space.quarantine.size(),
    blobs: space.blobs.list().length,
    wantedBlobs: space.wantedBlobs().length,
    carried: isEndpointHeld(space.home.directory),
    unsent: hasUnsent(space),
    dismissed: dismissed && DISMISSALS[dismissed],
    cloned: cloneWarning(space),
    forks: Object.keys(state.get("forks") ?? {}),
    waitingFor: unreadMembers(space),
    devices: devicesOf(space),
    lastExchange: state.get("round"),
    secondGenesis: state.get("secondGenesis") || undefined,
    refusals: state.get("refusals") ?? [],
  };
}

export function devicesOf(space: PrivateSpace): PrivateStatus["devices"] {
  const members = space.members();
  const own = new Set(
    heldKeys(space.home.directory).filter(({ seed }) => seed).map(({ id }) => id),
  );
  return space.directory.devices().map(({ did, id, createdAt, retired, address }) => {
    const reach = !address ? "no address" : isDialable(address) ? "serving" : "dials out";
    const standing = retired ? "retired" : members.has(did) ? reach : "not a member";
    const state = space.isRevoked({ did, id }) ? "revoked" : standing;
    return { did, id, createdAt, here: own.has(id), state };
  });
}
