import { Buffer } from "node:buffer";
import { hash } from "node:crypto";
import { BytesWrapper } from "@atcute/cbor";
import { z } from "zod";
import { BLOB_CID_PATTERN } from "../blobs.ts";
import { idText, MAX_LISTED_IDS, type Range } from "../ranges.ts";
import { RejectedDataError } from "../rejected.ts";
import { BATCH_ENVELOPES } from "../store.ts";

const ID_BYTES = 16;

/** All that a peer may send before it is authorised. */
export const MAX_HELLO_BYTES = 16 * 1024;
export const MAX_HELLO_IDENTITIES = 8;
export const MAX_RANGES_PER_REQUEST = 4096;
export const MAX_HAVES = 256;
/** More than a page of empty events holds. */
const MAX_LOG_LINES = 2000;

const bytes = z.codec(z.instanceof(BytesWrapper), z.custom<Uint8Array>(), {
  decode: (wrapper) => wrapper.buf,
  encode: (buffer) => new BytesWrapper(buffer),
});
const sixteenBytes = z.instanceof(BytesWrapper).refine(({ buf }) => buf.length === ID_BYTES);
const toHex = ({ buf }: BytesWrapper): string =>
  Buffer.from(buf.buffer, buf.byteOffset, buf.length).toString("hex");
const fromHex = (hex: string): BytesWrapper => new BytesWrapper(Buffer.from(hex, "hex"));
const id = z.codec(sixteenBytes, z.string(), { decode: toHex, encode: fromHex });
const xor = z.codec(sixteenBytes, z.bigint(), {
  decode: (wrapper) => BigInt(`0x${toHex(wrapper)}`),
  encode: (value) => fromHex(idText(value)),
});
const count = z.int().nonnegative();
/** The length is checked first, since zod would report on every item of a list that is too long. */
const list = <Item extends z.ZodType>(item: Item, max: number) =>
  z.custom<z.input<Item>[]>((value) => Array.isArray(value) && value.length <= max, {
    message: `expected a list of at most ${max}`,
  }).pipe(z.array(item) as z.ZodArray<Item> & z.ZodType<z.output<Item>[], z.input<Item>[]>);

// A full request has some 50,000 values, on which a schema would spend most of a frame's budget.
const ranges = z.codec(
  z.custom<WireRange[]>(areRanges, "they are not valid"),
  z.custom<Range[]>(),
  {
    decode: (wire) =>
      wire.map(({ prefix, count, xor, ids }) => (
        { prefix, count, xor: BigInt(`0x${toHex(xor)}`), ...ids && { ids: ids.map(toHex) } }
      )),
    encode: (ranges) =>
      ranges.map(({ prefix, count, xor, ids }) => (
        { prefix, count, xor: fromHex(idText(xor)), ...ids && { ids: ids.map(fromHex) } }
      )),
  },
);

type WireRange = { prefix: string; count: number; xor: BytesWrapper; ids?: BytesWrapper[] };

function areRanges(value: unknown): boolean {
  const isId = (id: unknown): boolean => id instanceof BytesWrapper && id.buf.length === ID_BYTES;
  const isList = (list: unknown, max: number): list is Partial<WireRange>[] =>
    Array.isArray(list) && list.length <= max;
  return isList(value, MAX_RANGES_PER_REQUEST) && value.every((range) => {
    const { prefix, count = -1, xor, ids = [] } = range ?? {};
    return typeof prefix === "string" && /^[0-9a-f]{0,32}$/.test(prefix) &&
      Number.isSafeInteger(count) && count >= 0 && isId(xor) &&
      isList(ids, MAX_LISTED_IDS) && ids.every(isId);
  });
}

const at = z.number();
const text = z.string();
const LOG_LINE = z.discriminatedUnion("kind", [
  z.object({ at, kind: z.enum(["text", "notice", "stderr"]), text }),
  z.object({ at, kind: z.literal("tool"), name: text, input: text }),
  z.object({ at, kind: z.literal("result"), output: text, failed: z.boolean() }),
  z.object({ at, kind: z.literal("timing"), step: text, ms: z.number() }),
]);

const MESSAGE = z.discriminatedUnion("t", [
  z.object({
    t: z.literal("hello"),
    topic: id,
    dids: list(z.string().max(300), MAX_HELLO_IDENTITIES),
    envelopes: list(bytes, 2 * MAX_HELLO_IDENTITIES),
    invitation: z.object({
      secret: id,
      did: z.string().max(300),
      name: z.string().max(600).optional(),
    })
      .optional(),
  }),
  z.object({ t: z.literal("ranges"), ranges }),
  z.object({ t: z.literal("envelopes"), envelopes: list(bytes, BATCH_ENVELOPES) }),
  z.object({ t: z.literal("unresolved"), ranges }),
  z.object({ t: z.literal("offer"), count, xor }),
  z.object({ t: z.literal("blob"), cid: z.string().regex(BLOB_CID_PATTERN) }),
  z.object({
    t: z.literal("code"),
    artifact: z.string().max(1000),
    have: list(z.string().regex(/^[0-9a-f]{40}([0-9a-f]{24})?$/), MAX_HAVES),
  }),
  z.object({ t: z.literal("log"), request: text.max(1000), turn: count.optional(), from: count }),
  z.object({
    t: z.literal("lines"),
    turn: count,
    lines: list(LOG_LINE, MAX_LOG_LINES),
    next: count,
    complete: z.boolean(),
  }),
  z.object({ t: z.literal("chunk"), bytes }),
  z.object({ t: z.literal("done") }),
  z.object({ t: z.literal("absent") }),
]);

export type Message = z.output<typeof MESSAGE>;
export type MessageOf<T extends Message["t"]> = Extract<Message, { t: T }>;

export function toWire(message: Message): object {
  return z.encode(MESSAGE, message);
}

export function fromWire(value: unknown): Message {
  const result = MESSAGE.safeParse(value);
  if (result.success) return result.data;
  const [{ path, message }] = result.error.issues;
  throw new RejectedDataError("malformed frame", `${path.join(".") || "message"}: ${message}`);
}

/** Names a space on the wire. */
export function topicOf(space: string): string {
  return hash("sha256", `radial-topic-v1\n${space}`).slice(0, 2 * ID_BYTES);
}
