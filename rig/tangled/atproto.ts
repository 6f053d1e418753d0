// The stand-ins' side of atproto, written apart from the client under test.
import { Buffer } from "node:buffer";
import { createHash } from "node:crypto";
import * as CBOR from "@atcute/cbor";
import { toBase32 } from "@atcute/multibase";
import { P256Keypair, verifySignature } from "@atproto/crypto";
import type { Account } from "../accounts.ts";
import { rig } from "../state.ts";
import { checkRecord } from "./schemas.ts";

// deno-lint-ignore no-explicit-any
export type Json = Record<string, any>;

async function json(url: string, init?: RequestInit): Promise<Json> {
  const response = await fetch(url, init);
  const body = await response.text();
  if (!response.ok) throw new Error(`${url} answered ${response.status}: ${body}`);
  return body.startsWith("{") ? JSON.parse(body) : {};
}

function post(url: string, body: unknown, token?: string) {
  const headers = { "content-type": "application/json", authorization: `Bearer ${token}` };
  return json(url, { method: "POST", headers, body: JSON.stringify(body) });
}

export function putRecord(account: Account, collection: string, rkey: string, fields: object) {
  const record = { $type: collection, createdAt: new Date().toISOString(), ...fields };
  const input = { repo: account.did, collection, rkey, record };
  return post(`${account.pds}/xrpc/com.atproto.repo.putRecord`, input, account.accessJwt);
}

/** An account's records, oldest key first. It throws if one breaks Tangled's schemas. */
export async function recordsOf({ did, pds }: Account, collection: string): Promise<Json[]> {
  const query = new URLSearchParams({ repo: did, collection, limit: "100", reverse: "true" });
  const { records } = await json(`${pds}/xrpc/com.atproto.repo.listRecords?${query}`);
  records.forEach(checkRecord);
  return records;
}

/** Registers a DID that names a knot and, like a new repository's, no PDS. */
export async function createRepositoryDid(knot: string): Promise<string> {
  const key = await P256Keypair.create();
  const unsigned = {
    type: "plc_operation",
    rotationKeys: [key.did()],
    verificationMethods: {},
    alsoKnownAs: [],
    services: { tangled_knot: { type: "TangledKnot", endpoint: knot } },
    prev: null,
  };
  const sig = Buffer.from(await key.sign(CBOR.encode(unsigned))).toString("base64url");
  const operation = { ...unsigned, sig };
  const hash = createHash("sha256").update(CBOR.encode(operation)).digest();
  const did = `did:plc:${toBase32(hash).slice(0, 24)}`;
  await post(`${rig().plcUrl}/${did}`, operation);
  return did;
}

/** Who signed a service token, if it is live and was made for this audience and method. */
export async function callerOf(header = "", aud: string, lxm: string): Promise<string | undefined> {
  const [head, body, signature] = header.replace("Bearer ", "").split(".");
  if (!signature) return undefined;
  const claims = JSON.parse(Buffer.from(body, "base64url").toString());
  if (claims.aud !== aud || claims.lxm !== lxm || claims.exp * 1000 < Date.now()) return undefined;
  const { verificationMethods } = await json(`${rig().plcUrl}/${claims.iss}/data`);
  const [signed, proof] = [Buffer.from(`${head}.${body}`), Buffer.from(signature, "base64url")];
  return await verifySignature(verificationMethods.atproto, signed, proof) ? claims.iss : undefined;
}
