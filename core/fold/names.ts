// A did:key has no handle, so the space names it. Anyone can choose any name, which is why none may
// look like a handle or a DID, and why two who choose the same one are both shown with their keys' ends.
import { isHandle } from "../identity/syntax.ts";
import type { Partition } from "./partition.ts";
import { nameKey, type Roster } from "./rules.ts";

const KEY_END_LENGTH = 6;

/** Why a text cannot be someone's name, if it cannot. */
export function problemWithName(name: string): string | false {
  return isHandle(name.trim()) && "it looks like a handle" ||
    /[~@:\p{Cc}\p{Cf}]/u.test(name) && "it has one of ~ @ : or an invisible character" ||
    name.trim() === "" && "it is blank";
}

function withKeyEnd(name: string, did: string): string {
  return `${name}~${did.slice(-KEY_END_LENGTH)}`;
}

/** By DID. Those who have gone keep theirs, for the work that stays. */
export function foldNames(partition: Partition, roster: Roster): Record<string, string> {
  const records = partition.of("memberName").filter(({ did, value: { subject, name } }) =>
    subject.startsWith("did:key:") && (did === subject || roster.isAdmin(did)) &&
    (roster.member(subject) ?? roster.former(subject)) && !problemWithName(name)
  );
  const latest = new Map(records.map(({ value }) => [value.subject, value.name]));
  const alike = Map.groupBy(latest.values(), nameKey);
  return Object.fromEntries([...latest].map(([did, name]) => [
    did,
    alike.get(nameKey(name))!.length > 1 ? withKeyEnd(name, did) : name,
  ]));
}
