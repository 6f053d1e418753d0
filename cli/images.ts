import { createReadStream } from "node:fs";
import { writeFile } from "node:fs/promises";
import { codeOf, messageOf, RadialError, UsageError } from "../core/errors.ts";
import type { ImageView } from "../core/fold/views.ts";
import { BlobStore } from "../core/private/blobs.ts";
import type { BlobRef } from "../core/records/types.ts";
import { type Picture, readPicture } from "../core/picture.ts";
import { openScope, type Scope, type ScopeOptions } from "./scope.ts";

/** What `--file` or `--blob` names. */
export async function namedPicture(
  { file, blob, ...options }: ScopeOptions & { file?: string; blob?: string },
): Promise<Picture | BlobRef> {
  if (file !== undefined) return await pictureInFile(file);
  if (blob === undefined) throw new UsageError("no picture was named; give --file or --blob");
  if (blob.trimStart().startsWith("{")) return parseBlob(blob);
  return await pictureInReplica(await openScope(options), blob.trim());
}

export async function saveImage(
  { openBus }: Scope,
  image: ImageView,
  path: string,
): Promise<void> {
  const bytes = await (await openBus()).getBlob(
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
