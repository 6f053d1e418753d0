import { Buffer } from "node:buffer";
import { hash, type KeyObject, verify } from "node:crypto";
import { BytesWrapper, CidLinkWrapper, decode, encode } from "@atcute/cbor";
import { CODEC_DCBOR, fromDigest, toString as cidText } from "@atcute/cid";
import { messageOf } from "../errors.ts";
import type { SigningKey } from "../identity/did-key.ts";
import { NAMESPACE } from "../records/uri.ts";
import { countItems } from "./cbor-items.ts";
import { RejectedDataError } from "./rejected.ts";

const VERSION = 1;
const DOMAIN = "radial-envelope-v1";
const SIGNATURE_BYTES = 64;
const ID_DIGITS = 32;
const FIELD_COUNT = 9;
const MAX_RECORD_DEPTH = 32;
/** Above what the longest list in any lexicon holds. */
const MAX_RECORD_ITEMS = 40_000;
/** Leaves a later format room for more fields, so that it is refused as a newer one. */
const MAX_ENVELOPE_ITEMS = 200;

/** Room for the largest record that a PDS takes, so both kinds of space hold the same things. */
export const MAX_ENVELOPE_BYTES = 1024 * 1024;

/** The `device` of a directory envelope, which a did:key signs with the key that it names. */
export const IDENTITY_KEY = "self";

export const DEVICE_ID_PATTERN = /^[0-9a-f]{24}$/;

/** No pattern allows a line break, which separates the fields in the signed message. */
const PATTERNS = {
  space: /^at:\/\/[\w.:%/~-]{1,512}$/,
  did: /^did:[a-z]+:[\w.:%-]{1,256}$/,
  collection: /^com\.disnetdev\.radial\.[a-zA-Z][a-zA-Z0-9]{0,62}$/,
  rkey: /^(?!\.\.?$)[\w.:~-]{1,512}$/,
  rev: /^[2-7a-b][2-7a-z]{12}$/,
  device: /^(?:self|[0-9a-f]{24})$/,
};
const HEADER_FIELDS = Object.keys(PATTERNS) as (keyof Header)[];

export type Header = Record<keyof typeof PATTERNS, string>;

/** A well-formed envelope. Its signature has not been checked. */
export interface Envelope extends Header {
  /** Names these exact bytes, in hex. */
  id: string;
  bytes: Uint8Array;
  uri: string;
  /** The collection without Radial's namespace. */
  kind: string;
  cid: string;
  /** The record, in JSON form. */
  value: Record<string, unknown>;
  /** How many values the record holds, which is what it costs to read. */
  items: number;
  signature: Uint8Array<ArrayBuffer>;
}

/** The id of a device key, which is also the rkey of its directory records. */
export function deviceIdOf(key: string): string {
  return hash("sha256", key).slice(0, 24);
}

export function envelopeId(bytes: Uint8Array): string {
  return hash("sha256", bytes).slice(0, ID_DIGITS);
}

export function seal(header: Header, value: object, key: SigningKey): Envelope {
  const record = encode(value);
  const signature = key.sign(signedMessage(header, cidOf(record)));
  const fields = { v: VERSION, record: new BytesWrapper(record), sig: new BytesWrapper(signature) };
  return parseEnvelope(encode({ ...header, ...fields }));
}

export function parseEnvelope(bytes: Uint8Array): Envelope {
  if (bytes.length > MAX_ENVELOPE_BYTES) {
    const detail = `${bytes.length} bytes, and the limit is ${MAX_ENVELOPE_BYTES}`;
    throw new RejectedDataError("oversized envelope", detail);
  }
  if (countItems(bytes, MAX_ENVELOPE_ITEMS) > MAX_ENVELOPE_ITEMS) throw malformed("layout");
  const fields = decodeMap(bytes, "it");
  if (typeof fields.v === "number" && fields.v > VERSION) {
    throw new RejectedDataError("newer envelope", `it has format ${fields.v}; upgrade Radial`);
  }
  const { record, sig } = fields;
  if (fields.v !== VERSION || Object.keys(fields).length !== FIELD_COUNT) throw malformed("layout");
  for (const name of HEADER_FIELDS) {
    const field = fields[name];
    if (typeof field !== "string" || !PATTERNS[name].test(field)) throw malformed(name);
  }
  if (!(record instanceof BytesWrapper)) throw malformed("record");
  if (!(sig instanceof BytesWrapper) || sig.buf.length !== SIGNATURE_BYTES) throw malformed("sig");
  const items = countItems(record.buf, MAX_RECORD_ITEMS);
  if (items > MAX_RECORD_ITEMS) {
    const detail = `its record holds over ${MAX_RECORD_ITEMS} values`;
    throw new RejectedDataError("oversized envelope", detail);
  }
  const { space, did, collection, rkey, rev, device } = fields as Header;
  return {
    space,
    did,
    collection,
    rkey,
    rev,
    device,
    id: envelopeId(bytes),
    bytes,
    uri: `at://${did}/${collection}/${rkey}`,
    kind: collection.slice(NAMESPACE.length),
    cid: cidOf(record.buf),
    value: toJson(decodeMap(record.buf, "its record"), 0) as Envelope["value"],
    items,
    signature: sig.buf as Uint8Array<ArrayBuffer>,
  };
}

export function isSignedBy(envelope: Envelope, key: KeyObject): boolean {
  return verify(null, signedMessage(envelope, envelope.cid), key, envelope.signature);
}

export function signedMessage(header: Header, cid: string): Buffer<ArrayBuffer> {
  const { space, did, collection, rkey, rev, device } = header;
  return Buffer.from(
    `${DOMAIN}\n${space}\n${did}\n${collection}\n${rkey}\n${rev}\n${cid}\n${device}`,
  );
}

function cidOf(record: Uint8Array): string {
  return cidText(fromDigest(CODEC_DCBOR, hash("sha256", record, "buffer")));
}

/** The decoder refuses every encoding but the canonical one. */
function decodeMap(bytes: Uint8Array, what: string): Record<string, unknown> {
  let value;
  try {
    value = decode(bytes);
  } catch (error) {
    const detail = `${what} is not canonical DAG-CBOR (${messageOf(error)})`;
    throw new RejectedDataError("malformed envelope", detail);
  }
  if (isMap(value)) return value;
  throw new RejectedDataError("malformed envelope", `${what} is not a map`);
}

function isMap(value: unknown): value is Record<string, unknown> {
  return value instanceof Object && Object.getPrototypeOf(value) === Object.prototype;
}

/** Turns decoded links and bytes into their JSON form, in place. */
function toJson(value: unknown, depth: number): unknown {
  if (value instanceof BytesWrapper || value instanceof CidLinkWrapper) return value.toJSON();
  if (!(value instanceof Object)) return value;
  if (depth === MAX_RECORD_DEPTH) {
    throw new RejectedDataError(
      "malformed envelope",
      `its record nests over ${MAX_RECORD_DEPTH} deep`,
    );
  }
  const parts = value as Record<string, unknown>;
  for (const key in parts) {
    if (parts[key] instanceof Object) parts[key] = toJson(parts[key], depth + 1);
  }
  return parts;
}

function malformed(part: string): RejectedDataError {
  return new RejectedDataError("malformed envelope", `its ${part} is not valid`);
}
