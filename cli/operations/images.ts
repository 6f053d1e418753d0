import { createReadStream } from "node:fs";
import { writeFile } from "node:fs/promises";
import { createImage } from "../../core/actions/image.ts";
import { requireMember } from "../../core/actions/write.ts";
import { codeOf, messageOf, RadialError, UsageError } from "../../core/errors.ts";
import type { ImageView } from "../../core/fold/views.ts";
import { BlobStore } from "../../core/private/blobs.ts";
import type { BlobRef, Ref } from "../../core/records/types.ts";
import { type Picture, readPicture } from "../picture.ts";
import { openForWriting, type Scope, type ScopeOptions } from "../scope.ts";

export async function fileImage(
  input: ScopeOptions & { file?: string; blob?: string; alt: string },
): Promise<Ref> {
  const { file, blob = "", alt } = input;
  if ((file ?? input.blob) === undefined) {
    throw new UsageError("no picture was named; give --file or --blob");
  }
  const given = file === undefined ? undefined : await pictureInFile(file);
  const scope = await openForWriting(input);
  requireMember(scope.index, scope.actor);
  if (blob.trimStart().startsWith("{")) return createImage(scope, { blob: parseBlob(blob), alt });
  const { bytes, mimeType } = given ?? await pictureInReplica(scope, blob.trim());
  return createImage(scope, { blob: await scope.bus.putBlob(scope.actor, bytes, mimeType), alt });
}

export async function saveImage(
  { workspace, replica }: Scope,
  image: ImageView,
  path: string,
): Promise<void> {
  const bytes = await (await workspace.bus(replica.space)).getBlob(
    image.author,
    image.blob.ref.$link,
  );
  await writeFile(path, bytes, { flag: "wx" }).catch((error) => {
    const cause = codeOf(error) === "EEXIST" ? "it already exists" : messageOf(error);
    throw new RadialError(`cannot write ${path}: ${cause}; choose another --out`);
  });
}

function pictureInFile(path: string): Promise<Picture> {
  return readPicture(path, createReadStream(path)).catch((error) => {
    if (error instanceof RadialError) throw error;
    throw new RadialError(`cannot read ${path} (${codeOf(error)}); check the path`);
  });
}

function pictureInReplica({ replica }: Scope, cid: string): Promise<Picture> {
  const store = new BlobStore(replica.directory);
  if (store.has(cid)) return readPicture(cid, store.read(cid));
  throw new RadialError(
    `this replica does not hold the blob ${cid}; see \`radial private blob list\`, or use --file`,
  );
}

/** Its shape is checked with the record's. */
function parseBlob(json: string): BlobRef {
  try {
    return JSON.parse(json);
  } catch {
    throw new UsageError("--blob is neither a CID nor a blob's JSON; quote it as one argument");
  }
}
