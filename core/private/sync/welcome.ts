// The inviting machine's side of an invitation. Only it knows the secret's hash, and it decides in
// one transaction, so an invitation works once however many show it and whatever their clocks say.
import { hash } from "node:crypto";
import { addMember } from "../../actions/member.ts";
import { nameLike, nameMember } from "../../actions/name.ts";
import type { ActionContext } from "../../actions/write.ts";
import type { Actor, Write } from "../../bus.ts";
import { isDidKey } from "../../identity/did-key.ts";
import { isDid } from "../../identity/syntax.ts";
import { devicesIn } from "../directory/directory.ts";
import { readDirectory } from "../directory/repos.ts";
import type { PrivateSpace } from "../space.ts";
import type { MessageOf } from "../wire/messages.ts";
import { writeEnvelopes } from "../writer.ts";
import { type DenialReason, introductionsIn } from "./hello.ts";

export function hashOfSecret(secret: string): string {
  return hash("sha256", secret);
}

/** Grants what a hello's invitation offers. Says why not only to someone who had the secret. */
export async function honourInvitation(
  space: PrivateSpace,
  endpoint: string,
  hello: MessageOf<"hello">,
  signal: AbortSignal,
): Promise<DenialReason | undefined> {
  const { state, replica: { index, db } } = space;
  if (!hello.invitation) return undefined;
  const { secret, did, name } = hello.invitation;
  const wanted = hashOfSecret(secret);
  const find = () => state.get("invitations")?.find(({ hash }) => hash === wanted);
  const invitation = find();
  if (!invitation || index.member(did)) return undefined;
  if (!await isAt(space, did, endpoint, hello, signal)) return undefined;

  const refusal = db.transaction((): DenialReason | undefined => {
    const { usedBy, expiresAt, by } = find()!;
    // The same person may try again, if this machine stopped before it had written their grant.
    if (usedBy && (usedBy !== did || space.directory.authors().has(did))) return "used";
    if (Date.now() > expiresAt || index.member(by.did)?.role !== "admin") return "expired";
    state.update(
      "invitations",
      (all = []) => all.map((it) => it.hash === wanted ? { ...it, usedBy: did } : it),
    );
  });
  if (refusal) return refusal;

  const { by: actor, kind, role } = invitation;
  const write = (actor: Actor, writes: Write[]) => writeEnvelopes(space, actor, writes, signal);
  const context = { actor, bus: { replica: space.replica, write } } as ActionContext;
  await addMember(context, { did, kind, role });
  const known = isDidKey(did) && nameLike(name ?? "");
  if (known) await nameMember(context, { did, name: known });
}

/** Whether the identity itself says that it is at the endpoint, so nobody enrols someone else's. */
async function isAt(
  space: PrivateSpace,
  did: string,
  endpoint: string,
  hello: MessageOf<"hello">,
  signal: AbortSignal,
): Promise<boolean> {
  if (!isDid(did)) return false;
  const records = isDidKey(did)
    ? introductionsIn(space, hello, new Set([did]))
    : await readDirectory(space.home, did, signal);
  return devicesIn(did, records).some(({ address }) => address?.endpoint === endpoint);
}
