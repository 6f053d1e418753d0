import assert from "node:assert/strict";
import { join } from "node:path";
import process from "node:process";
import { ROOT } from "../../rig/cache.ts";
import { Child, output } from "../../rig/child.ts";
import { docker } from "../../rig/docker.ts";
import { git } from "../../rig/git.ts";
import { Machine } from "../../rig/machine.ts";
import { tempDir } from "../../rig/temp.ts";
import { until } from "../../rig/until.ts";
import { wayOut } from "../../rig/upstream.ts";

const STORY = [
  "The model is scripted",
  "FAIL: ",
  "Python 3\\.12\\.",
  "version: +1 of 1",
  "radial run --revise",
  "version: +2 of 2",
  "As the review asks",
  "Approved plan",
  "The test passes on radial/impl-",
  "Started 3 tasks",
  "└─ \\w+ +command +review .* also after limit",
  "radial web",
].join("[^]*");

/** Every process and container of the demo carries a path under `temp`. */
async function startDemo(flags: string[]) {
  const temp = tempDir();
  const { RADIAL_RIG, RADIAL_TEST_BUNDLES, RADIAL_TEST_DIST, RADIAL_RIG_PROXY, HOME } = process.env;
  const inherited = { RADIAL_RIG, RADIAL_TEST_BUNDLES, RADIAL_TEST_DIST, RADIAL_RIG_PROXY, HOME };
  const script = join(ROOT, "scripts/demo.ts");
  const RADIAL_RIG_SCRIPT = new URL(`file://${script}`).href;
  const env = await new Machine().env({
    ...inherited,
    ...wayOut(),
    RADIAL_RIG_SCRIPT,
    TMPDIR: temp,
  });
  const command = [Deno.execPath(), "run", "-A", "--no-check", script, ...flags];
  return { temp, demo: new Child(command, { cwd: ROOT, env, input: "" }) };
}

async function assertNothingRuns(temp: string) {
  const containers = await docker().listContainers({ all: true });
  assert.deepEqual(containers.filter((each) => JSON.stringify(each).includes(temp)), []);
  const sockets = (await output(["find", temp, "-name", "control.sock"])).split("\n");
  assert.deepEqual(sockets.filter(Boolean), []);
}

Deno.test("the demo takes a failing test to a branch on which it passes", async () => {
  const { temp, demo } = await startDemo([]);
  const { code, stdout } = await demo.exited;
  assert.equal(code, 0, demo.output);
  assert.match(stdout, new RegExp(STORY));
  const [, checkout] = /checkout +(.*) \(main\)/.exec(stdout)!;
  assert.match(await git(checkout, "branch", "--show-current"), /^radial\/impl-/);
  assert.match(await git(checkout, "show", "HEAD:slug.py"), /re\.sub/);
  await assertNothingRuns(temp);
});

Deno.test("the demo with --public is worked by two operators on two PDSes", async () => {
  const { temp, demo } = await startDemo(["--public"]);
  const { code, stdout } = await demo.exited;
  assert.equal(code, 0, demo.output);
  assert.match(stdout, new RegExp(STORY));
  const operators = [...stdout.matchAll(/\((did:plc:\w+)\), on (\S+),/g)];
  const authors = new Set(
    [...stdout.matchAll(/approval: .*\n +author: +(did:plc:\w+)/g)].map(([, did]) => did),
  );
  assert.deepEqual([...authors], operators.map(([, did]) => did));
  assert.equal(new Set(operators.map(([, , pds]) => pds)).size, 2);
  await assertNothingRuns(temp);
});

Deno.test("an interrupted demo leaves nothing running", async () => {
  const { temp, demo } = await startDemo([]);
  await until(() => demo.stdout.includes("is working on it") || !demo.alive);
  await assert.rejects(assertNothingRuns(temp));
  assert.equal((await demo.stop("SIGINT")).code, 130, demo.output);
  await assertNothingRuns(temp);
});

Deno.test("the demo with --live asks for a credential before it starts anything", async () => {
  const { code, stdout, stderr } = await (await startDemo(["--live"])).demo.exited;
  assert.deepEqual([code, stdout], [1, ""]);
  assert.match(stderr, /--live needs a model credential/);
});
