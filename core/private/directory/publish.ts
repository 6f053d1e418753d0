import type { Actor, Write } from "../../bus.ts";
import { RadialError } from "../../errors.ts";
import type { Home } from "../../home.ts";
import { isDidKey, type SigningKey, signingKey } from "../../identity/did-key.ts";
import type { Records } from "../../records/types.ts";
import { collectionOf } from "../../records/uri.ts";
import { IDENTITY_KEY, parseEnvelope, seal } from "../envelope.ts";
import { admit } from "../gate.ts";
import { revisionAfter } from "../revision.ts";
import type { PrivateSpace } from "../space.ts";
import type { DirectoryKind } from "./directory.ts";
import { type ActiveKey, ensureKey, type HeldKey } from "./keyring.ts";

export function deviceRecord({ id, key, createdAt }: HeldKey): Write<"device"> {
  return { kind: "device", rkey: id, value: { key, createdAt }, mode: "create" };
}

export function addressRecord(
  id: string,
  fields: Omit<Records["deviceAddress"], "createdAt">,
): Write<"deviceAddress"> {
  const value = { ...fields, createdAt: new Date().toISOString() };
  return { kind: "deviceAddress", rkey: id, value, mode: "put" };
}

/** Writes directory records where their identity keeps them, and into each of `spaces`. */
export async function publish(
  home: Home,
  actor: Actor,
  writes: Write<DirectoryKind>[],
  spaces: PrivateSpace[],
  signal?: AbortSignal,
): Promise<void> {
  if (isDidKey(actor.did)) {
    const key = identityKey(home, actor);
    for (const space of spaces) for (const write of writes) sealRecord(space, key, write);
    return;
  }
  const { writePublic } = await import("../../pds/write.ts");
  const { readRepo } = await import("./repos.ts");
  await writePublic(home, actor, writes, signal);
  for (const space of spaces) await readRepo(space, actor.did, signal);
}

/** The actor's key on this machine, made and published if the space does not know it yet. */
export async function ensureDevice(
  space: PrivateSpace,
  actor: Actor,
  signal?: AbortSignal,
): Promise<ActiveKey> {
  const key = await ensureKey(space.home.directory, actor.did);
  if (!space.directory.device(actor.did, key.id)) {
    await publish(space.home, actor, [deviceRecord(key)], [space], signal);
  }
  return key;
}

function identityKey(home: Home, actor: Actor): SigningKey {
  const profile = home.profiles.get(actor.profile);
  if (profile.kind === "key" && profile.did === actor.did) return signingKey(profile.privateKey);
  throw new RadialError(
    `the profile ${actor.profile} does not hold ${actor.did}; run \`radial identity restore\``,
  );
}

function sealRecord(space: PrivateSpace, key: SigningKey, { kind, rkey, value }: Write): void {
  const { did } = key;
  const collection = collectionOf(kind);
  space.replica.db.transaction(() => {
    const revs = space.directory.envelopes(did, rkey).map((bytes) => parseEnvelope(bytes).rev);
    const rev = revisionAfter(revs.sort().at(-1));
    const header = { space: space.uri, did, collection, rkey, rev, device: IDENTITY_KEY };
    const envelope = seal(header, { ...value, $type: collection }, key);
    // An invitee shows these in its hello before its grant has arrived.
    space.directory.put(envelope);
    admit(space, [envelope], { waiting: "keep" });
  });
}
