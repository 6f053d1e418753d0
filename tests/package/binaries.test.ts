import assert from "node:assert/strict";
import { copyFileSync, cpSync, readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import process from "node:process";
import { bundle, MAIN } from "../../scripts/build/bundle.ts";
import { cachedBundle } from "../../scripts/build/cached-binary.ts";
import { denoCompile } from "../../scripts/build/pack.ts";
import { PROGRAMS } from "../../scripts/build/programs.ts";
import { hostTarget } from "../../scripts/build/targets.ts";
import { smokeTest } from "../../scripts/package/smoke.ts";
import { programBinary } from "../../rig/binary.ts";
import { ROOT } from "../../rig/cache.ts";
import { output, run } from "../../rig/child.ts";
import { outsideRig } from "../../rig/namespace.ts";
import { rig } from "../../rig/state.ts";
import { tempDir } from "../../rig/temp.ts";

// The smoke test's endpoints bind every interface, so they belong in the rig's network.
rig();

Deno.test("radial works alone in an empty folder, with private spaces and the web app", async () => {
  const radial = join(tempDir(), "radial");
  copyFileSync(await programBinary("radial"), radial);
  await smokeTest({ radial: [radial] });
});

Deno.test("the bundles work under Deno with no node_modules, and deno compile takes them", async () => {
  const programs = {};
  for (const [name, { entry }] of Object.entries(PROGRAMS)) {
    const cwd = tempDir();
    const made = await bundle(entry, "source");
    cpSync(dirname(await cachedBundle(made)), cwd, { recursive: true });
    const flags = ["-A", "--no-config", "--no-npm", "--no-remote"];
    programs[name] = [Deno.execPath(), "run", ...flags, join(cwd, MAIN)];

    // With Deno itself standing in for its runtime the result does not run, but all else is real.
    const command = await denoCompile(cwd, hostTarget(), join(tempDir(), name));
    const env = { DENORT_BIN: Deno.execPath(), DENO_DIR: tempDir(), DENO_NO_UPDATE_CHECK: "1" };
    const { code, stderr } = await run(command, { cwd, env });
    assert.equal(code, 0, stderr);
    for (const file of [MAIN, ...[...made.addons].map((addon) => `${addon}.node`)]) {
      assert.ok(stderr.includes(file), `${name} lacks ${file}:\n${stderr}`);
    }
  }
  await smokeTest(programs);
});

Deno.test("the documented command installs the last commit from a git URL", async () => {
  const [command] = /^git clone .*/m.exec(readFileSync(join(ROOT, "docs/install.md"), "utf8"));
  const prefix = join(tempDir(), "a prefix");
  const PATH = `${dirname(Deno.execPath())}:${process.env.PATH}`;
  await output(outsideRig(["sh", "-ec", `${command} --prefix "$0"; rm -rf radial`, prefix]), {
    cwd: tempDir(),
    env: { ...process.env, PATH, URL: `file://${ROOT}` },
  });
  const radial = [join(prefix, "bin/radial")];
  const commit = /\(([0-9a-f]{12}),/.exec(await output([...radial, "--version"]))[1];
  await output(["git", "cat-file", "-e", commit], { cwd: ROOT });
  await smokeTest({
    radial,
    radiald: [join(prefix, "bin/radiald")],
    sidecar: [join(prefix, "lib/radial/radial-sidecar")],
  });
});
