// Someone who leaves holds the copy of their own work and their resignation, and could rewrite
// either. Only an admin can make those final, and does so along with their next write.
import { foldMembership } from "../fold/membership.ts";
import { Partition, SPACE_PARTITION } from "../fold/partition.ts";
import type { FormerView } from "../fold/views.ts";
import { canBeCopied } from "../records/copies.ts";
import type { Ref } from "../records/types.ts";
import { draftCopies } from "./copies.ts";
import { type ActionContext, draft, indexOf, now, write } from "./write.ts";

/** Repeats a leaver's copy and resignation in an admin's repo, and holds nobody else's request. */
export async function pinLeaver(
  context: ActionContext,
  { did: subject, kind, role }: FormerView,
): Promise<void> {
  const index = indexOf(context);
  const { uri: space, founder, removals } = index.space();
  const partition = new Partition(context.bus.replica.partition(SPACE_PARTITION));
  const { resigned } = foldMembership(
    founder,
    partition.of("addMember"),
    partition.of("removeMember"),
  );

  // The leaver wrote all of this, so none of it may start their requests or hold later ones.
  const isTheirs = (uri: string): boolean => uri.startsWith(`at://${subject}/`);
  const resignation = removals.findLast(({ uri }) => isTheirs(uri));
  if (!resignation) return;
  const at = Math.min(Date.parse(resignation.createdAt), Date.now());
  const unsettled = resignation.unsettled.filter((uri) => !isTheirs(uri));
  const records = index.recordsBy(subject).filter(({ uri, kind, value }) =>
    canBeCopied(kind) &&
    !(index.request(uri)?.state === "held" && Date.parse(value.createdAt) >= at)
  );

  const copies: Ref[] = [];
  for (const page of draftCopies(space, subject, records)) copies.push(await write(context, page));
  // What an admin kept of them when they had gone before must not outrank this.
  const earlier = partition.of("formerMember")
    .findLast(({ did, value }) => value.subject === subject && index.member(did)?.role === "admin");
  const standing = { space, subject, kind, role, retired: true, copies };
  const revocation = { space, subject, unsettled, createdAt: new Date(at).toISOString() };
  await write(
    context,
    draft("formerMember", { ...standing, createdAt: now(earlier?.value.createdAt) }),
    ...resigned.filter(({ value }) => value.subject === subject)
      .map(({ uri: grant }) => draft("removeMember", { ...revocation, grant })),
  );
}
