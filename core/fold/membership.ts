// Who is a member, from the grants and revocations alone. Authors date their own records, so "who
// removed whom first" cannot be known, and no timestamp is used. Admins stand instead in layers by
// their distance from the founder. Any admin can revoke a plain grant, but an admin grant can be
// revoked only from its grantor's layer or a nearer one.
//
//   Fay (founder, layer 0) ─┬─ Ann (admin, 1) ── Cy (admin, 2) ── Dee (member)
//                           └─ Ben (admin, 1)
//
// Ann's grant came from layer 0, so neither Ben nor Cy can revoke it. Cy's came from layer 1, so Ben
// can. Dee then goes too, since her grant is no longer an admin's. Whether an admin grant stands
// thus depends only on layers that are settled already, and one walk outwards decides them all.
import type { Stored } from "../records/types.ts";
import { byCodeUnit } from "./order.ts";
import { entryOf } from "./partition.ts";
import type { MemberView, Problem, RemovalView } from "./views.ts";

type Grant = Stored<"addMember">;
type Removal = Stored<"removeMember">;

export interface Membership {
  members: MemberView[];
  readable: string[];
  removals: RemovalView[];
  /** Grants that only their holder has revoked. */
  resigned: Grant[];
  /** The revocations by admins that take effect. */
  revocations: Removal[];
  problems: Problem[];
}

export function foldMembership(founder: string, grants: Grant[], removals: Removal[]): Membership {
  const against = Map.groupBy(removals, (removal) => removal.value.grant);
  const layers = new Map([[founder, 0]]);

  const resigns = (grant: Grant): boolean =>
    against.get(grant.uri)?.some((removal) => removal.did === grant.value.subject) ?? false;
  const outranks = (did: string, grant: Grant): boolean =>
    layers.has(did) && (grant.value.role !== "admin" || layers.get(did)! <= layers.get(grant.did)!);
  const revoked = (grant: Grant): boolean =>
    against.get(grant.uri)?.some((removal) => outranks(removal.did, grant)) ?? false;

  const byGrantor = Map.groupBy(grants, (grant) => grant.did);
  // A map's iterator reaches entries added meanwhile, so this walks the layers in order.
  for (const [admin, layer] of layers) {
    for (const grant of byGrantor.get(admin) ?? []) {
      const { subject, role } = grant.value;
      if (role === "admin" && !layers.has(subject) && !resigns(grant) && !revoked(grant)) {
        layers.set(subject, layer + 1);
      }
    }
  }

  const problems: Problem[] = [];
  const standing = grants.filter((grant) => {
    if (layers.has(grant.did)) return !revoked(grant);
    problems.push({ uri: grant.uri, reason: "its author is not an admin" });
  });
  const resigned = standing.filter(resigns);
  const active = Map.groupBy(standing.filter((g) => !resigns(g)), (grant) => grant.value.subject);
  const members = new Map([founder, ...[...active.keys()].sort(byCodeUnit)].map((did) => {
    const held = active.get(did) ?? [];
    const agent = did !== founder && held.some((grant) => grant.value.kind === "agent");
    const member: MemberView = {
      did,
      kind: agent ? "agent" : "human",
      role: layers.has(did) ? "admin" : "member",
      founder: did === founder,
      layer: layers.get(did),
      grants: held.map((grant) => ({
        ...entryOf(grant),
        kind: grant.value.kind,
        role: grant.value.role,
      })),
    };
    return [did, member];
  }));

  const byUri = new Map(grants.map((grant) => [grant.uri, grant]));
  const revocations: Removal[] = [];
  const holding: RemovalView[] = [];
  const [given, counted] = [new Set(resigned), new Set<Grant>()];
  for (const removal of removals) {
    const { uri, did, value } = removal;
    const found = byUri.get(value.grant);
    // Readers that never read a former admin's repo lack its grants, so none may be relied on.
    const grant = found && layers.has(found.did) ? found : undefined;
    const resignation = grant && did === grant.value.subject && given.has(grant);
    if (!resignation && !(grant ? outranks(did, grant) : layers.has(did))) {
      problems.push({ uri, reason: "its author may not revoke that grant" });
      continue;
    }
    // Someone who has left is still read, and must not be able to pile up removals.
    if (resignation && counted.has(grant)) continue;
    if (resignation) counted.add(grant);
    else revocations.push(removal);
    const back = members.get(grant?.value.subject ?? value.subject);
    const restored = back && (back.role === "admin" || grant?.value.role !== "admin");
    if (!restored) holding.push({ uri, createdAt: value.createdAt, unsettled: value.unsettled });
  }

  return {
    members: [...members.values()],
    readable: [...new Set([...members.keys(), ...resigned.map((grant) => grant.value.subject)])],
    removals: holding,
    resigned,
    revocations,
    problems,
  };
}
