import type { Write } from "../bus.ts";
import { blobType, pictureType } from "../picture.ts";
import { checkCount, checkSize, fileName, linkTo, type Upload } from "../records/attachment.ts";
import { nextTid } from "../records/tid.ts";
import type { Ref } from "../records/types.ts";
import { recordUri } from "../records/uri.ts";
import { type ActionContext, draft, indexOf, now, requireMember, write } from "./write.ts";

export interface Attached<Context> {
  /** Its next write also stores the files, in the same step. A refused action stores none. */
  context: Context;
  /** The body, followed by a link to each file. */
  body: string;
}

/** Prepares files to go with a record that is about to be written. */
export function attach<Context extends ActionContext>(
  context: Context,
  files: Upload[],
  body = "",
): Attached<Context> {
  if (files.length === 0) return { context, body };
  const { links, upload } = prepare(context, files);
  let stored = false;
  const alongside = (): Promise<Write[]> =>
    stored ? Promise.resolve([]) : (stored = true, upload());
  return { context: { ...context, alongside }, body: withLinks(body, links) };
}

/** Stores files at once, for a record that is written later. `body` is as for `attach`. */
export async function attachNow(
  context: ActionContext,
  files: Upload[],
  body = "",
): Promise<Ref & { body: string }> {
  const { links, upload } = prepare(context, files);
  return { ...await write(context, ...await upload()), body: withLinks(body, links) };
}

function withLinks(body: string, links: string[]): string {
  return [body.trimEnd(), ...links].filter(Boolean).join("\n\n");
}

function prepare(
  context: ActionContext,
  files: Upload[],
): { links: string[]; upload(): Promise<Write[]> } {
  const { bus, actor, signal } = context;
  requireMember(indexOf(context), actor);
  checkCount(files.length);
  const planned = files.map(({ name, bytes }) => {
    checkSize(name, bytes.length);
    return { name: fileName(name), bytes, type: pictureType(bytes), rkey: nextTid() };
  });
  return {
    links: planned.map(({ name, type, rkey }) =>
      linkTo(recordUri(actor.did, "image", rkey), name, type !== undefined)
    ),
    upload: () =>
      Promise.all(planned.map(async ({ name, bytes, rkey }) => {
        const blob = await bus.putBlob(actor, bytes, blobType(bytes), signal);
        const value = { space: bus.replica.space, blob, name, alt: name, createdAt: now() };
        return draft("image", value, { rkey });
      })),
  };
}
