import assert from "node:assert/strict";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { startTestHost } from "../../rig/host.ts";
import { until } from "../../rig/until.ts";
import { Person, PNG, scenario } from "./people.ts";

scenario("peers in separate network namespaces", async (t) => {
  await using east = await startTestHost();
  await using west = await startTestHost();
  await using running = new AsyncDisposableStack();
  const alice = await (await Person.create({ host: east })).found();
  // Carol runs on Deno and the others from binaries, so the two must agree on the wire.
  const [bob, carol] = [
    await Person.create({ host: west }),
    await Person.create({ packed: false }),
  ];
  for (const { did } of [bob, carol]) await alice.grant(did);
  const aliceServer = running.use(await alice.serve());
  let bobServer = aliceServer;

  await t.step("find each other by a ticket that mail has wrapped", async () => {
    const ticket = await alice.machine.ok(["ticket", "mint"]);
    await bob.accept(` ${ticket.replace(/.{60}/g, "$&\r\n  ")}\n\n`);
    assert.equal(bob.digest(), alice.digest());
    bobServer = running.use(await bob.serve());
    await until(() =>
      alice.space.servedDevices().some(({ address }) =>
        address.addresses.some((at) => at.startsWith(west.address))
      )
    );
  });

  await t.step("write on both sides of a partition, and converge when it heals", async () => {
    await west.partition();
    writeFileSync(join(alice.machine.home, "dot.png"), PNG);
    await alice.machine.ok(["goal", "create", "--title", "East"]);
    await bob.machine.ok(["goal", "create", "--title", "West"]);
    await alice.machine.ok(["image", "create", "--file", "dot.png", "--alt", "A dot"]);
    assert.deepEqual([alice.titles(), bob.titles()], [["East"], ["West"]]);
    await west.heal();
    await until(() => alice.digest() === bob.digest() && bob.space.blobs.list().length === 1);
    assert.deepEqual(bob.titles(), ["East", "West"]);
  });

  await t.step("publish no address again after a restart", async () => {
    const count = bob.count();
    await bobServer.stop("SIGKILL");
    running.use(await bob.serve());
    await bob.machine.ok(["private", "sync"]);
    assert.equal(bob.count(), count);
  });

  await t.step(
    "give a third peer everything through the second while the first is off",
    async () => {
      await aliceServer.stop();
      await carol.accept(await bob.machine.ok(["ticket", "mint"]));
      // Joining wrote her name, which only Bob is on to receive.
      assert.equal(carol.digest(), bob.digest());
      assert.deepEqual(carol.space.lacking(alice.space.store.ids("")), new Set());
      assert.deepEqual(carol.space.blobs.list(), alice.space.blobs.list());
    },
  );
});
