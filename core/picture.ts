import { bytesToHex } from "@noble/hashes/utils.js";
import { RadialError } from "./errors.ts";

export const MAX_PICTURE_BYTES: number = 5 * 1024 * 1024;

/** How each format's first bytes read in hex. A file's name proves nothing. */
const SIGNATURES: Record<string, RegExp> = {
  "image/png": /^89504e470d0a1a0a/,
  "image/jpeg": /^ffd8ff/,
  "image/gif": /^474946383[79]61/,
  "image/webp": /^52494646.{8}57454250/,
};
const SIGNATURE_BYTES = 12;

export interface Picture {
  bytes: Uint8Array;
  mimeType: string;
}

/** Reads a picture that an `image` record can name. `name` says where it comes from. */
export async function readPicture(
  name: string,
  chunks: AsyncIterable<Uint8Array> | Uint8Array[],
): Promise<Picture> {
  const parts: Uint8Array[] = [];
  let size = 0;
  for await (const chunk of chunks) {
    if ((size += chunk.length) > MAX_PICTURE_BYTES) {
      throw new RadialError(
        `${name} is over the limit of ${MAX_PICTURE_BYTES >> 20} MiB; scale it down`,
      );
    }
    parts.push(chunk);
  }
  const bytes = await new Blob(parts as BlobPart[]).bytes();
  const start = bytesToHex(bytes.subarray(0, SIGNATURE_BYTES));
  const mimeType = Object.keys(SIGNATURES).find((type) => SIGNATURES[type].test(start));
  if (mimeType) return { bytes, mimeType };
  throw new RadialError(`${name} is not a PNG, JPEG, GIF or WebP picture; convert it to one`);
}
