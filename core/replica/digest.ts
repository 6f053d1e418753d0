import { createHash } from "node:crypto";
import type { SpaceIndex } from "./index.ts";

/**
 * A hash of everything that counts. Two readers of the same repos get the same one. Problems are
 * left out, since a reader may still hold records of someone who is no longer a member.
 */
export function indexDigest(index: SpaceIndex): string {
  const hash = createHash("sha256");
  const add = (value: unknown): void => void hash.update(JSON.stringify(value) + "\n");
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
  return hash.digest("hex");
}
