import { Buffer } from "node:buffer";
import { hash } from "node:crypto";
import { BytesWrapper } from "@atcute/cbor";
import { z } from "zod";
import { BLOB_CID_PATTERN } from "../blobs.ts";
import { idText, MAX_LISTED_IDS } from "../ranges.ts";
import { RejectedDataError } from "../rejected.ts";

const ID_BYTES = 16;

/** All that a peer may send before it is authorised. */
export const MAX_HELLO_BYTES = 16 * 1024;
export const MAX_HELLO_IDENTITIES = 8;
export const MAX_RANGES_PER_REQUEST = 4096;

const bytes = z.codec(z.instanceof(BytesWrapper), z.custom<Uint8Array>(), {
  decode: (wrapper) => wrapper.buf,
  encode: (buffer) => new BytesWrapper(buffer),
});
const sixteenBytes = z.instanceof(BytesWrapper).refine(({ buf }) => buf.length === ID_BYTES);
const toHex = ({ buf }: BytesWrapper): string => Buffer.from(buf).toString("hex");
const fromHex = (hex: string): BytesWrapper => new BytesWrapper(Buffer.from(hex, "hex"));
const id = z.codec(sixteenBytes, z.string(), { decode: toHex, encode: fromHex });
const xor = z.codec(sixteenBytes, z.bigint(), {
  decode: (wrapper) => BigInt(`0x${toHex(wrapper)}`),
  encode: (value) => fromHex(idText(value)),
});
const count = z.int().nonnegative();
const ranges = z.array(z.object({
  prefix: z.string().regex(/^[0-9a-f]{0,32}$/),
  count,
  xor,
  ids: z.array(id).max(MAX_LISTED_IDS).optional(),
})).max(MAX_RANGES_PER_REQUEST);

const MESSAGE = z.discriminatedUnion("t", [
  z.object({
    t: z.literal("hello"),
    topic: id,
    dids: z.array(z.string().max(300)).max(MAX_HELLO_IDENTITIES),
    envelopes: z.array(bytes).max(2 * MAX_HELLO_IDENTITIES),
  }),
  z.object({ t: z.literal("ranges"), ranges }),
  z.object({ t: z.literal("envelopes"), envelopes: z.array(bytes) }),
  z.object({ t: z.literal("unresolved"), ranges }),
  z.object({ t: z.literal("offer"), count, xor }),
  z.object({ t: z.literal("blob"), cid: z.string().regex(BLOB_CID_PATTERN) }),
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
