import assert from "node:assert/strict";
import { hash, randomBytes } from "node:crypto";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import * as fc from "fast-check";
import { createImage } from "../../core/actions/image.ts";
import { newSeed, signingKey } from "../../core/identity/did-key.ts";
import { admit } from "../../core/private/gate.ts";
import { bareTicket } from "../../core/private/invite.ts";
import { compare, fingerprintOf, type IdSet, rangeOf, refine } from "../../core/private/ranges.ts";
import { Channel } from "../../core/private/wire/channel.ts";
import { connectionPair, exchange, linkOver, Person, scenario } from "./people.ts";

const SEED = 20270101;

function setOf(ids: string[]): IdSet {
  const under = (prefix: string) => ids.filter((id) => id.startsWith(prefix));
  return {
    ids: under,
    has: (id) => ids.includes(id),
    fingerprint: (prefix) => fingerprintOf(under(prefix)),
  };
}

Deno.test("reconciliation finds exactly the missing ids, each once", async () => {
  // A long shared prefix forces the deep searches that random ids never need.
  const owners = fc.array(fc.constantFrom("mine", "theirs", "both", "both", "both"), {
    maxLength: 400,
    size: "max",
  });
  await fc.assert(
    fc.property(owners, fc.nat(16), (owners, shared) => {
      const ids = owners.map((_, n) => "7".repeat(shared) + hash("md5", `${n}`).slice(shared));
      const [mine, theirs] = ["theirs", "mine"].map((other) =>
        setOf(ids.filter((_, n) => owners[n] !== other))
      );
      const found = [];
      for (let ranges = [rangeOf(mine, "")]; ranges.length > 0;) {
        const { whole, ids, unresolved } = compare(theirs, ranges);
        found.push(...ids, ...whole.flatMap(theirs.ids));
        ranges = refine(mine, unresolved);
      }
      assert.deepEqual(found.sort(), ids.filter((_, n) => owners[n] === "theirs").sort());
    }),
    { seed: SEED, numRuns: 40 },
  );
});

scenario("replicas converge whatever the order of writes and exchanges", async () => {
  const alice = await (await Person.create()).found();
  const people = [alice, await alice.recruit(), await alice.recruit()];
  const who = fc.nat(2);
  let written = 0;
  await fc.assert(
    fc.asyncProperty(fc.array(fc.tuple(who, who), { maxLength: 12 }), async (steps) => {
      for (const [a, b] of steps) {
        if (a === b) await people[a].goal(`Goal ${written++}`);
        else await exchange(people[a], people[b]);
      }
      for (const [a, b] of [[0, 1], [1, 2], [0, 1]]) await exchange(people[a], people[b]);
      for (const person of people) {
        assert.equal(person.digest(), alice.digest());
        assert.equal(person.titles().length, written);
      }
    }),
    { seed: SEED, numRuns: 12 },
  );
});

scenario("what a replica admits does not depend on the order of arrival", async () => {
  const alice = await (await Person.create()).found();
  const bob = await alice.recruit();
  const { uri } = await bob.goal("Draft");
  const project = alice.index.space().projects[0].uri;
  const sealed = await bob.sealer();
  const rival = { rkey: uri.split("/").at(-1), rev: "4222222222222" };
  bob.take(
    ["Tie one", "Tie two"].map((title) =>
      sealed("goal", { project, title, body: "" }, rival).bytes
    ),
  );
  const all = bob.envelopes();
  await fc.assert(
    fc.asyncProperty(
      fc.shuffledSubarray(all, { minLength: all.length }),
      fc.integer({ min: 1, max: 6 }),
      async (order, size) => {
        const reader = await (await Person.create()).join(bareTicket(alice.space));
        for (let at = 0; at < order.length; at += size) reader.take(order.slice(at, at + size + 1));
        assert.deepEqual(reader.space.store.fingerprint(""), bob.space.store.fingerprint(""));
        assert.equal(reader.digest(), bob.digest());
        assert.equal(reader.space.quarantine.size(), 0);
      },
    ),
    { seed: SEED, numRuns: 10 },
  );
});

scenario("an exchange costs what differs, not what is shared", async () => {
  const alice = await (await Person.create()).found();
  const bob = await alice.recruit();
  const { uri: goal } = await alice.goal("Chat");
  const sealed = await alice.sealer();
  const grow = (count: number) => {
    const envelopes = Array.from(
      { length: count },
      (_, n) => sealed("message", { goal, body: `Line ${n}` }),
    );
    admit(alice.space, envelopes, { verified: new Set(envelopes.map(({ id }) => id)) });
  };
  const costs = [];
  for (const size of [500, 6000]) {
    grow(size);
    await exchange(bob, alice);
    assert.ok(await exchange(bob, alice) < 400);
    let bytes = 0;
    for (let run = 0; run < 8; run++) {
      grow(10);
      bytes += await exchange(bob, alice);
    }
    costs.push(bytes);
    assert.equal(bob.digest(), alice.digest());
  }
  assert.ok(costs[1] < costs[0] * 1.5, `${costs}`);
});

scenario("a forgery among many is refused, and the rest are admitted", async () => {
  const alice = await (await Person.create()).found();
  const { uri: goal } = await alice.goal("Chat");
  const bob = await alice.recruit();
  const sealed = await alice.sealer();
  const envelopes = Array.from(
    { length: 200 },
    (_, n) => sealed("message", { goal, body: `Line ${n}` }),
  );
  envelopes[150] = sealed("message", { goal, body: "Forged" }, {}, signingKey(newSeed()));
  alice.space.replica.db.transaction(() => alice.space.store.add(envelopes));
  await exchange(bob, alice);
  assert.equal(bob.count(), alice.count() - 1);
  assert.match(bob.space.state.get("refusals")![0].message, /^forged or altered envelope: /);
});

scenario("blobs follow the records that name them", async (t) => {
  const alice = await (await Person.create()).found();
  const [bob, carol] = [await alice.recruit(), await alice.recruit()];
  const { bus, actor } = await alice.acting();
  const bytes = randomBytes(700_000);
  const blob = await bus.putBlob(actor, bytes, "image/png");
  const cid = blob.ref.$link;
  await bus.putBlob(actor, randomBytes(10), "image/png");
  await createImage({ bus, actor }, { blob, alt: "Noise" });

  await t.step("and no others travel", async () => {
    await exchange(alice, bob);
    assert.deepEqual(bob.space.blobs.list(), [{ cid, size: bytes.length }]);
    assert.deepEqual(await (await bob.acting()).bus.getBlob(alice.did, cid), bytes);
  });

  await t.step("one that does not match its CID is refused, and stays wanted", async () => {
    writeFileSync(join(alice.space.replica.directory, "blobs", cid), randomBytes(bytes.length));
    await exchange(carol, alice);
    assert.match(carol.space.state.get("refusals")![0].message, /^blob mismatch: /);
    assert.deepEqual([carol.space.blobs.list(), carol.space.wantedBlobs()], [[], [{
      cid,
      size: bytes.length,
    }]]);
    await exchange(carol, bob);
    assert.deepEqual(carol.space.wantedBlobs(), []);
  });
});

scenario("a peer cannot keep a search going for ever", async () => {
  const alice = await (await Person.create()).found();
  const [near, far] = connectionPair();
  const pull = linkOver(near, alice).pull();
  using channel = new Channel(far, await far.accept(), { bytes: 0 });
  await channel.receive(["ranges"]);
  const range = { prefix: "", count: 99, xor: 1n };
  await channel.send({ t: "unresolved", ranges: [range, range] });
  await assert.rejects(pull, /malformed frame/);
});
