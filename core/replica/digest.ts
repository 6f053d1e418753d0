import { sha256 } from "@noble/hashes/sha2.js";
import { bytesToHex } from "@noble/hashes/utils.js";
import type { SpaceIndex } from "./index.ts";

/**
 * A hash of everything that counts. Two readers of the same repos get the same one. Problems are
 * left out, since a reader may still hold records of someone who is no longer a member.
 */
export function indexDigest(index: SpaceIndex): string {
  const [hash, encoder] = [sha256.create(), new TextEncoder()];
  const add = (value: unknown): void =>
    void hash.update(encoder.encode(JSON.stringify(value) + "\n"));
  const space = index.space();
  const goals = index.goals();
  add(space);
  add(goals);
  add(index.requests());
  add(index.artifacts());
  for (const need of ["review", "checks", "observation"] as const) add(index.needing(need));
  for (const { did } of space.members) add(index.inbox(did));
  for (const { uri } of [...space.projects, ...goals]) add(index.target(uri));
  add(index.images().map(({ uri, cid }) => [uri, cid]));
  return bytesToHex(hash.digest());
}
