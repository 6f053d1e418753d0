// Identities that are only a key: no account, no server, and no way back if the key is lost.
import type { Actor } from "../bus.ts";
import { RadialError } from "../errors.ts";
import { newSeed, SEED_PATTERN, signingKey } from "./did-key.ts";
import { Profiles } from "./profiles.ts";

const BACKUP_PREFIX = "radial-identity-";
const BACKUP_VERSION = 1;

export function createLocalIdentity(dataDir: string, name: string): Promise<Actor> {
  return saveKey(new Profiles(dataDir), name, newSeed());
}

/** The profile of that name, which is a new did:key if there was none. */
export async function ensureLocalIdentity(dataDir: string, name: string): Promise<Actor> {
  const profiles = new Profiles(dataDir);
  return profiles.find(name) ? profiles.actor(name) : await createLocalIdentity(dataDir, name);
}

/** The text of a backup. Whoever reads it can act as the identity. */
export function backUpIdentity(dataDir: string, name?: string): { actor: Actor; text: string } {
  const profile = new Profiles(dataDir).get(name);
  if (profile.kind !== "key") {
    throw new RadialError(
      `the profile ${profile.name} is an atproto account, which needs no backup; ` +
        "`radial auth login` restores it",
    );
  }
  const lines = [BACKUP_PREFIX + BACKUP_VERSION, profile.name, profile.did, profile.privateKey];
  return { actor: { profile: profile.name, did: profile.did }, text: `${lines.join("\n")}\n` };
}

export async function restoreIdentity(
  dataDir: string,
  text: string,
  name?: string,
): Promise<Actor> {
  const [format, savedName, did, seed = "", ...rest] = text.trim().split(/\s+/);
  if (!format.startsWith(BACKUP_PREFIX)) {
    throw new RadialError("that is not an identity backup; `radial identity backup` writes one");
  }
  if (format !== BACKUP_PREFIX + BACKUP_VERSION) {
    throw new RadialError("the backup was written by a newer Radial; upgrade this one");
  }
  if (rest.length > 0 || !SEED_PATTERN.test(seed) || signingKey(seed).did !== did) {
    throw new RadialError(
      "the backup is damaged: its key does not match its DID; use another copy",
    );
  }
  return await saveKey(new Profiles(dataDir), name ?? savedName, seed);
}

async function saveKey(profiles: Profiles, name: string, privateKey: string): Promise<Actor> {
  const { did } = signingKey(privateKey);
  const taken = profiles.find(name);
  if (taken && taken.did !== did) {
    throw new RadialError(`the profile ${name} is already ${taken.did}; give another --profile`);
  }
  await profiles.save({ kind: "key", name, did, privateKey });
  return { profile: name, did };
}
