// A copied data directory has the original's keys, and its endpoint, so peers take the two for one.
import { parse as parseTid } from "@atcute/tid";
import { RadialError } from "../../errors.ts";
import type { Home } from "../../home.ts";
import { newSeed } from "../../identity/did-key.ts";
import { tryLock } from "../../lock.ts";
import { writeStored } from "../../stored.ts";
import { endpointKeyPath, endpointLockPath } from "../endpoint/identity.ts";
import type { Envelope } from "../envelope.ts";
import type { PrivateSpace } from "../space.ts";
import { heldKeys, newKey, replaceKey } from "./keyring.ts";

function activeIds({ directory }: Home): Set<string> {
  return new Set(heldKeys(directory).filter(({ seed }) => seed).map(({ id }) => id));
}

/** Of envelopes from elsewhere, those that a key of this machine signed and this replica never had. */
export function strangelyOwn(space: PrivateSpace, envelopes: Envelope[]): Envelope[] {
  const own = activeIds(space.home);
  const begun = space.state.get("begun") ?? 0;
  return envelopes.filter(({ id, device, rev }) =>
    own.has(device) && parseTid(rev).timestamp / 1000 > begun && !space.store.has(id)
  );
}

/** What to tell the user while this machine still has a key that another has signed with. */
export function cloneWarning(space: PrivateSpace): string | undefined {
  const cloned = new Set(space.state.get("cloned"));
  const [id] = cloned.size > 0 ? cloned.intersection(activeIds(space.home)) : [];
  return id && `Another machine has signed with this one's device key ${id}, so its data ` +
      "directory was copied or restored. The work of both is kept. Run `radial device separate` " +
      "on each copy that is in use; if you made no copy, revoke that key.";
}

/** Gives this machine device keys and an endpoint of its own. The other copy's stay as they are. */
export async function separate(home: Home): Promise<{ did: string; id: string }[]> {
  using lock = tryLock(endpointLockPath(home.directory));
  if (!lock) {
    throw new RadialError("this machine's endpoint is in use; stop radiald and `radial web` first");
  }
  const keys = heldKeys(home.directory).filter(({ seed }) => seed).map(({ did }) => newKey(did));
  await writeStored(endpointKeyPath(home.directory), { seed: newSeed() });
  for (const key of keys) await replaceKey(home.directory, key);
  return keys.map(({ did, id }) => ({ did, id }));
}
