import assert from "node:assert/strict";
import { basename, join } from "node:path";
import process from "node:process";
import { setImmediate as tick } from "node:timers/promises";
import { ROOT } from "../../rig/cache.ts";
import { run } from "../../rig/child.ts";
import { tempDir } from "../../rig/temp.ts";
import { findTestFiles } from "../../scripts/test/files.ts";
import { runSideBySide } from "../../scripts/test/schedule.ts";

const STATE = JSON.stringify(join(ROOT, "rig/state.ts"));

// A rig that is named and missing makes any attempt to open one fail.
const task = (...args) =>
  run([Deno.execPath(), "run", "-A", "scripts/test.ts", ...args], {
    cwd: ROOT,
    env: { ...process.env, NO_COLOR: "1", RADIAL_RIG: tempDir() },
  });

Deno.test("a file's tier follows from what it loads", () => {
  const folder = tempDir({
    "team.ts": `export {\n  rig,\n} from ${STATE};`,
    "indirect.test.ts": `// Runs alone: it takes port 53.\nimport { rig } from "./team.ts";`,
    "lazy.test.ts": `await import(${STATE});`,
    "types.test.ts": `import type { Rig } from ${STATE};`,
  });
  const told = findTestFiles([folder])
    .map(({ path, wayToRig, alone }) => [basename(path), wayToRig?.map((p) => basename(p)), alone]);
  assert.deepEqual(told, [
    ["indirect.test.ts", ["team.ts", "state.ts"], true],
    ["lazy.test.ts", ["state.ts"], false],
    ["types.test.ts", undefined, false],
  ]);
  assert.throws(() => findTestFiles(["tests/nope.test.ts"]), /no test file or folder tests\/nope/);
});

Deno.test("files start longest first, and one that runs alone has no company", async () => {
  const files = [
    { path: "short", weight: 9 },
    { path: "alone", weight: 99, alone: true },
    { path: "untimed", weight: 9 },
    { path: "long", weight: 0 },
  ];
  const started = [];
  let running = 0;
  await runSideBySide(files, { jobs: 2, times: { short: 1, long: 60 } }, async ({ path }) => {
    started.push(`${path} ${++running}`);
    await tick();
    running--;
  });
  assert.match(started.join(), /^long 1,untimed 2,short [12],alone 1$/);
});

Deno.test("--unit opens no rig, counts every kind of failure, and shows each whole", async () => {
  const folder = tempDir({
    "good.test.ts": `Deno.test("a", () => console.log("chatter")); Deno.test("b", () => {});`,
    "rig.test.ts": `import ${STATE}; throw new Error("was run");`,
    "hidden.test.ts": `const path = ${STATE};
      Deno.test("c", async () => void (await import(path)).rig());`,
    "crash.test.ts": `Deno.test("d", () => Deno.kill(Deno.pid, "SIGKILL"));`,
  });
  const { code, stdout, stderr } = await task("--unit", folder);
  assert.equal(code, 1, stderr);
  assert.match(stdout, /^ok +[\d.]+ s {2}\S+good\.test\.ts \(2 ok\)$/m);
  assert.match(stdout, /this needs the rig.* is a unit test and gets none/);
  assert.match(stdout, /exited with 137 before its tests had finished/);
  assert.doesNotMatch(stdout, /chatter|was run/);
  assert.match(stdout, /\n2 passed, 2 failed\n$/);
});

Deno.test("--unit refuses a file that needs the rig, and names the imports", async () => {
  const { code, stdout, stderr } = await task("--unit", "tests/build/image.test.ts");
  assert.deepEqual([code, stdout], [1, "0 passed, 1 failed\n"]);
  assert.match(stderr, /is not a unit test: it imports rig\/docker\.ts → rig\/state\.ts/);
});
