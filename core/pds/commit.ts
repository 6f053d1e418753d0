import * as CBOR from "@atcute/cbor";
import { fromBase58Btc } from "@atcute/multibase";
import { RadialError } from "../errors.ts";
import type { DidDocument } from "../identity/resolve.ts";

const REPO_VERSION = 3;
const TID = /^[2-7a-j][2-7a-z]{12}$/;
/** A `Multikey` starts with its curve's code. Older documents give a bare key and a type per curve. */
const CURVES = [
  {
    code: [0xe7, 0x01],
    bareType: "EcdsaSecp256k1VerificationKey2019",
    load: async () => (await import("@noble/curves/secp256k1.js")).secp256k1,
  },
  {
    code: [0x80, 0x24],
    bareType: "EcdsaSecp256r1VerificationKey2019",
    load: async () => (await import("@noble/curves/nist.js")).p256,
  },
];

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
  const { sig, ...signed } = decodeRecord(block) ? CBOR.decode(block) : { sig: null };
  const { version, rev, data } = signed;
  if (
    version !== REPO_VERSION || !TID.test(rev) || typeof rev !== "string" || !CBOR.isCidLink(data)
  ) {
    throw new RadialError(
      `the latest commit of ${did} is not in version ${REPO_VERSION} of the repo format; upgrade Radial, or tell its PDS's operator`,
    );
  }
  if (signed.did !== did || !await isSignedBy(key, CBOR.encode(signed), sig)) {
    throw new RadialError(
      `the repo served for ${did} is not signed by that account's key; its PDS's operator must repair it`,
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
  try {
    const bytes = fromBase58Btc(signingKey.slice("z".length));
    const bare = CURVES.find(({ bareType }) => bareType === keyType);
    const curve = await (bare ?? CURVES.find(({ code }) =>
      code.every((byte, i) => byte === bytes[i])
    ))?.load();
    const key = bare ? bytes : bytes.subarray(2);
    return curve?.verify(CBOR.fromBytes(signature), message, key, {
      lowS: true,
      format: "compact",
    }) ?? false;
  } catch {
    return false;
  }
}
