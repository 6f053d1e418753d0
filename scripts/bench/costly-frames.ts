// Frames of at most 4 MiB, each built to cost a replica as much as it can without holding news.
import { Buffer } from "node:buffer";
import { randomBytes } from "node:crypto";
import { BytesWrapper, decode, encode } from "@atcute/cbor";
import type { Envelope } from "../../core/private/envelope.ts";
import { encodeFrame } from "../../core/private/wire/frame.ts";

const FULL = 4096;
const times = <T>(length: number, make: (n: number) => T): T[] =>
  Array.from({ length }, (_, n) => make(n));
const wrap = (bytes: Uint8Array): BytesWrapper => new BytesWrapper(bytes);

/** `genuine` is any envelope that the replica holds. */
export function costlyFrames(genuine: Envelope): Record<string, Uint8Array> {
  const fields = decode(genuine.bytes);
  const altered = (change: object): BytesWrapper => wrap(encode({ ...fields, ...change }));
  const envelopes = (list: unknown[]): Uint8Array =>
    encodeFrame({ t: "envelopes", envelopes: list });
  const ranges = (list: unknown[]): Uint8Array => encodeFrame({ t: "ranges", ranges: list });
  const id = (): BytesWrapper => wrap(randomBytes(16));
  const dense = (n: number, size: number): BytesWrapper =>
    altered({ record: wrap(encode({ n, junk: times(size, () => ({})) })) });
  return {
    "four million numbers": envelopes(Array(4_000_000).fill(0)),
    "four million empty envelopes": envelopes(Array(4_000_000).fill(wrap(Buffer.alloc(0)))),
    "envelopes that do not parse": envelopes(times(FULL, () => wrap(randomBytes(900)))),
    "records of a million values": envelopes(times(4, (n) => dense(n, 1_000_000))),
    "records just under the limit": envelopes(times(100, (n) => dense(n, 39_000))),
    "forged signatures": envelopes(times(FULL, (n) => altered({ rkey: `k${n}` }))),
    "unknown signers": envelopes(
      times(FULL, (n) => altered({ rkey: `k${n}`, device: "0".repeat(24) })),
    ),
    "one envelope repeated": envelopes(Array(FULL).fill(wrap(genuine.bytes))),
    "ranges that lack their fields": ranges(times(FULL, () => ({ ids: Array(8).fill(0) }))),
    "the most ranges": ranges(times(FULL, (n) => (
      { prefix: n.toString(16).padStart(3, "0"), count: 8, xor: id(), ids: times(8, id) }
    ))),
  };
}
