import { Buffer } from "node:buffer";
import { constants, zstdCompressSync, zstdDecompressSync } from "node:zlib";
import { decode, encode } from "@atcute/cbor";
import { codeOf, messageOf } from "../../errors.ts";
import { countItems } from "../cbor-items.ts";
import { RejectedDataError } from "../rejected.ts";
import type { Stream } from "./transport.ts";

const HEADER_BYTES = 5;
const PLAIN = 0;
const ZSTD = 1;
const COMPRESS_FROM_BYTES = 512;
const COMPRESSION_LEVEL = 1;
/** Bounds the memory that a frame's header can make the decompressor reserve. */
const MAX_WINDOW_LOG = 23;

/** Above what the fullest `ranges` request holds. */
const MAX_FRAME_ITEMS = 72_000;

/** Applies both before and after inflating. */
export const MAX_FRAME_BYTES = 4 * 1024 * 1024;

export function encodeFrame(message: object): Uint8Array {
  const plain = encode(message);
  const packed = plain.length < COMPRESS_FROM_BYTES ? plain : zstdCompressSync(plain, {
    params: { [constants.ZSTD_c_compressionLevel]: COMPRESSION_LEVEL },
  });
  const body = packed.length < plain.length ? packed : plain;
  const frame = Buffer.allocUnsafe(HEADER_BYTES + body.length);
  frame.writeUInt32BE(body.length);
  frame[HEADER_BYTES - 1] = body === plain ? PLAIN : ZSTD;
  frame.set(body, HEADER_BYTES);
  return frame;
}

/** The next frame's value. A frame that announces more than `limit` is refused unread. */
export async function readFrame(stream: Pick<Stream, "read">, limit: number): Promise<unknown> {
  const header = Buffer.from(await stream.read(HEADER_BYTES));
  const length = header.readUInt32BE();
  const encoding = header[HEADER_BYTES - 1];
  if (length > limit) {
    throw new RejectedDataError("oversized frame", `${length} bytes, and the limit is ${limit}`);
  }
  if (encoding > ZSTD) {
    throw new RejectedDataError("malformed frame", `unknown encoding ${encoding}`);
  }
  const body = await stream.read(length);
  try {
    const plain = encoding === PLAIN ? body : inflate(body, limit);
    if (countItems(plain, MAX_FRAME_ITEMS) <= MAX_FRAME_ITEMS) return decode(plain);
  } catch (error) {
    throw codeOf(error) === "ERR_BUFFER_TOO_LARGE"
      ? new RejectedDataError("oversized frame", `it inflates past the limit of ${limit} bytes`)
      : new RejectedDataError("malformed frame", messageOf(error));
  }
  throw new RejectedDataError("oversized frame", `it holds over ${MAX_FRAME_ITEMS} values`);
}

function inflate(body: Uint8Array, maxOutputLength: number): Uint8Array {
  const params = { [constants.ZSTD_d_windowLogMax]: MAX_WINDOW_LOG };
  return zstdDecompressSync(body, { maxOutputLength, params });
}
