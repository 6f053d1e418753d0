import { Readable } from "node:stream";
import { createImage } from "../../../core/actions/image.ts";
import { requireMember } from "../../../core/actions/write.ts";
import { findEntry } from "../../../core/names.ts";
import type { Ref } from "../../../core/records/types.ts";
import { type Picture, readPicture } from "../../picture.ts";
import type { Session } from "../session.ts";

/** The picture of a member's `image` record. Its bytes decide its type, so none is ever markup. */
export async function readImage({ index, bus }: Session, name: string): Promise<Picture> {
  const { id, author, blob } = findEntry(
    index,
    "image",
    name,
    (uri) => index.images().find((image) => image.uri === uri),
  );
  const bytes = await bus.getBlob(author, blob.ref.$link);
  return await readPicture(`the image ${id}`, Readable.from([bytes]));
}

export async function uploadImage(
  session: Session,
  alt: string,
  body: AsyncIterable<Uint8Array> | null,
): Promise<Ref> {
  const context = await session.writer();
  requireMember(session.index, context.actor);
  const { bytes, mimeType } = await readPicture("that file", body ?? Readable.from([]));
  const blob = await session.bus.putBlob(context.actor, bytes, mimeType);
  return await createImage(context, { blob, alt });
}
