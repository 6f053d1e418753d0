import { bytesToHex } from "@noble/hashes/utils.js";
import { RadialError } from "./errors.ts";
import { checkSize } from "./records/attachment.ts";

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

export function pictureType(bytes: Uint8Array): string | undefined {
  const start = bytesToHex(bytes.subarray(0, SIGNATURE_BYTES));
  return Object.keys(SIGNATURES).find((type) => SIGNATURES[type].test(start));
}

/** The type to store or serve a file as. It is never one that a browser would run. */
export function blobType(bytes: Uint8Array): string {
  return pictureType(bytes) ?? "application/octet-stream";
}

type Chunks = AsyncIterable<Uint8Array> | Uint8Array[];

/** Reads a file that an `image` record can name. `name` says where it comes from. */
export async function readAttachment(name: string, chunks: Chunks): Promise<Uint8Array> {
  const parts: Uint8Array[] = [];
  let size = 0;
  for await (const chunk of chunks) {
    checkSize(name, size += chunk.length);
    parts.push(chunk);
  }
  checkSize(name, size);
  return await new Blob(parts as BlobPart[]).bytes();
}

export async function readPicture(name: string, chunks: Chunks): Promise<Picture> {
  const bytes = await readAttachment(name, chunks);
  const mimeType = pictureType(bytes);
  if (mimeType) return { bytes, mimeType };
  throw new RadialError(`${name} is not a PNG, JPEG, GIF or WebP picture; convert it to one`);
}
