import { Buffer } from "node:buffer";
import { RadialError } from "../errors.ts";

/** A kind byte, a 24-bit id and a 32-bit length: also how Docker frames an attached stream. */
const HEADER_BYTES = 8;

export interface Frame {
  kind: number;
  id: number;
  payload: Buffer;
}

export function encodeFrame(kind: number, id: number, payload: Uint8Array | string = ""): Buffer {
  const body = typeof payload === "string" ? Buffer.from(payload) : payload;
  const header = Buffer.alloc(HEADER_BYTES);
  header.writeUInt8(kind, 0);
  header.writeUIntBE(id, 1, 3);
  header.writeUInt32BE(body.length, 4);
  return Buffer.concat([header, body]);
}

/** The whole frames in `source`. One that announces more than `maxBytes` is never buffered. */
export async function* readFrames(
  source: AsyncIterable<Uint8Array>,
  maxBytes: number,
): AsyncGenerator<Frame> {
  let chunks: Uint8Array[] = [];
  let held = 0;
  let needed = HEADER_BYTES;
  for await (const chunk of source) {
    chunks.push(chunk);
    held += chunk.length;
    if (held < needed) continue;
    let rest = Buffer.concat(chunks);
    for (needed = HEADER_BYTES; rest.length >= HEADER_BYTES; needed = HEADER_BYTES) {
      const length = rest.readUInt32BE(4);
      if (length > maxBytes) {
        throw new RadialError(`a frame of ${length} bytes is over the limit of ${maxBytes}`);
      }
      needed += length;
      if (rest.length < needed) break;
      const payload = rest.subarray(HEADER_BYTES, needed);
      yield { kind: rest[0], id: rest.readUIntBE(1, 3), payload };
      rest = rest.subarray(needed);
    }
    chunks = [rest];
    held = rest.length;
  }
}
