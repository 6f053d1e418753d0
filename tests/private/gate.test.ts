import assert from "node:assert/strict";
import { Buffer } from "node:buffer";
import { BytesWrapper, decode, encode } from "@atcute/cbor";
import { createImage } from "../../core/actions/image.ts";
import { removeMember } from "../../core/actions/member.ts";
import { draft, now } from "../../core/actions/write.ts";
import { newSeed, signingKey } from "../../core/identity/did-key.ts";
import { DeviceOwner } from "../../core/private/directory/devices.ts";
import { deviceIdOf, MAX_ENVELOPE_BYTES, parseEnvelope } from "../../core/private/envelope.ts";
import { bareTicket, openByTicket } from "../../core/private/invite.ts";
import { MAX_QUARANTINED_BYTES } from "../../core/private/quarantine.ts";
import { statusOf } from "../../core/private/status.ts";
import { splitUri } from "../../core/records/uri.ts";
import { exchange, NEVER, Person, PNG, scenario } from "./people.ts";

scenario("a bad envelope is refused by name, and nothing held changes", async (t) => {
  const alice = await (await Person.create()).found();
  const { uri: project } = alice.index.space().projects[0];
  const sealed = await alice.sealer();
  const goal = { project, title: "Honest", body: "" };
  const elsewhere = (await (await Person.create()).found()).space.uri;
  const edited = (fields: object) => encode({ ...decode(sealed("goal", goal).bytes), ...fields });
  const outsider = signingKey(newSeed());
  const genesis = { space: undefined, name: "Usurper", private: true };

  const cases: [string, string, Uint8Array][] = [
    [
      "another key's signature",
      "forged or altered envelope",
      sealed("goal", goal, {}, outsider).bytes,
    ],
    [
      "an altered record",
      "forged or altered envelope",
      edited({ record: decode(sealed("goal", { ...goal, title: "Altered" }).bytes).record }),
    ],
    ["an altered rkey", "forged or altered envelope", edited({ rkey: "3aaaaaaaaaaaa" })],
    ["an altered revision", "forged or altered envelope", edited({ rev: "3zzzzzzzzzzzz" })],
    [
      "an altered collection",
      "forged or altered envelope",
      edited({ collection: "com.disnetdev.radial.message" }),
    ],
    [
      "one moved here from another space",
      "forged or altered envelope",
      encode({
        ...decode(sealed("goal", goal, { space: elsewhere }).bytes),
        space: alice.space.uri,
      }),
    ],
    ["another space's", "other-space envelope", sealed("goal", goal, { space: elsewhere }).bytes],
    [
      "another space's record",
      "other-space envelope",
      sealed("goal", { ...goal, space: elsewhere }).bytes,
    ],
    [
      "an oversized one",
      "oversized envelope",
      edited({ record: new BytesWrapper(new Uint8Array(MAX_ENVELOPE_BYTES)) }),
    ],
    ["a newer format", "newer envelope", edited({ v: 2 })],
    ["an extra field", "malformed envelope", edited({ extra: 1 })],
    [
      "trailing bytes",
      "malformed envelope",
      Buffer.concat([sealed("goal", goal).bytes, Buffer.from([0])]),
    ],
    [
      "a key that vouches for another",
      "malformed envelope",
      sealed("device", { space: undefined, key: outsider.did }, { rkey: deviceIdOf(outsider.did) })
        .bytes,
    ],
    [
      "a second genesis",
      "second genesis",
      sealed("space", genesis, { rkey: splitUri(alice.space.uri).rkey }).bytes,
    ],
  ];
  const before = [alice.digest(), alice.count()];
  for (const [what, name, bytes] of cases) {
    await t.step(what, () => {
      assert.deepEqual(alice.take([bytes]).refused, [name]);
      assert.deepEqual([alice.digest(), alice.count()], before);
    });
  }
  assert.match(statusOf(alice.space).secondGenesis!, /^second genesis: /);
  assert.equal(
    alice.take([...cases.map(([, , bytes]) => bytes), sealed("goal", goal).bytes]).admitted,
    1,
  );
  assert.deepEqual(alice.titles(), ["Honest"]);
});

scenario("an envelope counts once its device record and its grant have both arrived", async () => {
  const alice = await (await Person.create()).found();
  const carol = await alice.recruit();
  const bob = await alice.recruit();
  await bob.goal("Early");
  const [grant, device, goal] = bob.envelopes().slice(-3);
  assert.deepEqual([grant, device, goal].map((bytes) => parseEnvelope(bytes).kind), [
    "addMember",
    "device",
    "goal",
  ]);

  carol.take([goal]);
  carol.take([device]);
  assert.deepEqual([carol.titles(), carol.space.quarantine.size()], [[], 2]);
  carol.take([grant]);
  assert.deepEqual([carol.titles(), carol.space.quarantine.size()], [["Early"], 0]);

  alice.take([goal]);
  assert.deepEqual(alice.titles(), []);
  alice.take([device]);
  assert.equal(alice.digest(), carol.digest());
});

scenario("the quarantine drops its oldest past its limit", async () => {
  const alice = await (await Person.create()).found();
  const sealed = await alice.sealer();
  const body = "x".repeat(MAX_ENVELOPE_BYTES - 2000);
  const fits = MAX_QUARANTINED_BYTES / MAX_ENVELOPE_BYTES;
  const flood = Array.from(
    { length: fits + 3 },
    () => sealed("message", { body }, { did: "did:plc:stranger" }),
  );
  alice.take(flood.map(({ bytes }) => bytes));
  const kept = alice.space.quarantine.by(["did:plc:stranger"]).map(({ id }) => id);
  assert.deepEqual(kept.sort(), flood.slice(3).map(({ id }) => id).sort());
});

scenario("a removed member's envelopes travel, and count again after a new grant", async () => {
  const alice = await (await Person.create()).found();
  const bob = await alice.recruit();
  await bob.goal("Bob's");
  await exchange(alice, bob);
  await removeMember(await alice.acting(), { did: bob.did });
  const carol = await alice.recruit();
  assert.deepEqual([carol.titles(), carol.count()], [[], alice.count()]);
  await alice.grant(bob.did);
  carol.take(alice.envelopes().slice(-1));
  assert.deepEqual(carol.titles(), ["Bob's"]);
});

scenario(
  "rotating a key changes no fold, and a new replica admits what the old key signed",
  async () => {
    const alice = await (await Person.create()).found();
    await alice.goal("Before");
    const digest = alice.digest();
    using owner = new DeviceOwner(alice.workspace, alice.actor);
    const { id, retired } = await owner.rotate();
    assert.equal(alice.digest(), digest);
    assert.deepEqual((await owner.list()).map((row) => [row.id, row.state]), [
      [retired, "retired"],
      [id, "active"],
    ]);
    await alice.goal("After");
    assert.equal(parseEnvelope(alice.envelopes().at(-1)!).device, id);
    assert.deepEqual((await alice.recruit()).titles(), ["After", "Before"]);
  },
);

scenario("the writer", async (t) => {
  const alice = await (await Person.create()).found();
  const { bus, actor } = await alice.acting();
  const { uri: space, projects: [{ uri: project }] } = alice.index.space();
  const goal = (title: string, options = {}) =>
    draft("goal", { space, project, title, body: "", createdAt: now() }, options);

  await t.step(
    "yields the existing record for a repeated create, and replaces on put",
    async () => {
      const first = goal("First");
      const [ref] = await bus.write(actor, [first]);
      assert.deepEqual(await bus.write(actor, [goal("Second", { rkey: first.rkey })]), [ref]);
      await bus.write(actor, [goal("Third", { rkey: first.rkey, mode: "put" })]);
      assert.deepEqual(alice.titles(), ["Third"]);
    },
  );

  await t.step("outranks a version from a device whose clock runs ahead", async () => {
    const ahead = (await alice.sealer())("goal", { project, title: "Ahead", body: "" }, {
      rev: "4222222222222",
    });
    alice.take([ahead.bytes]);
    await bus.write(actor, [goal("Behind", { rkey: ahead.rkey, mode: "put" })]);
    assert.deepEqual(alice.titles(), ["Behind", "Third"]);
  });

  await t.step("writes nothing of a batch that names another space", async () => {
    const count = alice.count();
    const stray = goal("Stray");
    const value = { ...stray.value, space: space.replace(/.{13}$/, "3aaaaaaaaaaaa") };
    await assert.rejects(
      bus.write(actor, [goal("Fine"), { ...stray, value }]),
      /other-space envelope/,
    );
    assert.equal(alice.count(), count);
  });

  await t.step("refuses a public space, and an image whose blob is not held", async () => {
    const open = draft("space", { name: "Open", createdAt: now() });
    await assert.rejects(bus.write(actor, [open]), /takes no public space/);
    const other = await (await Person.create()).found();
    const blob = await (await other.acting()).bus.putBlob(other.actor, PNG, "image/png");
    await assert.rejects(createImage({ bus, actor }, { blob, alt: "A dot" }), /lacks the blob/);
  });
});

scenario("references into two replicas are an error, and into one choose it", async () => {
  const alice = await (await Person.create()).found();
  const first = { space: alice.space.uri, goal: (await alice.goal("One")).uri };
  const second = await (await alice.found()).goal("Two");
  assert.equal(await alice.workspace.locate([first.goal]), first.space);
  await assert.rejects(alice.workspace.locate([first.goal, second.uri]), /are in two spaces/);
});

scenario("a ticket's pins", async (t) => {
  const alice = await (await Person.create()).found();
  const ticket = bareTicket(alice.space);
  const other = bareTicket((await (await Person.create()).found()).space);

  await t.step("refuse another genesis, until a right ticket corrects them", async () => {
    const bob = await (await Person.create()).join({ ...ticket, genesis: other.genesis });
    assert.deepEqual(bob.take(alice.envelopes()).refused, ["second genesis"]);
    await assert.rejects((await bob.acting()).bus.sync(), /second genesis/);
    await bob.join(ticket);
    bob.take(alice.envelopes());
    assert.equal(bob.digest(), alice.digest());
    await assert.rejects(
      openByTicket(bob.workspace, { ...ticket, genesis: other.genesis }, NEVER),
      /second genesis/,
    );
    assert.equal(bob.space.pins().genesis, ticket.genesis);
  });

  await t.step("refuse a genesis that another key signed", async () => {
    const bob = await (await Person.create()).join({ ...ticket, founderKey: other.founderKey });
    assert.deepEqual(bob.take(alice.envelopes()).refused, ["founder key mismatch"]);
  });
});
