import { Buffer } from "node:buffer";
import { fields, parseJson, text } from "../../../core/text/json.ts";

export const EVENT_STREAM = "application/vnd.amazon.eventstream";
/** A frame's length, its headers' length and a checksum. Another checksum ends it. */
const PRELUDE_BYTES = 12;
const CHECKSUM_BYTES = 4;
const MAX_FRAME_BYTES = 24 * 1024 * 1024;

/** Rewrites Bedrock's binary stream, a piece at a time, as the server-sent events that it wraps. */
export function unframer(): (chunk: Uint8Array) => Buffer {
  let rest = Buffer.alloc(0);
  let broken = false;
  return (chunk) => {
    let events = "";
    if (!broken) rest = Buffer.concat([rest, chunk]);
    while (rest.length >= PRELUDE_BYTES) {
      const length = rest.readUInt32BE(0);
      broken = length < PRELUDE_BYTES || length > MAX_FRAME_BYTES;
      if (broken || rest.length < length) break;
      const start = PRELUDE_BYTES + rest.readUInt32BE(4);
      const { bytes } = fields(parseJson(String(rest.subarray(start, length - CHECKSUM_BYTES))));
      events += `data: ${Buffer.from(text(bytes), "base64")}\n`;
      rest = rest.subarray(length);
    }
    return Buffer.from(events);
  };
}
