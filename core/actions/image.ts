import type { BlobRef, Ref } from "../records/types.ts";
import { type ActionContext, draft, indexOf, now, requireMember, write } from "./write.ts";

/** The blob is one that `bus.putBlob` returned. */
export async function createImage(
  context: ActionContext,
  { blob, alt }: { blob: BlobRef; alt: string },
): Promise<Ref> {
  requireMember(indexOf(context), context.actor);
  const { space } = context.bus.replica;
  return await write(context, draft("image", { space, blob, alt: alt.trim(), createdAt: now() }));
}
