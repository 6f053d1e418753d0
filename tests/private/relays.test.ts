import assert from "node:assert/strict";
import { once } from "node:events";
import { type AddressInfo, createServer } from "node:net";
import { rig } from "../rig/state.ts";
import { until } from "../rig/until.ts";
import { Person, scenario } from "./people.ts";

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
});
