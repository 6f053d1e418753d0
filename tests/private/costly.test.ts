import assert from "node:assert/strict";
import { encode } from "@atcute/cbor";
import * as fc from "fast-check";
import { countItems } from "../../core/private/cbor-items.ts";
import { parseEnvelope } from "../../core/private/envelope.ts";
import { Intake } from "../../core/private/sync/intake.ts";
import { encodeFrame, MAX_FRAME_BYTES, readFrame } from "../../core/private/wire/frame.ts";
import { exchange, NEVER, Person, scenario } from "./people.ts";

const RUNS = { seed: 20270102, numRuns: 300 };

Deno.test("the count of a CBOR's values is exact, and ends on any bytes", () => {
  const { value } = fc.letrec((tie) => ({
    value: fc.oneof(
      { maxDepth: 3 },
      fc.oneof(fc.maxSafeInteger(), fc.string({ maxLength: 400 }), fc.boolean(), fc.constant(1.5)),
      fc.array(tie("value")),
      fc.dictionary(fc.stringMatching(/^[a-z]{1,5}$/), tie("value"), { noNullPrototype: true }),
    ),
  }));
  const sum = (list) => list.reduce((total, item) => total + count(item), 1);
  const count = (it) =>
    Array.isArray(it) ? sum(it) : typeof it === "object" ? sum(Object.entries(it).flat(1)) : 1;
  fc.assert(fc.property(value, (it) => countItems(encode(it), Infinity) === count(it)), RUNS);
  fc.assert(fc.property(fc.uint8Array(), (bytes) => countItems(bytes, 5) <= 6), RUNS);
});

scenario("what is built to be costly", async (t) => {
  const alice = await (await Person.create()).found();
  const bob = await alice.recruit();
  const sign = await alice.sealer();
  const project = alice.index.space().projects[0].uri;
  const goal = (values: number, header = {}) =>
    sign("goal", { project, title: "Dense", body: "", junk: Array(values).fill(0) }, header);

  await t.step("is refused before it is decoded", async () => {
    const frame = encodeFrame({ t: "envelopes", envelopes: Array(100_000).fill(0) });
    let at = 0;
    const read = (length: number) => Promise.resolve(frame.subarray(at, at += length));
    await assert.rejects(readFrame({ read }, MAX_FRAME_BYTES), /oversized frame: .* values/);
    assert.throws(() => parseEnvelope(goal(50_000).bytes), /oversized envelope: .* values/);
  });

  await t.step("ends a frame of forgeries early, and stores none of it", async () => {
    const forger = { did: "", publicBytes: new Uint8Array(), sign: () => new Uint8Array(64) };
    const forged = Array.from({ length: 200 }, () => sign("goal", { project }, {}, forger).bytes);
    bob.take(alice.envelopes());
    const count = bob.count();
    const intake = new Intake(bob.space, NEVER);
    await intake.takeFrame([goal(1).bytes, ...forged]);
    await assert.rejects(intake.settled(), /malformed frame: over 100/);
    assert.equal(bob.count(), count);
  });

  await t.step("still all arrives if it is genuine, over several frames", async () => {
    alice.take(Array.from({ length: 10 }, () => goal(39_000).bytes));
    await exchange(bob, alice);
    assert.equal(bob.titles().length, 10);
  });
});
