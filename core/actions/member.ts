import type { Write } from "../bus.ts";
import { RadialError } from "../errors.ts";
import { isUnsettled } from "../fold/rules.ts";
import type { MemberKind, Role } from "../fold/views.ts";
import type { Ref } from "../records/types.ts";
import { splitUri } from "../records/uri.ts";
import { draftCopies } from "./copies.ts";
import { type Departure, type Keeping, planDeparture, type Revocation } from "./departure.ts";
import {
  type ActionContext,
  draft,
  indexOf,
  isMisdated,
  MAX_RECORD_BYTES,
  now,
  requireAdmin,
  writeOne,
} from "./write.ts";

/** The lexicon's bound on a removal's list, and the share of a record that the list may take. */
const MAX_LISTED = 5000;
const MAX_LISTED_BYTES = 800_000;
const MAX_RECORDS_PER_WRITE = 200;

export interface Removed {
  refs: Ref[];
  /** Those who were members only by the removed one's grants. Their work stays. */
  alsoRemoved: string[];
  /** How many unsettled requests were too many to list, and so are now held. */
  held: number;
}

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
  if (member?.kind === "human" && kind === "agent") {
    throw new RadialError(
      `${
        context.nameOf?.(did) ?? did
      } is already a person in this space, and as an agent could no ` +
        "longer ask for or approve work; give the agent an account of its own, or remove them first",
    );
  }
  const same = member?.grants.find((grant) =>
    grant.author === context.actor.did && grant.kind === kind && grant.role === role
  );
  if (same) return { uri: same.uri, cid: same.cid };
  return await writeOne(context, "addMember", { subject: did, kind, role });
}

/** Revokes a member's grants. Of their records, only those that others' work stands on stay. */
export async function removeMember(
  context: ActionContext,
  { did }: { did: string },
): Promise<Removed> {
  return await depart(context, did, planDeparture(context, { did, retire: false }));
}

/** Revokes a member's grants, and keeps all that they have written as it is now. */
export async function retireMember(
  context: ActionContext,
  { did }: { did: string },
): Promise<Removed> {
  return await depart(context, did, planDeparture(context, { did, retire: true }));
}

/** What is written before the revocations does no harm alone, so a failure half way loses nothing. */
async function depart(context: ActionContext, did: string, plan: Departure): Promise<Removed> {
  const index = indexOf(context);
  const { space } = context.bus.replica;
  const { regrants, keepings, remaining, alsoRemoved } = plan;
  const kept = keepings.map((each) => ({
    ...each,
    pages: draftCopies(space, each.subject, each.records),
  }));
  await writeAll(
    context,
    regrants.map((grant) => draft("addMember", { space, ...grant, createdAt: now() })),
  );
  const words: Ref[] = [];
  for (const each of kept) words.push(await keep(context, each));

  // Dated after every request that stays, so that none looks new and runs again.
  const commissions = plan.retired && did !== context.actor.did;
  const requests = index.requests().filter(({ author }) =>
    author === did ? commissions : !alsoRemoved.includes(author)
  );
  const createdAt = now(requests.findLast((each) => !isMisdated(each.createdAt))?.createdAt);
  const pending = requests.filter(isUnsettled).map(({ uri }) => uri);
  const unsettled = newestThatFit(pending);

  // Should a long removal stop half way, what keeps people out has been written first.
  const rank = ({ grant, subject }: Revocation): number =>
    subject !== did ? 0 : remaining.has(splitUri(grant).did) ? 1 : 2;
  const refs = await writeAll(
    context,
    plan.revocations.toSorted((a, b) => rank(a) - rank(b))
      .map((each) => draft("removeMember", { space, ...each, unsettled, createdAt })),
  );
  return {
    refs: refs.length > 0 ? refs : words,
    alsoRemoved,
    held: pending.length - unsettled.length,
  };
}

async function keep(
  context: ActionContext,
  { pages, records: _records, ...fields }: Keeping & { pages: Write[] },
): Promise<Ref> {
  return await writeOne(context, "formerMember", {
    ...fields,
    copies: await writeAll(context, pages),
  });
}

/** In order, and in as few writes as fit. */
async function writeAll({ bus, actor, signal }: ActionContext, drafts: Write[]): Promise<Ref[]> {
  const batches: Write[][] = [];
  let room = 0;
  for (const each of drafts) {
    const bytes = new TextEncoder().encode(JSON.stringify(each)).length;
    if (bytes > room || batches.at(-1)!.length === MAX_RECORDS_PER_WRITE) {
      batches.push([]);
      room = MAX_RECORD_BYTES;
    }
    batches.at(-1)!.push(each);
    room -= bytes;
  }
  const refs: Ref[] = [];
  for (const batch of batches) refs.push(...await bus.write(actor, batch, signal));
  return refs;
}

function newestThatFit(uris: string[]): string[] {
  let bytes = 0;
  return uris.slice(-MAX_LISTED).reverse()
    .filter((uri) => (bytes += uri.length) <= MAX_LISTED_BYTES).reverse();
}
