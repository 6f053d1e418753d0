import { RadialError } from "../errors.ts";
import { foldMembership, type Membership } from "../fold/membership.ts";
import { Partition, SPACE_PARTITION } from "../fold/partition.ts";
import { isUnsettled } from "../fold/rules.ts";
import type { MemberKind, Role } from "../fold/views.ts";
import type { Ref, Stored } from "../records/types.ts";
import { splitUri } from "../records/uri.ts";
import {
  type ActionContext,
  draft,
  indexOf,
  isMisdated,
  MAX_RECORD_BYTES,
  now,
  requireAdmin,
  requireMember,
  writeOne,
} from "./write.ts";

/** The lexicon's bound on a removal's list, and the share of a record that the list may take. */
const MAX_LISTED = 5000;
const MAX_LISTED_BYTES = 800_000;
const MAX_REVOCATIONS_PER_WRITE = 200;

export interface Removed {
  refs: Ref[];
  /** Those who were members only by the removed one's grants. */
  alsoRemoved: string[];
  /** How many unsettled requests were too many to list, and so are now held. */
  held: number;
}

type Revocation = { grant: string; subject: string };

export interface MemberInput {
  did: string;
  kind: MemberKind;
  role: Role;
}

export async function addMember(context: ActionContext, input: MemberInput): Promise<Ref> {
  const index = indexOf(context);
  const { did, kind, role } = input;
  requireAdmin(index, context.actor, "add a member");
  const member = index.member(did);
  if (member?.founder) {
    throw new RadialError(
      `${did} founded this space and stays its human admin; an agent needs an account of its own`,
    );
  }
  if (
    member &&
    (member.kind === "agent" && kind === "human" || member.role === "admin" && role === "member")
  ) {
    throw new RadialError(
      `${did} is already in this space as ${member.kind} ${member.role}, which a further grant ` +
        "cannot undo; run `radial member remove` first",
    );
  }
  const same = member?.grants.find((grant) =>
    grant.author === context.actor.did && grant.kind === kind && grant.role === role
  );
  if (same) return { uri: same.uri, cid: same.cid };
  return await writeOne(context, "addMember", { subject: did, kind, role });
}

/** Revokes each active grant of a member. */
export async function removeMember(
  context: ActionContext,
  { did }: { did: string },
): Promise<Removed> {
  const { bus, actor, signal } = context;
  const index = indexOf(context);
  const { uri: space, founder } = index.space();
  if (did === founder) {
    throw new RadialError(
      `${did} founded this space and cannot be removed; to go on without them, create a new space`,
    );
  }
  if (did === actor.did) requireMember(index, actor);
  else requireAdmin(index, actor, "remove someone else");

  const partition = new Partition(bus.replica.partition(SPACE_PARTITION));
  const membershipWith = (planned: Revocation[]): Membership =>
    foldMembership(founder, partition.of("addMember"), [
      ...partition.of("removeMember"),
      ...planned.map((revocation) => asRecord(actor.did, space, revocation)),
    ]);
  const before = membershipWith([]);
  // Grants to oneself lapse with the rest, and could be too many to revoke.
  const grants = [
    ...index.member(did)?.grants ?? [],
    ...before.resigned.filter(({ value }) => value.subject === did),
  ].filter(({ uri }) => splitUri(uri).did !== did);
  if (grants.length === 0) {
    throw new RadialError(`${did} is not a member of this space; see \`radial member list\``);
  }
  const planned = plan(
    before,
    grants.map(({ uri }) => ({ grant: uri, subject: did })),
    membershipWith,
  );

  const after = new Set(membershipWith(planned).members.map((member) => member.did));
  if (after.has(did)) {
    throw new RadialError(
      `${did} was made an admin from nearer the founder than you, so your removal would not ` +
        "count; ask the admin who added them, or the founder",
    );
  }
  const readmitted = [...after].filter((member) => !index.member(member));
  if (readmitted.length > 0) {
    throw new RadialError(
      `removing ${did} would undo their removal of ${readmitted.join(", ")}; ` +
        "ask an admin nearer the founder to remove them",
    );
  }

  // Dated after every request that stays, so that none looks new and runs again.
  const requests = index.requests().filter(({ author }) => after.has(author));
  const createdAt = now(requests.findLast((each) => !isMisdated(each.createdAt))?.createdAt);
  const pending = requests.filter(isUnsettled).map(({ uri }) => uri);
  const unsettled = newestThatFit(pending);

  // Should a long removal stop half way, what keeps people out has been written first.
  const rank = ({ grant, subject }: Revocation): number =>
    subject !== did ? 0 : after.has(splitUri(grant).did) ? 1 : 2;
  const drafts = planned.toSorted((a, b) => rank(a) - rank(b))
    .map((each) => draft("removeMember", { space, ...each, unsettled, createdAt }));
  const largest = drafts.reduce((most, each) => Math.max(most, JSON.stringify(each).length), 0);
  const perWrite = Math.min(Math.floor(MAX_RECORD_BYTES / largest), MAX_REVOCATIONS_PER_WRITE);
  const refs: Ref[] = [];
  while (drafts.length > 0) {
    refs.push(...await bus.write(actor, drafts.splice(0, perWrite), signal));
  }
  const alsoRemoved = before.members.map((member) => member.did)
    .filter((member) => member !== did && !after.has(member));
  return { refs, alsoRemoved, held: pending.length - unsettled.length };
}

function newestThatFit(uris: string[]): string[] {
  let bytes = 0;
  return uris.slice(-MAX_LISTED).reverse()
    .filter((uri) => (bytes += uri.length) <= MAX_LISTED_BYTES).reverse();
}

/** Adds the revocations by departing admins that would otherwise lapse and let someone back in. */
function plan(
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
  return plan(before, [...planned, ...reissued.values()], membershipWith);
}

/** A revocation as the fold would see it, before it is written. */
function asRecord(did: string, space: string, revocation: Revocation): Stored<"removeMember"> {
  const value = { space, ...revocation, unsettled: [], createdAt: now() };
  return { uri: "", cid: "", id: "", did, kind: "removeMember", value };
}
