import assert from "node:assert/strict";
import { once } from "node:events";
import { type AddressInfo, createServer } from "node:net";
import { addressRecord, publish } from "../../core/private/directory/publish.ts";
import { serveSpaces } from "../../core/private/endpoint/serve.ts";
import { parseRelays } from "../../core/private/relays.ts";
import { rig } from "../../rig/state.ts";
import { until } from "../../rig/until.ts";
import { Person, scenario } from "./people.ts";

scenario("a relay mode is one of two words or some URLs", () => {
  assert.deepEqual(
    [" Default", "disabled", "https://a.example, http://b.example,"].map(parseRelays),
    [
      "default",
      "disabled",
      ["https://a.example", "http://b.example"],
    ],
  );
  for (const text of ["", "off", "ftp://a.example"]) {
    assert.throws(() => parseRelays(text), /is not a relay mode/);
  }
});

scenario("a running endpoint puts its address right on each refresh", async () => {
  rig();
  const alice = await (await Person.create()).found();
  alice.space.state.set("shared", true);
  await using _served = await serveSpaces(alice.workspace, {
    relays: "disabled",
    addressRefreshMs: 50,
  });
  const { id, address } = await until(() => alice.space.servedDevices()[0]);
  const moved = addressRecord(id, { ...address, addresses: ["127.0.0.1:1"] });
  const count = alice.count();
  await publish(alice.workspace, alice.actor, [moved], [alice.space]);
  await until(() => alice.count() === count + 2);
  assert.deepEqual(alice.space.servedDevices()[0].address, address);
});

scenario("the relay that was chosen is first contacted when someone is invited", async () => {
  rig();
  let calls = 0;
  // It only counts callers, and relays nothing.
  await using relay = createServer((socket) => socket.destroy(void calls++));
  await once(relay.listen(0, "127.0.0.1"), "listening");
  const env = { RADIAL_RELAYS: `http://127.0.0.1:${(relay.address() as AddressInfo).port}` };
  const alice = await (await Person.create({ env })).found();
  await using server = await alice.serve();
  await alice.machine.ok(["goal", "create", "--title", "Alone"]);
  await alice.machine.ok(["private", "sync"]);
  assert.equal(calls, 0);
  assert.doesNotMatch(server.output, /private transport/);
  await using _mint = await alice.machine.spawn("radial", ["ticket", "mint"]);
  await until(() => calls > 0);
  await server.waitFor(/private transport: import[^]*private transport: bind/);
});
