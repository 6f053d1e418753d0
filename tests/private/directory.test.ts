import assert from "node:assert/strict";
import { draftAgent } from "../../core/actions/agent.ts";
import { createLocalIdentity } from "../../core/identity/local.ts";
import { latestRevision } from "../../core/pds/records.ts";
import { deleteRecord, writePublic } from "../../core/pds/write.ts";
import { DeviceOwner, type DeviceRow, retireDevice } from "../../core/private/directory/devices.ts";
import { activeKey } from "../../core/private/directory/keyring.ts";
import { publishPresence } from "../../core/private/directory/presence.ts";
import { readRepos } from "../../core/private/directory/repos.ts";
import { bareTicket } from "../../core/private/invite.ts";
import { privateSpaces } from "../../core/private/pins.ts";
import { recordUri } from "../../core/records/uri.ts";
import { Machine } from "../../rig/machine.ts";
import { exchange, NEVER, Person, scenario } from "./people.ts";

scenario("the directory of atproto accounts", async (t) => {
  const alice = await (await Person.signIn()).found();
  const bob = await Person.signIn();
  const ticket = bareTicket(alice.space);
  await alice.grant(bob.did);
  const poll = async ({ space }: Person) =>
    assert.deepEqual(await readRepos(space, space.directory.authors(), NEVER), []);
  const newcomer = async () => {
    const person = await (await Person.create()).join(ticket);
    await exchange(person, alice);
    return person;
  };

  await t.step("refuses a ticket whose founder key the repo does not publish", async () => {
    const { founderKey } = bareTicket((await (await Person.create()).found()).space);
    await assert.rejects(bob.join({ ...ticket, founderKey }), /founder key mismatch/);
    assert.deepEqual(privateSpaces(bob.machine.dataDir), []);
  });

  await t.step("lets accounts and a did:key write to one space", async () => {
    await exchange(await bob.join(ticket), alice);
    await bob.goal("Bob's");
    const carol = await newcomer();
    await alice.grant(carol.did);
    await exchange(carol, alice);
    await carol.goal("Carol's");
    await exchange(bob, carol);
    await exchange(alice, bob);
    assert.deepEqual(alice.titles(), ["Bob's", "Carol's"]);
  });

  await t.step("is all that is taken from a repo: a profile there does not count", async () => {
    const bot = await Person.signIn();
    await alice.grant(bot.did, "agent");
    const profile = draftAgent("me", { harness: "pi", artifactTypes: ["plan"] });
    await writePublic(bot.workspace, bot.actor, [profile]);
    await poll(alice);
    assert.deepEqual(alice.index.space().agents, []);
  });

  await t.step(
    "counts a key only while it is published, for old and new replicas alike",
    async () => {
      const digest = alice.digest();
      const { id } = activeKey(bob.machine.dataDir, bob.did)!;
      await deleteRecord(bob.workspace, bob.actor, recordUri(bob.did, "device", id));
      await poll(alice);
      assert.deepEqual(alice.titles(), ["Carol's"]);
      const fresh = await newcomer();
      assert.deepEqual([fresh.digest(), fresh.count()], [alice.digest(), alice.count()]);

      using owner = new DeviceOwner(bob.workspace, bob.actor);
      await owner.publish();
      await poll(alice);
      assert.equal(alice.digest(), digest);
    },
  );

  const { id } = activeKey(bob.machine.dataDir, bob.did)!;
  const address = {
    endpoint: "ab".repeat(32),
    relays: ["https://b.example/", "https://a.example/"],
    addresses: ["192.0.2.1:1"],
  };
  const appear = (changes: object, serving = true) =>
    publishPresence(bob.space, bob.actor, {
      address: { ...address, ...changes },
      serving,
      usesRelays: true,
    }, NEVER);

  await t.step(
    "takes an address only when it has changed, and no IP while relays serve",
    async () => {
      await appear({});
      const revision = await latestRevision(bob.workspace, bob.did);
      await appear({ relays: address.relays.toReversed(), addresses: ["192.0.2.2:2"] });
      await appear({ relays: [] });
      await appear({}, false);
      assert.equal(await latestRevision(bob.workspace, bob.did), revision);
      await appear({ relays: ["https://c.example/"] });
      await poll(alice);
      assert.deepEqual(alice.space.directory.device(bob.did, id)!.address, {
        ...address,
        relays: ["https://c.example/"],
        addresses: [],
      });
    },
  );

  await t.step(
    "retires a device from a machine that never held it, which then stays away",
    async () => {
      const other = new Person();
      await other.workspace.profiles.save(bob.workspace.profiles.get("me"));
      await retireDevice(other.workspace, [bob.actor], ` ${id.toUpperCase()} `);
      await assert.rejects(appear({}), /has been retired/);
      await poll(alice);
      assert.deepEqual(alice.space.servedDevices(), []);
      assert.deepEqual(alice.titles(), ["Bob's", "Carol's"]);
      assert.equal(
        await other.machine.ok(["private", "list"]),
        `${ticket.space}\t-\tneeds a ticket\t-`,
      );
    },
  );

  await t.step("is published and listed alike by both programs", async () => {
    const { dataDir } = (await Person.signIn()).machine;
    const operator = new Machine({ dataDir });
    const [id] = (await operator.radiald(["device", "publish"])).stdout.split("\t");
    const rows = await operator.json<DeviceRow[]>(["device", "list"]);
    assert.deepEqual(rows.map(({ id, state, here }) => [id, state, here]), [[id, "active", true]]);

    const { did } = await createLocalIdentity(dataDir, "second");
    const published = JSON.parse((await operator.radiald(["device", "publish", "--json"])).stdout);
    assert.deepEqual(published.map(({ did }: DeviceRow) => did), [rows[0].did, did]);
    const rotated = (await operator.radiald(["device", "rotate", "--did", did])).stdout.trim();
    assert.notEqual(rotated, published[1].id);
    assert.deepEqual([rows[0].did, did].map((did) => activeKey(dataDir, did)!.id), [id, rotated]);
  });
});
