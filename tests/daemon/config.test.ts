import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import * as fc from "fast-check";
import { RadialError } from "../../core/errors.ts";
import { agentRecord } from "../../daemon/config/agent.ts";
import { ConfigFile, loadConfig } from "../../daemon/config/file.ts";
import { imageFor } from "../../daemon/config/image.ts";
import { parseConfig, parseConfigText } from "../../daemon/config/parse.ts";
import { transport } from "../../daemon/runner/docker/confinement.ts";
import { SPACE } from "../core/team.ts";
import { tempDir } from "../../rig/temp.ts";

const FIXTURE = join(import.meta.dirname!, "../fixtures/radial-1.json");
const CLEAN = readFileSync(FIXTURE, "utf8");

const saved = (text: string) => join(tempDir({ "radial.json": text }), "radial.json");

Deno.test("the first format opens, with defaults for what it leaves out", async () => {
  const { profiles, run } = await loadConfig(FIXTURE);
  assert.equal(profiles.critic.identity, "builder");
  assert.deepEqual(run.limits.day, { turns: 200, tokens: 100_000_000, usd: 50 });
  assert.deepEqual([run.claims.leaseMs, run.credentials, run.metrics], [
    60000,
    "broker",
    undefined,
  ]);
});

Deno.test("a profile that names no types takes living documents too", () => {
  const { profiles } = parseConfig({ version: 1, profiles: { builder: { harness: "claude" } } });
  for (const type of ["plan", "implementation", "review", "answer", "architecture", "glossary"]) {
    assert.ok(profiles.builder.artifactTypes.includes(type), type);
  }
});

Deno.test("a file as a person saves it reads like a clean one", async () => {
  const messy = `\uFEFF// Ours\n${CLEAN}`
    .replace('"usd": 50', '"usd": 50, /* a month is $1500 */')
    .replace('["review"] }', '["review",], },')
    .replace('"codex"', '" Codex "')
    .replaceAll("3lbq5zs3wvc2a", "3lbq5zs3wvc2a#bafyreib2rxk3rh6kzwq ")
    .replaceAll("\n", "\r\n");
  assert.deepEqual(await loadConfig(saved(messy)), await loadConfig(FIXTURE));
});

Deno.test("a mistake is named with its place", () => {
  const mistakes: [string, string, RegExp][] = [
    ['"leaseMs"', '"leaseMS"', /unknown key run\.claims\.leaseMS; write run\.claims\.leaseMs,/],
    ['"leaseMs"', '"lease"', /; write run\.claims\.leaseMs,/],
    ['"harness"', '"harnes"', /; write profiles\.\w+\.harness,/],
    ['"version": 1', '"concurrency": 4', /unknown key concurrency; write run\.concurrency,/],
    ['"leaseMs"', '"colour"', /unknown key run\.claims\.colour; see /],
    ['"url"', '"uri"', /unknown key run\.repos\[0\]\.uri; write run\.repos\[0\]\.url,/],
    ["60000", '"1m"', /run\.claims\.leaseMs: expected number/],
    ["60000", "600001", /run\.claims\.leaseMs: Too big/],
    ['"codex"', '"cursor"', /profiles\.critic\.harness: .*"cursor"/],
    ['"critic"', '"a/b"', /profiles\.a\/b: a name is/],
    ["radial.space", "radial.goal", /run\.spaces\[0\]: expected a space's/],
    ['"claims"', '"network": "host", "claims"', /run\.network: /],
    ['"version": 1,', '"version": 1', /^f:3:3: comma expected/],
    ['"version": 1', '"version": 2, "novel": 1', /version 2, which is newer/],
    ['"version": 1', '"version": 1, "run": {}', /^f:7:3: "run" is given twice/],
    ["60000", '[{"a":'.repeat(50_000), /nested too deeply/],
  ];
  for (const [from, to, message] of mistakes) {
    assert.throws(() => parseConfigText(CLEAN.replace(from, to), "f"), { message });
  }
});

Deno.test("any damage gives a configuration or one line", () => {
  const noise = fc.oneof(fc.string(), fc.json(), fc.constantFrom('"__proto__": {},', "/*", "null"));
  fc.assert(
    fc.property(fc.nat(CLEAN.length), fc.nat(30), noise, (at, cut, text) => {
      try {
        const { run } = parseConfigText(CLEAN.slice(0, at) + text + CLEAN.slice(at + cut), "f");
        assert.ok(run.concurrency >= 1);
      } catch (error) {
        assert.ok(error instanceof RadialError && !error.message.includes("\n"), String(error));
      }
    }),
    { seed: 20270101, numRuns: 1000 },
  );
});

Deno.test("an edit that would spoil the file is refused, and the file keeps its comments", async () => {
  const file = await ConfigFile.open(saved(`// Ours\n${CLEAN}`));
  assert.throws(() => file.set(["run", "concurrency"], 0), /run\.concurrency/);
  file.set(["run", "attempts"], 5);
  await file.save();
  assert.match(readFileSync(file.path, "utf8"), /^\/\/ Ours\n[^]*"attempts": 5/);
  assert.equal((await loadConfig(file.path)).run.concurrency, 2);
});

Deno.test("an agent record names no space that its readers may not know of", () => {
  const scopes = [SPACE, `${SPACE}hidden`].map((space) => ({ space, artifactTypes: ["adr"] }));
  const { bot } = parseConfig({ profiles: { bot: { harness: "pi", scopes } } }).profiles;
  assert.deepEqual(agentRecord("bot", bot, [SPACE]).value.scopes, [scopes[0]]);
});

Deno.test("the turn transport follows the engine unless it is named, and TCP takes a network", () => {
  const dialled = (run: object) =>
    [false, true].map((virtual) => transport(parseConfig({ run }).run, { virtual }));
  assert.deepEqual(dialled({}), ["socket", "stream"]);
  assert.deepEqual(dialled({ turnTransport: "unix" }), ["socket", "socket"]);
  const host = "172.17.0.1";
  const tcp = { turnTransport: "tcp", turnListen: { address: host } };
  assert.deepEqual(dialled(tcp), ["stream", "stream"]);
  assert.deepEqual(dialled({ ...tcp, network: "bridge" }), [{ host }, { host }]);
  assert.deepEqual(parseConfig({}).run.turnListen, { address: "127.0.0.1", port: 0 });
});

Deno.test("a project's own image comes before the operator's", () => {
  const { run } = parseConfig({ run: { image: "ours", images: { "at://app#cid": "rust" } } });
  assert.deepEqual([imageFor(run, "at://app"), imageFor(run, "at://other")], ["rust", "ours"]);
});
