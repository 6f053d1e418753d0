import assert from "node:assert/strict";
import { Buffer } from "node:buffer";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { zstdCompressSync } from "node:zlib";
import { decode, encode } from "@atcute/cbor";
import * as fc from "fast-check";
import { RadialError } from "../../core/errors.ts";
import { publicKeyOf, signingKey } from "../../core/identity/did-key.ts";
import { MAX_LINE_BYTES, readArchive } from "../../core/private/archive/format.ts";
import { isSignedBy, parseEnvelope, seal } from "../../core/private/envelope.ts";
import { RejectedDataError } from "../../core/private/rejected.ts";
import { formatTicket, parseTicket } from "../../core/private/ticket.ts";
import { encodeFrame, MAX_FRAME_BYTES, readFrame } from "../../core/private/wire/frame.ts";
import { fromWire, type Message, toWire } from "../../core/private/wire/messages.ts";
import { damaged } from "../fuzz/inputs.ts";

const FIXTURES = join(import.meta.dirname!, "../fixtures/private-1");
const RUNS = { seed: 20270101, numRuns: 400 };

/** The first test vector of RFC 8032. */
const key = signingKey(
  Buffer.from("9d61b19deffd5a60ba844af492ec2cc44449c5697b326919703bac031cae7f60", "hex").toString(
    "base64url",
  ),
);
const space = `at://${key.did}/com.disnetdev.radial.space/3lbqaaaaaaaaa`;
const header = {
  space,
  did: key.did,
  collection: "com.disnetdev.radial.goal",
  rkey: "3lbqbbbbbbbbb",
  rev: "3lbqbbbbbbbbb",
  device: "0".repeat(24),
};
const envelope = seal(header, { title: "Hello", tags: [1, { deep: true }] }, key);

Deno.test("a did:key spells its Ed25519 key", async () => {
  assert.equal(
    Buffer.from(key.publicBytes).toString("hex"),
    "d75a980182b10ab7d54bfed3c964073a0ee172f3daa62325af021a68f707511a",
  );
  assert.equal(key.did, "did:key:z6MktwupdmLXVVqTzCw4i46r4uGyosGXRnR3XjN4Zq7oMMsw");
  await fc.assert(
    fc.property(
      fc.stringMatching(/^did:key:z6Mk[1-9A-Za-z]{43,45}$/),
      (did) => void publicKeyOf(did),
    ),
    RUNS,
  );
});

Deno.test("no change to an envelope's bytes leaves it validly signed", async () => {
  const publicKey = publicKeyOf(key.did)!;
  assert.ok(isSignedBy(parseEnvelope(envelope.bytes), publicKey));
  const retyped = fc.tuple(fc.constantFrom(...Object.keys(decode(envelope.bytes))), fc.jsonValue())
    .filter(([field, value]) => !(field === "v" && value === 1))
    .map(([field, value]) => {
      try {
        return encode({ ...decode(envelope.bytes), [field]: value });
      } catch {
        return new Uint8Array();
      }
    });
  await fc.assert(
    fc.property(fc.oneof(damaged(envelope.bytes), fc.uint8Array(), retyped), (bytes) => {
      try {
        return !isSignedBy(parseEnvelope(bytes), publicKey);
      } catch (error) {
        return error instanceof RejectedDataError;
      }
    }),
    { ...RUNS, numRuns: 2000 },
  );
  const nested = JSON.parse(`{"a":${"[".repeat(40)}${"]".repeat(40)}}`);
  assert.throws(() => seal(header, nested, key), /malformed envelope: its record nests/);
});

Deno.test("a ticket", async (t) => {
  const hints = [{
    endpoint: "ab".repeat(32),
    relays: ["https://relay.example/"],
    addresses: ["192.0.2.1:4000"],
  }];
  const ticket = { space, genesis: envelope.cid, founderKey: key.did, hints };
  const text = formatTicket(ticket);

  await t.step("survives whitespace anywhere", async () => {
    const gaps = fc.array(
      fc.tuple(fc.nat(text.length), fc.constantFrom(" ", "\n", "\r\n", "\t", "\ufeff", "\u00a0")),
    );
    await fc.assert(
      fc.property(gaps, (gaps) => {
        const wrapped = gaps.reduce(
          (text, [at, gap]) => text.slice(0, at) + gap + text.slice(at),
          text,
        );
        assert.deepEqual(parseTicket(wrapped), ticket);
      }),
      RUNS,
    );
  });

  await t.step("is the same ticket or is refused, however it is damaged", async () => {
    const cut = fc.nat(text.length - 1).map((length) => text.slice(0, length));
    await fc.assert(
      fc.property(fc.oneof(damaged(Buffer.from(text)).map(String), cut, fc.string()), (input) => {
        try {
          assert.deepEqual(parseTicket(input), ticket);
        } catch (error) {
          return error instanceof RadialError && !error.message.includes("\n");
        }
      }),
      RUNS,
    );
  });

  await t.step("is refused if newer, or if its space would name another folder", () => {
    assert.throws(() => parseTicket(text.replace("-1.", "-3.")), /newer Radial/);
    const escaping = formatTicket({ ...ticket, space: space.replace(key.did, "did:web:../..") });
    assert.throws(() => parseTicket(escaping), /not valid/);
  });
});

Deno.test("a frame", async (t) => {
  const read = async (frame: Uint8Array, limit = MAX_FRAME_BYTES) => {
    let at = 0;
    return fromWire(
      await readFrame(
        { read: (length) => Promise.resolve(frame.subarray(at, at += length)) },
        limit,
      ),
    );
  };
  const messages: Message[] = [
    { t: "envelopes", envelopes: Array(20).fill(envelope.bytes) },
    { t: "ranges", ranges: [{ prefix: "a", count: 1, xor: 255n, ids: [envelope.id] }] },
    { t: "hello", topic: envelope.id, dids: [key.did], envelopes: [] },
  ];
  const frames = messages.map((message) => encodeFrame(toWire(message)));

  await t.step("carries its message, compressed if that helps", async () => {
    for (const [n, frame] of frames.entries()) {
      assert.deepEqual(encode(toWire(await read(frame))), encode(toWire(messages[n])));
    }
    assert.ok(frames[0].length < 2 * envelope.bytes.length);
  });

  await t.step("is a message or is refused, however it is damaged", async () => {
    const inputs = fc.oneof(...frames.map(damaged), fc.uint8Array({ minLength: 5 }));
    await fc.assert(
      fc.asyncProperty(
        inputs,
        (frame) => read(frame).then(() => true, (error) => error instanceof RejectedDataError),
      ),
      { ...RUNS, numRuns: 1500 },
    );
  });

  await t.step("is refused if it is, or inflates, past its limit", async () => {
    await assert.rejects(
      read(Buffer.from([0xff, 0, 0, 0, 0])),
      /oversized frame: 4278190080 bytes/,
    );
    const body = zstdCompressSync(Buffer.alloc(16 * MAX_FRAME_BYTES));
    const bomb = Buffer.concat([
      Buffer.from([0, 0, body.length >> 8, body.length & 0xff, 1]),
      body,
    ]);
    await assert.rejects(read(bomb), /oversized frame: it inflates past/);
  });
});

Deno.test("an archive", async (t) => {
  const archive = readFileSync(join(FIXTURES, "archive.jsonl"));
  const read = (...chunks: Uint8Array[]) => Array.fromAsync(readArchive(chunks));
  const entries = await read(archive);

  await t.step("reads the same in any chunks, and with a BOM, CRLF and blank lines", async () => {
    const resaved = Buffer.from(`\ufeff${archive.toString().replaceAll("\n", " \r\n\r\n")}`);
    await fc.assert(
      fc.asyncProperty(fc.nat(resaved.length), async (at) => {
        assert.deepEqual(await read(resaved.subarray(0, at), resaved.subarray(at)), entries);
      }),
      { ...RUNS, numRuns: 50 },
    );
  });

  await t.step("is called truncated wherever it is cut, or if it lacks a line", async () => {
    await fc.assert(
      fc.asyncProperty(
        fc.nat(archive.length - 2),
        (length) => assert.rejects(read(archive.subarray(0, length)), /truncated archive/),
      ),
      RUNS,
    );
    await assert.rejects(
      read(Buffer.from(archive.toString().split("\n").toSpliced(3, 1).join("\n"))),
      /truncated archive/,
    );
  });

  await t.step("is read or is refused, however it is damaged", async () => {
    await fc.assert(
      fc.asyncProperty(
        fc.oneof(damaged(archive), fc.uint8Array()),
        (bytes) => read(bytes).then(() => true, (error) => error instanceof RadialError),
      ),
      { ...RUNS, numRuns: 200 },
    );
  });

  await t.step("is refused if newer, or if a line has no end in sight", async () => {
    await assert.rejects(
      read(Buffer.from(archive.toString().replace('"version":1', '"version":2'))),
      /newer Radial/,
    );
    await assert.rejects(read(Buffer.alloc(MAX_LINE_BYTES + 1, "x")), /over the limit/);
  });
});
