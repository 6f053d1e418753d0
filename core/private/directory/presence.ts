// Tells the directory where this machine's devices can be reached.
import type { Actor } from "../../bus.ts";
import { RadialError } from "../../errors.ts";
import { isDidKey } from "../../identity/did-key.ts";
import type { PrivateSpace } from "../space.ts";
import type { Address } from "../wire/transport.ts";
import { heldKeys } from "./keyring.ts";
import { addressRecord, ensureDevice, publish } from "./publish.ts";
import { readRepo } from "./repos.ts";

export interface Presence {
  address: Address;
  /** Whether the endpoint stays up to be dialled. If not, it publishes its id alone. */
  serving: boolean;
  usesRelays: boolean;
}

/**
 * The profiles that take part in a space from this machine: `extra`, joiners, and members with a
 * key. A replica restored from an archive has none of those, so there it is every member.
 */
export function localActors(space: PrivateSpace, extra: Actor[] = []): Actor[] {
  const { profiles, directory } = space.home;
  const members = space.members();
  const keyed = new Set(heldKeys(directory).map(({ did }) => did)).intersection(members);
  const chosen = new Set([...space.state.get("joined") ?? [], ...keyed]);
  const dids = chosen.size + extra.length > 0 ? chosen : members;
  const found = profiles.list().filter(({ did }) => dids.has(did))
    .map(({ name, did }) => ({ profile: name, did }));
  return [...new Map([...found, ...extra].map((actor) => [actor.did, actor])).values()];
}

/** Writes the device's address if, and only if, the directory has another. */
export async function publishPresence(
  space: PrivateSpace,
  actor: Actor,
  presence: Presence,
  signal: AbortSignal,
): Promise<void> {
  const { id } = await ensureDevice(space, actor, signal);
  const change = (): Address | undefined => {
    const device = space.directory.device(actor.did, id);
    if (!device?.retired) return changedAddress(actor.did, device?.address, presence);
    throw new RadialError(
      `device ${id} has been retired; \`radial device rotate\` enrols a new one`,
    );
  };
  // Another machine may have retired this device since the repo was last read.
  if (change() && !isDidKey(actor.did)) await readRepo(space, actor.did, signal);
  const address = change();
  if (address) await publish(space.home, actor, [addressRecord(id, address)], [space], signal);
}

function changedAddress(
  did: string,
  published: Address | undefined,
  { address: { endpoint, relays, addresses }, serving, usesRelays }: Presence,
): Address | undefined {
  const current = published?.endpoint === endpoint ? published : undefined;
  if (!serving) return current ? undefined : { endpoint, relays: [], addresses: [] };
  const next = {
    endpoint,
    // Between relays, the last one is still the best guess.
    relays: usesRelays && relays.length === 0 ? current?.relays ?? [] : relays.toSorted(),
    // An account's directory is public, so it names IP addresses only when nothing else would do.
    addresses: usesRelays && !isDidKey(did) ? [] : addresses,
  };
  return JSON.stringify(next) === JSON.stringify(current) ? undefined : next;
}
