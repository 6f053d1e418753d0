import assert from "node:assert/strict";
import { once } from "node:events";
import { cpSync, readFileSync, statSync } from "node:fs";
import { type AddressInfo, createServer } from "node:net";
import { join } from "node:path";
import { endpointKeyPath, ensureEndpointSeed } from "../../core/private/endpoint/identity.ts";
import type { ProbeResult } from "../../daemon/private/probe.ts";
import { ROOT } from "../../rig/cache.ts";
import { output, signalProcess } from "../../rig/child.ts";
import { Machine } from "../../rig/machine.ts";
import { rig } from "../../rig/state.ts";
import { until } from "../../rig/until.ts";
import { scenario } from "./people.ts";

scenario("radiald probe", async (t) => {
  const machine = new Machine();
  const probe = async (...flags: string[]) => {
    const { code, stdout } = await machine.radiald([
      "probe",
      "--json",
      "--iterations",
      "2",
      ...flags,
    ]);
    return [
      code,
      ...JSON.parse(stdout.split("\n")[0]).map(({ outcome, phase }: ProbeResult) =>
        `${outcome} at ${phase}`
      ),
    ];
  };

  await t.step("starts the endpoint with a copied key, and never with the live one", async () => {
    await ensureEndpointSeed(machine.dataDir);
    const live = endpointKeyPath(machine.dataDir);
    assert.equal(statSync(live).mode & 0o777, 0o600);
    cpSync(live, join(machine.home, "copy.key"));
    assert.deepEqual(await probe("--key-file", "copy.key"), [0, "ok at close", "ok at close"]);
    assert.match(
      (await machine.radiald(["probe", "--key-file", live])).stderr,
      /live key; probe with a copy/,
    );
  });

  await t.step("kills a start that takes too long, and goes on", async () => {
    assert.deepEqual(await probe("--start-timeout-ms", "1"), [1, "hung at start", "hung at start"]);
  });

  await t.step("names the signal that ended a start, and goes on", async () => {
    // A relay that turns every caller away keeps each start waiting.
    let calls = 0;
    await using relay = createServer((socket) => socket.destroy(void calls++));
    await once(relay.listen(0, "127.0.0.1"), "listening");
    const relays = `http://127.0.0.1:${(relay.address() as AddressInfo).port}`;
    const flags = ["--json", "--iterations", "2", "--relays", relays, "--timeout-ms", "100000"];
    await using prober = await machine.spawn("radiald", ["probe", ...flags]);
    await until(() => calls > 0);
    const { pid } = prober;
    const child = () => parseInt(readFileSync(`/proc/${pid}/task/${pid}/children`, "utf8"));
    const first = await until(child);
    signalProcess(first, "SIGKILL");
    signalProcess(await until(() => [child()].find((next) => next !== first)), "SIGKILL");
    const { code, stdout } = await prober.exited;
    const crash = { outcome: "crashed", detail: "SIGKILL" };
    assert.partialDeepStrictEqual(
      [code, ...stdout.trim().split("\n").map((line) => JSON.parse(line))],
      [1, [crash, crash], { error: { kind: "failed", message: "2 of the starts failed" } }],
    );
  });
});

scenario("native calls survive a garbage collection while they run", async () => {
  rig();
  const script = `
    import { newSeed } from "./core/identity/did-key.ts";
    import { bindTransport } from "./core/private/wire/iroh.ts";
    const collecting = (call) => (gc(), setTimeout(gc), call);
    const bind = () => collecting(bindTransport({ seed: newSeed(), relays: "disabled" }));
    for (let round = 0; round < 8; round++) {
      const [near, far] = [await bind(), await bind()];
      const inbound = new Promise(far.listen);
      const connection = await collecting(near.connect(far.address(), AbortSignal.timeout(60_000)));
      const stream = await collecting(connection.open());
      await collecting(stream.write(new Uint8Array([round])));
      const other = await collecting((await inbound).accept());
      console.log(String(await collecting(other.read(1))));
      stream.end();
      connection.close("done");
      await collecting(Promise.all([near.close(), far.close()]));
    }
    Deno.exit(0);`;
  const command = [Deno.execPath(), "eval", "--v8-flags=--expose-gc", script];
  assert.equal(await output(command, { cwd: ROOT }), "0\n1\n2\n3\n4\n5\n6\n7");
});
