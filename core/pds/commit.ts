import * as CBOR from "@atcute/cbor";
import { RadialError } from "../errors.ts";
import type { DidDocument } from "../identity/resolve.ts";

const REPO_VERSION = 3;
const TID = /^[2-7a-j][2-7a-z]{12}$/;
/** Older DID documents give the bare key, and its curve in the type. */
const BARE_KEY_ALGORITHMS = new Map([
  ["EcdsaSecp256k1VerificationKey2019", "ES256K"],
  ["EcdsaSecp256r1VerificationKey2019", "ES256"],
]);

/** A version of a repo that its owner's key has signed. */
export interface Commit {
  cid: string;
  rev: string;
  /** The CID of its tree. */
  root: string;
}

type Key = Pick<DidDocument, "signingKey" | "keyType">;

export async function verifyCommit(
  did: string,
  cid: string,
  block: Uint8Array,
  key: Key,
): Promise<Commit> {
  const { sig, ...signed } = decodeRecord(block) === null ? { sig: null } : CBOR.decode(block);
  const { version, rev, data } = signed;
  if (
    version !== REPO_VERSION || !TID.test(rev) || typeof rev !== "string" || !CBOR.isCidLink(data)
  ) {
    throw new RadialError(
      `The latest commit of ${did} is not in version ${REPO_VERSION} of the repo format.`,
    );
  }
  if (signed.did !== did || !await isSignedBy(key, CBOR.encode(signed), sig)) {
    throw new RadialError(
      `The repo served for ${did} is not signed by that account's key; its PDS's operator must repair it.`,
    );
  }
  return { cid, rev, root: data.$link };
}

/** A block in JSON form, or null if it is not DAG-CBOR: a bad record costs only itself. */
export function decodeRecord(block: Uint8Array): unknown {
  try {
    return JSON.parse(JSON.stringify(CBOR.decode(block)));
  } catch {
    return null;
  }
}

async function isSignedBy(
  { signingKey, keyType }: Key,
  message: Uint8Array,
  signature: CBOR.Bytes,
): Promise<boolean> {
  const { formatDidKey, multibaseToBytes, verifySignature } = await import("@atproto/crypto");
  try {
    const algorithm = BARE_KEY_ALGORITHMS.get(keyType);
    const didKey = algorithm
      ? formatDidKey(algorithm, multibaseToBytes(signingKey))
      : `did:key:${signingKey}`;
    return await verifySignature(didKey, message, CBOR.fromBytes(signature));
  } catch {
    return false;
  }
}
