import type { BlobRef, Ref } from "../records/types.ts";
import { type ActionContext, indexOf, requireMember, writeOne } from "./write.ts";

/** The blob is one that `bus.putBlob` returned. */
export async function createImage(
  context: ActionContext,
  { blob, alt }: { blob: BlobRef; alt: string },
): Promise<Ref> {
  requireMember(indexOf(context), context.actor);
  return await writeOne(context, "image", { blob, alt: alt.trim() });
}
