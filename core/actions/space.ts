import type { Write } from "../bus.ts";
import { SPACE_PARTITION } from "../fold/partition.ts";
import { nextTid } from "../records/tid.ts";
import type { Ref } from "../records/types.ts";
import { recordUri, splitUri } from "../records/uri.ts";
import { requireSiteCanRead, requireSiteFolder } from "../site-address.ts";
import { BUILTIN_TYPES } from "./builtin-types.ts";
import { requiredPhrase } from "./fields.ts";
import {
  type ActionContext,
  draft,
  indexOf,
  now,
  requireAdmin,
  supersede,
  writeOne,
} from "./write.ts";

export interface SpaceInput {
  name: string;
  description?: string;
  private?: boolean;
  /** True unless given. */
  builtins?: boolean;
}

/** A space is named before it is written, so that its first records go out in one write. */
export function newSpaceUri(founder: string): string {
  return recordUri(founder, "space", nextTid());
}

/** Validates a new space without writing it. */
export function draftSpace(space: string, input: SpaceInput): Write[] {
  const createdAt = now();
  const genesis = draft("space", {
    name: requiredPhrase(input.name, "name"),
    description: input.description?.trim() || undefined,
    private: input.private || undefined,
    createdAt,
  }, { rkey: splitUri(space).rkey });
  const types = input.builtins === false ? [] : BUILTIN_TYPES;
  return [genesis, ...types.map((type) => draft("artifactType", { space, ...type, createdAt }))];
}

/** The context's bus is one opened on `newSpaceUri`. */
export async function createSpace(
  { bus, actor, signal }: ActionContext,
  input: SpaceInput,
): Promise<{ space: Ref; types: Ref[] }> {
  const [space, ...types] = await bus.write(actor, draftSpace(bus.replica.space, input), signal);
  return { space, types };
}

export async function setGuestComments(
  context: ActionContext,
  { enabled }: { enabled: boolean },
): Promise<Ref> {
  requireAdmin(indexOf(context), context.actor, "switch guest comments");
  const createdAt = supersede(context, SPACE_PARTITION, "guestComments");
  return await writeOne(context, "guestComments", { enabled, createdAt });
}

/** Without `url`, the space no longer has a site. */
export async function setSite(context: ActionContext, { url }: { url?: string }): Promise<Ref> {
  const index = indexOf(context);
  requireAdmin(index, context.actor, "choose the space's site");
  requireSiteCanRead(index.space());
  return await writeOne(context, "site", {
    url: url === undefined ? undefined : requireSiteFolder(url),
    createdAt: supersede(context, SPACE_PARTITION, "site"),
  });
}
