import assert from "node:assert/strict";
import { cpSync } from "node:fs";
import { join } from "node:path";
import { endpointKeyPath, ensureEndpointSeed } from "../../core/private/endpoint/identity.ts";
import type { ProbeResult } from "../../daemon/private/probe.ts";
import { Machine } from "../rig/machine.ts";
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
      ...JSON.parse(stdout).map(({ outcome, phase }: ProbeResult) => `${outcome} at ${phase}`),
    ];
  };

  await t.step("starts the endpoint with a copied key, and never with the live one", async () => {
    await ensureEndpointSeed(machine.dataDir);
    const live = endpointKeyPath(machine.dataDir);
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
});
