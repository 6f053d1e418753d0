import { RadialError } from "../errors.ts";
import { problemWithName } from "../fold/names.ts";
import { SPACE_PARTITION } from "../fold/partition.ts";
import type { Ref } from "../records/types.ts";
import { phrase } from "./fields.ts";
import {
  type ActionContext,
  indexOf,
  requireAdmin,
  requireMember,
  supersede,
  writeOne,
} from "./write.ts";

const MAX_NAME_LENGTH = 60;

/** A name as it is stored. */
export function checkedName(text: string): string {
  const name = phrase(text);
  const problem = problemWithName(name) ||
    name.length > MAX_NAME_LENGTH && `it is over ${MAX_NAME_LENGTH} characters`;
  if (!problem) return name;
  throw new RadialError(`"${name.slice(0, 100)}" cannot be a name, as ${problem}; choose another`);
}

/** The nearest thing to a text, such as a login name, that can be a name. */
export function nameLike(text: string): string | undefined {
  const plain = text.replace(/[~@:\p{Cc}\p{Cf}]/gu, " ");
  const name = phrase((problemWithName(plain) ? plain.replaceAll(".", " ") : plain)
    .slice(0, MAX_NAME_LENGTH));
  return problemWithName(name) ? undefined : name;
}

export async function nameMember(
  context: ActionContext,
  { did, name }: { did: string; name: string },
): Promise<Ref> {
  const index = indexOf(context);
  if (did === context.actor.did) requireMember(index, context.actor);
  else requireAdmin(index, context.actor, "name someone else");
  if (!index.member(did)) {
    throw new RadialError(`${did} is not a member; see \`radial member list\``);
  }
  if (!did.startsWith("did:key:")) {
    throw new RadialError(`${did} is an account, which goes by its handle; change that at its PDS`);
  }
  const createdAt = supersede(
    context,
    SPACE_PARTITION,
    "memberName",
    ({ value }) => value.subject === did,
  );
  return await writeOne(context, "memberName", {
    subject: did,
    name: checkedName(name),
    createdAt,
  });
}
