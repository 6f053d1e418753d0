import assert from "node:assert/strict";
import * as CBOR from "@atcute/cbor";
import { P256Keypair, Secp256k1Keypair } from "@atproto/crypto";
import { p256 } from "@noble/curves/nist.js";
import { secp256k1 } from "@noble/curves/secp256k1.js";
import * as fc from "fast-check";
import { RadialError } from "../../core/errors.ts";
import { verifyCommit } from "../../core/pds/commit.ts";
import { cidOfRecord } from "../../core/pds/records.ts";

const did = "did:web:a.example";
const root = cidOfRecord({ e: [], l: null });
const commit = { did, version: 3, rev: "3lbq5xmpl2k2a", prev: null, data: { $link: root } };

for (
  const [name, Keypair, curve] of [["k1", Secp256k1Keypair, secp256k1], ["r1", P256Keypair, p256]]
) {
  Deno.test(`a commit that the reference library signed on secp256${name} verifies, and no variant does`, async () => {
    const pair = await Keypair.create();
    const sig = await pair.sign(CBOR.encode(commit));
    const { Signature, Point } = curve;
    const { r, s } = Signature.fromBytes(sig);
    const keys = [
      { keyType: "Multikey", signingKey: pair.did().slice("did:key:".length) },
      {
        keyType: `EcdsaSecp256${name}VerificationKey2019`,
        signingKey: `z${pair.publicKeyStr("base58btc")}`,
      },
    ];
    for (const key of keys) {
      const verify = (fields, bytes = sig) =>
        verifyCommit(
          did,
          "c",
          CBOR.encode({ ...commit, ...fields, sig: CBOR.toBytes(bytes) }),
          key,
        );
      assert.deepEqual(await verify({}), { cid: "c", rev: commit.rev, root });
      await assert.rejects(verify({ rev: "3lbq5xmpl2k2b" }), /not signed/);
      await assert.rejects(verify({ version: 4 }), /not in version 3/);
      await assert.rejects(
        verify({}, new Signature(r, Point.Fn.ORDER - s).toBytes()),
        /not signed/,
      );
      await assert.rejects(verify({}, new Signature(r, s).toBytes("der")), /not signed/);
    }
  });
}

Deno.test("any other block is refused in one line", () =>
  fc.assert(
    fc.asyncProperty(fc.oneof(fc.uint8Array(), fc.string().map(CBOR.encode)), (block) =>
      assert.rejects(
        verifyCommit(did, "c", block, { keyType: "Multikey", signingKey: "z1" }),
        RadialError,
      )),
    { seed: 3 },
  ));
