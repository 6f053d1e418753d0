import { Buffer } from "node:buffer";
import * as fc from "fast-check";

/** Openers of nesting, and lengths that promise far more than follows, in JSON, GraphQL and CBOR. */
const TOKENS = ["[", "{", '{"a":', "{a", '"', "\\", "\n", " ", "a.", "ffff", "0004"]
  .map((text) => Buffer.from(text))
  .concat(["81", "a16161", "9affffffff", "5affffffff", "baffffffff", "9b001fffffffffffff", "d82a"]
    .map((hex) => Buffer.from(hex, "hex")));

/** `bytes` with a few overwritten, inserted or removed. */
export function damaged(bytes: Uint8Array) {
  const edit = fc.tuple(fc.nat(bytes.length - 1), fc.nat(3), fc.uint8Array({ maxLength: 3 }));
  return fc.array(edit, { minLength: 1, maxLength: 3 }).map((edits) => {
    const result = [...bytes];
    for (const [at, removed, added] of edits) result.splice(at, removed, ...added);
    return Buffer.from(result);
  }).filter((result) => !result.equals(bytes));
}

/** `bytes` with a token, or a stretch of its own, repeated at one place until it is `size` long. */
export function swollen(bytes: Buffer, size: number) {
  const place = fc.nat(bytes.length - 1);
  const stretch = fc.tuple(place, fc.integer({ min: 1, max: 200 }))
    .map(([at, length]) => [at, bytes.subarray(at, at + length)] as const);
  return fc.oneof(stretch, fc.tuple(place, fc.constantFrom(...TOKENS))).map(([at, filler]) => {
    const room = Math.max(0, size - bytes.length);
    const filled = Buffer.alloc(room - room % filler.length, filler);
    return Buffer.concat([bytes.subarray(0, at), filled, bytes.subarray(at)]);
  });
}

/** Each token alone, repeated to `size`. */
export function floods(size: number) {
  return TOKENS.values().map((token) => Buffer.alloc(size, token));
}
