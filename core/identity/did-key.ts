import { Buffer } from "node:buffer";
import { createPrivateKey, createPublicKey, type KeyObject, randomBytes, sign } from "node:crypto";
import { fromBase58Btc, toBase58Btc } from "@atcute/multibase";
import { ED25519_DID } from "./syntax.ts";

const PREFIX = "did:key:z";
const ED25519_MULTICODEC = [0xed, 0x01];
const KEY_BYTES = 32;
/** The DER that comes before an Ed25519 seed, and before a public key (RFC 8410). */
const PKCS8_HEADER = Buffer.from("302e020100300506032b657004220420", "hex");
const SPKI_HEADER = Buffer.from("302a300506032b6570032100", "hex");

/** The text of an Ed25519 secret: 32 bytes in base64url. */
export const SEED_PATTERN = /^[\w-]{43}$/;

export interface SigningKey {
  /** The public key, as a did:key. */
  did: string;
  publicBytes: Uint8Array;
  sign(message: Uint8Array): Uint8Array;
}

export function newSeed(): string {
  return randomBytes(KEY_BYTES).toString("base64url");
}

export function signingKey(seed: string): SigningKey {
  const der = Buffer.concat([PKCS8_HEADER, Buffer.from(seed, "base64url")]);
  const secret = createPrivateKey({ key: der, format: "der", type: "pkcs8" });
  const publicBytes = createPublicKey(secret).export({ format: "der", type: "spki" })
    .subarray(SPKI_HEADER.length);
  return {
    did: PREFIX + toBase58Btc(new Uint8Array([...ED25519_MULTICODEC, ...publicBytes])),
    publicBytes,
    sign: (message) => sign(null, message, secret),
  };
}

export function isDidKey(did: string): boolean {
  return did.startsWith("did:key:");
}

/** The key that a did:key spells, if it is an Ed25519 one. */
export function publicKeyOf(did: string): KeyObject | undefined {
  if (!ED25519_DID.test(did)) return undefined;
  const bytes = fromBase58Btc(did.slice(PREFIX.length));
  if (ED25519_MULTICODEC.some((byte, at) => bytes[at] !== byte)) return undefined;
  const der = Buffer.concat([SPKI_HEADER, bytes.subarray(ED25519_MULTICODEC.length)]);
  try {
    return createPublicKey({ key: der, format: "der", type: "spki" });
  } catch {
    return undefined;
  }
}
