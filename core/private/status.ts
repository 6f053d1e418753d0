import { indexDigest } from "../replica/digest.ts";
import { unreadMembers } from "./bus.ts";
import { isEndpointHeld } from "./endpoint/identity.ts";
import type { PrivateSpace } from "./space.ts";
import type { Round } from "./state.ts";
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
  /** Whether a daemon, or `radial private serve`, holds the endpoint. */
  carried: boolean;
  /** Members that this replica has yet to hear from. */
  waitingFor: string[];
  devices: {
    did: string;
    id: string;
    state: "serving" | "dials out" | "no address" | "retired" | "not a member";
  }[];
  lastExchange?: Round;
  secondGenesis?: string;
  refusals: { at: string; message: string }[];
}

export function statusOf(space: PrivateSpace): PrivateStatus {
  const { uri, founder, state, replica: { index } } = space;
  const { genesis, founderKey } = space.pins();
  const members = space.members();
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
    waitingFor: unreadMembers(space),
    devices: space.directory.devices().map(({ did, id, retired, address }) => {
      const reach = !address ? "no address" : isDialable(address) ? "serving" : "dials out";
      return { did, id, state: retired ? "retired" : members.has(did) ? reach : "not a member" };
    }),
    lastExchange: state.get("round"),
    secondGenesis: state.get("secondGenesis") || undefined,
    refusals: state.get("refusals") ?? [],
  };
}
