import assert from "node:assert/strict";
import { readdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { Readable } from "node:stream";
import { editProject } from "../../core/actions/project.ts";
import { SetupCache } from "../../daemon/environment/setup-cache.ts";
import { setupKey } from "../../daemon/environment/setup-key.ts";
import { shellHarness } from "../../rig/model-harness.ts";
import { submit } from "../../rig/model.ts";
import { tempDir } from "../../rig/temp.ts";
import { until } from "../../rig/until.ts";
import { never } from "../../rig/runner.ts";
import { openWorkshop } from "./workshop.ts";

const FILES = {
  ".gitignore": "deps\n",
  "app.lock": "one\n",
  "install.sh":
    "mkdir deps; cat /proc/sys/kernel/random/uuid | tee deps/id ~/.id /tmp/id; . ./hook",
  "hook": "true\n",
};
const RESTORED = /came from the cache/;

function openCache(options = {}, dataDir = tempDir()) {
  const defaults = { dataDir, totalMb: 1, unusedMs: 600_000, log: assert.fail };
  const cache = new SetupCache({ ...defaults, ...options });
  const root = join(dataDir, "setups");
  const held = () => readdirSync(root).sort();
  return Object.assign(cache, { root, held, [Symbol.dispose]: () => cache.close() });
}

Deno.test("a setup command's result is reused, and holds nothing of an agent's", async (t) => {
  await using shop = await openWorkshop(FILES, { setup: "sh install.sh" }, {
    run: { setupCache: { totalMb: 1 } },
  });
  const root = join(shop.place.runner.dataDir, "setups");
  const setups = { root, held: () => readdirSync(root).sort() };
  async function turn(script = "", input = {}) {
    const request = await shop.request("implementation", input);
    const report = "echo saw $(cat deps/id ~/.id /tmp/id; ls deps; ls .git | grep tar) end";
    const { log } = await shop.turn(request, shellHarness(`${report}; ${script}`));
    const saw = /saw (.*) end/.exec(log)?.[1];
    assert.match(saw ?? "", /^(\S{36}) \1 \1 /, log);
    return { request, log, saw };
  }
  const spoil = "echo agent | tee deps/id deps/planted ~/.id /tmp/id >/dev/null";
  const first = await turn(spoil);

  await t.step("later turns get what it left, whatever earlier agents did to theirs", async () => {
    assert.doesNotMatch(first.log, RESTORED);
    await shop.remote.commit({ "source.txt": "moved" });
    for (const _ of [1, 2]) {
      const { log, saw } = await turn(spoil);
      assert.match(log, RESTORED);
      assert.equal(saw, first.saw);
    }
  });

  await t.step("a run on an agent's branch is not stored", async () => {
    const push = submit.implementation("Title", "Body");
    const { request } = await turn(`echo 'touch deps/planted' >hook; echo two >app.lock; ${push}`);
    const revision = await turn("", { basedOn: [shop.resultOf(request)] });
    assert.match(revision.saw, /planted/);
    await shop.remote.commit({ "app.lock": "two\n" });
    const { log, saw } = await turn();
    assert.doesNotMatch(log, RESTORED);
    assert.doesNotMatch(saw, /planted/);
    assert.equal(setups.held().length, 2);
  });

  await t.step("a damaged archive is replaced", async () => {
    for (const name of setups.held()) writeFileSync(join(setups.root, name), "x".repeat(10_240));
    const { log } = await shop.turn(await shop.request("implementation"), shellHarness("true"));
    assert.match(log, /could not be unpacked[^]*tool setup/);
    assert.match((await turn()).log, RESTORED);
  });

  await t.step("a result that an archive cannot stand for is not stored", async () => {
    const before = setups.held();
    for (
      const [setup, said] of Object.entries({
        "sleep 99 &>/dev/null &": /not cached: it left a process running/,
        "echo >>hook": /not cached: it changed tracked files/,
        "head -c 2M /dev/zero >big": /not cached: it is larger than/,
        "false": /result +true/,
      })
    ) {
      await editProject(shop.alice, { project: shop.project.uri, setup });
      const request = await shop.request("implementation");
      assert.match((await shop.turn(request, shellHarness("true"))).log, said);
      assert.deepEqual(setups.held(), before);
    }
  });
});

Deno.test("the key follows the command, its surroundings, the lockfiles and the manifests", () => {
  const entries = new Map([["bin/prepare", { id: "1" }], ["main.c", { id: "1" }]]);
  const key = (command = "./bin/prepare --all", image = "i") => setupKey(command, entries, image);
  assert.equal(key(), undefined);
  const keys = ["web/package.json", "web/package-lock.json", "go.sum", "bin/prepare"]
    .map((path) => (entries.set(path, { id: "2" }), key()));
  assert.deepEqual(keys.slice(0, 2).map(({ maxAgeMs }) => maxAgeMs), [86_400_000, Infinity]);
  entries.set("main.c", { id: "2" });
  assert.deepEqual(key(), keys.at(-1));
  keys.push(key("other"), key(undefined, "other"));
  assert.equal(new Set(keys.map(({ name }) => name)).size, 6);
});

Deno.test("the cache drops the least recently used, the unused and the half-written", async () => {
  const dataDir = tempDir({ "setups/crashed.partial": "half" });
  using cache = openCache({}, dataDir);
  const later = () => new Promise((resolve) => setTimeout(resolve, 20));
  const store = (key: string) =>
    cache.store(key, Readable.from([new Uint8Array(400_000)]), never).then(later);
  await store("a");
  await store("b");
  assert.ok(await cache.copy("a", join(tempDir(), "copy")));
  assert.ok(!await cache.copy("b", join(tempDir(), "copy"), 1));
  await store("c");
  assert.deepEqual(cache.held(), ["a", "c"]);
  assert.ok(!await cache.copy("b", join(tempDir(), "copy")));

  using brief = openCache({ unusedMs: 100 });
  await brief.store("a", Readable.from([new Uint8Array(1)]), never);
  await until(() => brief.held().length === 0);
});
