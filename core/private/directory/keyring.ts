import { join } from "node:path";
import { RadialError } from "../../errors.ts";
import { newSeed, signingKey } from "../../identity/did-key.ts";
import { waitForLock } from "../../lock.ts";
import { deviceIdOf } from "../envelope.ts";
import { readStored, writeStored } from "../../stored.ts";

const LOCK_TIMEOUT_MS = 30_000;

/** A device key of this machine. Rotating one out erases its seed. */
export interface HeldKey {
  did: string;
  id: string;
  key: string;
  createdAt: string;
  seed?: string;
}

export type ActiveKey = Required<HeldKey>;

export function heldKeys(dataDir: string): HeldKey[] {
  const path = join(dataDir, "devices.json");
  const stored = readStored<{ keys: HeldKey[] }>(path);
  if (stored === undefined) return [];
  if (Array.isArray(stored?.keys)) return stored.keys;
  throw new RadialError(`${path} is damaged; move it away, and new device keys will be made`);
}

export function activeKey(dataDir: string, did: string): ActiveKey | undefined {
  return heldKeys(dataDir).find((key): key is ActiveKey => key.did === did && !!key.seed);
}

export async function ensureKey(dataDir: string, did: string): Promise<ActiveKey> {
  if (!activeKey(dataDir, did)) {
    await edit(dataDir, (keys) => activeKey(dataDir, did) ? keys : [...keys, newKey(did)]);
  }
  return activeKey(dataDir, did)!;
}

export function newKey(did: string, createdAt: string = new Date().toISOString()): ActiveKey {
  const seed = newSeed();
  const key = signingKey(seed).did;
  return { did, id: deviceIdOf(key), key, createdAt, seed };
}

/** Makes `next` its identity's one active key. */
export function replaceKey(dataDir: string, next: ActiveKey): Promise<void> {
  return edit(dataDir, (keys) => [
    ...keys.map((key) => key.did === next.did ? { ...key, seed: undefined } : key),
    next,
  ]);
}

async function edit(dataDir: string, change: (keys: HeldKey[]) => HeldKey[]): Promise<void> {
  using _lock = await waitForLock(
    join(dataDir, "private", "devices.lock"),
    AbortSignal.timeout(LOCK_TIMEOUT_MS),
  );
  await writeStored(join(dataDir, "devices.json"), { keys: change(heldKeys(dataDir)) });
}
