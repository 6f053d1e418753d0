// What still counts of people who are no longer members.
//
// A repo's owner can rewrite or delete anything in it, and nobody reads a removed member's repo. So
// what is to stay is copied. Say Ann made a project, and Ben retires her. Ben writes her records into
// `recordCopies` in his own repo, and a `formerMember` that pins those. Once her grant is revoked, the
// fold takes the copies under her URIs and ignores her repo, whatever she does to it afterwards.
import { idOf } from "../records/slot.ts";
import type { Kind, Stored } from "../records/types.ts";
import { pin, recordUri } from "../records/uri.ts";
import type { Membership } from "./membership.ts";
import { byCodeUnit } from "./order.ts";
import type { Partition } from "./partition.ts";
import { mapByUri, pinned } from "./folding.ts";
import type { FormerView } from "./views.ts";

export interface Kept {
  former: FormerView[];
  /** Under their first authors' URIs. */
  records: Stored[];
}

export function foldFormer(partition: Partition, { members, resigned }: Membership): Kept {
  const roles = new Map(members.map(({ did, role }) => [did, role]));
  const left = new Map(resigned.map(({ value }) => [value.subject, value]));
  const all = partition.of("formerMember").filter(({ value }) => !roles.has(value.subject));
  const own = all.filter(({ did, value }) => did === value.subject && left.has(did));
  const byAdmins = all.filter(({ did }) => roles.get(did) === "admin");
  const winners = new Map([...own, ...byAdmins].map((record) => [record.value.subject, record]));

  const pages = mapByUri(partition.of("recordCopies"));
  const records = new Map<string, Stored>();
  const former = [...winners.values()].map((record): FormerView => {
    const { did: keeper, value: { subject: did, retired, copies, createdAt } } = record;
    // Those who leave cannot give themselves a standing that they never had.
    const { kind, role } = keeper === did ? left.get(did)! : record.value;
    const missing: string[] = [];
    for (const ref of mapByUri(copies).values()) {
      const page = pinned(pages, ref);
      if (page?.did !== keeper || page.value.subject !== did) missing.push(ref.uri);
      else for (const copy of originalsOf(page)) records.set(copy.uri, copy);
    }
    return { ...pin(record), did, kind, role, retired, keeper, createdAt, missing };
  });
  return {
    former: former.sort((a, b) => byCodeUnit(a.did, b.did)),
    records: [...records.values()],
  };
}

function originalsOf({ value }: Stored<"recordCopies">): Stored[] {
  const [did, kind] = [value.subject, value.kind as Kind];
  return value.records.map(({ rkey, cid, json }) => {
    const uri = recordUri(did, kind, rkey);
    const value = JSON.parse(json);
    return { uri, cid, id: idOf(uri, kind, value), did, kind, value };
  });
}
