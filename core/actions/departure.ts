// Works out all that follows from one member's going, before anything is written.
import { countedClaims } from "../claims/turns.ts";
import { RadialError } from "../errors.ts";
import { foldFormer } from "../fold/former.ts";
import { foldMembership, type Membership } from "../fold/membership.ts";
import { Partition, SPACE_PARTITION } from "../fold/partition.ts";
import type { MemberKind, Role } from "../fold/views.ts";
import { canBeCopied } from "../records/copies.ts";
import type { Kind, Records, Stored } from "../records/types.ts";
import { splitUri } from "../records/uri.ts";
import type { SpaceIndex } from "../replica/index.ts";
import { foundationsAmong } from "./copies.ts";
import { type ActionContext, indexOf, now, requireAdmin, requireMember } from "./write.ts";

export type Revocation = { grant: string; subject: string };
export type Grant = { subject: string; kind: MemberKind; role: Role };

/** Someone who will not be a member, and what will stay of theirs. */
export interface Keeping extends Grant {
  retired: boolean;
  records: Stored[];
  /** After the earlier words on them that it replaces. */
  createdAt: string;
}

export interface Departure {
  retired: boolean;
  /** All that the member wrote, and the part of it that stays. */
  own: Stored[];
  kept: Stored[];
  /** The actor's grants in place of the member's, so that those whom they added stay. */
  regrants: Grant[];
  revocations: Revocation[];
  keepings: Keeping[];
  /** Those who were members only by the member's grants. They are retired. */
  alsoRemoved: string[];
  remaining: Set<string>;
}

/** Leaving always retires. Someone who has gone already can still be retired or removed by an admin. */
export function planDeparture(
  context: ActionContext,
  { did, retire }: { did: string; retire: boolean },
): Departure {
  const { bus, actor } = context;
  const index = indexOf(context);
  const { uri: space, founder, former } = index.space();
  if (did === founder) {
    throw new RadialError(
      `${did} founded this space and cannot be removed; to go on without them, create a new space`,
    );
  }
  const leaving = did === actor.did;
  if (leaving) requireMember(index, actor);
  else requireAdmin(index, actor, `${retire ? "retire" : "remove"} someone else`);
  const retired = retire || leaving;

  const partition = new Partition(bus.replica.partition(SPACE_PARTITION));
  const unwritten = <K extends Kind>(kind: K, fields: object): Stored<K> => {
    const value = { space, unsettled: [], ...fields, createdAt: now() } as unknown as Records[K];
    return { uri: "", cid: "", id: "", did: actor.did, kind, value };
  };
  const membershipWith = (revocations: Revocation[], grants: Grant[] = []): Membership =>
    foldMembership(
      founder,
      [...partition.of("addMember"), ...grants.map((it) => unwritten("addMember", it))],
      [...partition.of("removeMember"), ...revocations.map((it) => unwritten("removeMember", it))],
    );
  const before = membershipWith([]);
  const resigned = before.resigned.filter(({ value }) => value.subject === did);
  const gone = former.find((each) => each.did === did);
  const standing = index.member(did) ?? gone ?? resigned.at(-1)?.value;
  if (!standing) {
    throw new RadialError(`${did} is not a member of this space; see \`radial member list\``);
  }
  if (retired && gone && !(gone.retired && gone.keeper === did)) {
    throw new RadialError(
      `${did} is ${
        gone.retired ? "retired" : "removed"
      } already; \`radial member add\` restores them`,
    );
  }
  // Grants to oneself lapse with the rest, and could be too many to revoke.
  const revoking = (grants: { uri: string }[]): Revocation[] =>
    grants.filter(({ uri }) => splitUri(uri).did !== did)
      .map(({ uri }) => ({ grant: uri, subject: did }));
  const active = revoking(index.member(did)?.grants ?? []);
  // A grant that only its holder has revoked would come back if they deleted that record.
  const givenUp = membershipWith(active).resigned.filter(({ value }) => value.subject === did);
  const direct = leaving ? active : [...active, ...revoking(givenUp)];
  const regrants = retired && !leaving ? lapsing(before, membershipWith(direct), did) : [];
  const revocations = withReissued(before, direct, (them) => membershipWith(them, regrants));
  const after = membershipWith(revocations, regrants);
  const remaining = new Set(after.members.map((member) => member.did));
  checkOutcome(did, remaining, new Set(before.members.map((member) => member.did)));

  const recordsOf = (author: string): Stored[] =>
    index.recordsBy(author).filter(({ kind }) => canBeCopied(kind));
  const earlier = (subject: string): Stored<"formerMember">[] =>
    partition.of("formerMember").filter((record) =>
      record.value.subject === subject &&
      (record.did === actor.did || index.member(record.did)?.role === "admin")
    );
  const keeping = (subject: string, { kind, role }: Omit<Grant, "subject">, retired: boolean) => (
    { subject, kind, role, retired, createdAt: now(earlier(subject).at(-1)?.value.createdAt) }
  );

  // What a departing admin kept of others lapses with them, and is kept anew.
  const lasting = new Set(foldFormer(partition, after).former.map(({ uri }) => uri));
  const dependents = before.members.filter((it) => it.did !== did && !remaining.has(it.did));
  const others = [
    ...dependents.map((member) => keeping(member.did, member, true)),
    ...former.filter((it) => it.did !== did && !remaining.has(it.did) && !lasting.has(it.uri))
      .map((each) => keeping(each.did, each, each.retired)),
  ].map((each) => ({ ...each, records: recordsOf(each.subject) }));
  if (leaving && others.length > 0) {
    throw new RadialError(
      `the work of ${
        others.map(({ subject }) => subject).join(", ")
      } counts only while you are an ` +
        `admin; ask the admin who added you, or the founder, to run \`radial member retire ${did}\``,
    );
  }

  const own = recordsOf(did);
  const kept = [...retired ? own : foundationsAmong(index, did, own), ...turnsTakenBy(index, did)];
  const worthSaying = retired || gone || kept.length > 0 || earlier(did).length > 0;
  const keepings = worthSaying
    ? [...others, { ...keeping(did, standing, retired), records: kept }]
    : others;
  const alsoRemoved = dependents.map((member) => member.did);
  return { retired, own, kept, regrants, revocations, keepings, alsoRemoved, remaining };
}

/** The claims without which an unfinished request would get back turns that it has had. */
function turnsTakenBy(index: SpaceIndex, did: string): Stored[] {
  const counted = new Set(
    index.requests({ states: ["open", "waiting", "parked"] }).filter(({ maxTurns }) => maxTurns)
      .flatMap(countedClaims).map(({ uri }) => uri),
  );
  return index.recordsBy(did).filter(({ uri }) => counted.has(uri));
}

function checkOutcome(did: string, remaining: Set<string>, members: Set<string>): void {
  if (remaining.has(did)) {
    throw new RadialError(
      `${did} was made an admin from nearer the founder than you, so your removal would not ` +
        "count; ask the admin who added them, or the founder",
    );
  }
  const readmitted = [...remaining.difference(members)];
  if (readmitted.length > 0) {
    throw new RadialError(
      `removing ${did} would undo their removal of ${readmitted.join(", ")}; ` +
        "ask an admin nearer the founder to remove them",
    );
  }
}

/** The grants by `did` without which someone would lose their membership, kind or role. */
function lapsing(before: Membership, after: Membership, did: string): Grant[] {
  const left = new Map(after.members.map((member) => [member.did, member]));
  return before.members
    .filter((member) => member.did !== did && member.grants.some(({ author }) => author === did))
    .filter((it) => left.get(it.did)?.role !== it.role || left.get(it.did)?.kind !== it.kind)
    .map(({ did: subject, kind, role }) => ({ subject, kind, role }));
}

/** Adds the revocations by departing admins that would otherwise lapse and let someone back in. */
function withReissued(
  before: Membership,
  planned: Revocation[],
  membershipWith: (planned: Revocation[]) => Membership,
): Revocation[] {
  const active = ({ members }: Membership): string[] =>
    members.flatMap((member) => member.grants.map((grant) => grant.uri));
  const revived = new Set(active(membershipWith(planned)))
    .difference(new Set([...active(before), ...planned.map(({ grant }) => grant)]));
  const reissued = new Map(
    before.revocations.filter(({ value }) => revived.has(value.grant))
      .map(({ value: { grant, subject } }) => [grant, { grant, subject }]),
  );
  if (reissued.size === 0) return planned;
  return withReissued(before, [...planned, ...reissued.values()], membershipWith);
}
