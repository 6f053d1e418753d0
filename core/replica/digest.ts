import { sha256 } from "@noble/hashes/sha2.js";
import { bytesToHex } from "@noble/hashes/utils.js";
import { byCodeUnit } from "../fold/order.ts";
import type { SpaceIndex } from "./index.ts";

/**
 * A hash of everything that counts. Two readers of the same repos get the same one. Problems are
 * left out, since a reader may still hold records of someone who is no longer a member.
 */
export function indexDigest(index: SpaceIndex): string {
  const [hash, encoder] = [sha256.create(), new TextEncoder()];
  const add = (value: unknown): void =>
    void hash.update(encoder.encode(JSON.stringify(value, inKeyOrder) + "\n"));
  const space = index.space();
  const goals = index.goals();
  add(space);
  add(goals);
  add(index.requests());
  add(index.artifacts());
  for (const need of ["review", "checks", "observation"] as const) add(index.needing(need));
  for (const { did } of space.members) add(index.inbox(did, undefined, Number.MAX_SAFE_INTEGER));
  for (const { uri } of [...space.projects, ...goals]) add(index.target(uri));
  add(index.images().map(({ uri, cid }) => [uri, cid]));
  return bytesToHex(hash.digest());
}

/** A record's writer holds its fields in the order written, and every other reader in the repo's. */
function inKeyOrder(_key: string, value: unknown): unknown {
  if (!(value instanceof Object) || Array.isArray(value)) return value;
  return Object.fromEntries(Object.entries(value).sort(([a], [b]) => byCodeUnit(a, b)));
}
