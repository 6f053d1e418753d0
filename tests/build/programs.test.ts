import assert from "node:assert/strict";
import { join } from "node:path";
import { VERSION } from "../../core/version.ts";
import { currentCommit } from "../../scripts/build/bundle.ts";
import { ROOT } from "../../rig/cache.ts";
import { output, run } from "../../rig/child.ts";
import { rigEnv } from "../../rig/state.ts";
import { tempDir } from "../../rig/temp.ts";

const build = (...args) =>
  run([Deno.execPath(), "run", "-A", join(ROOT, "scripts/build.ts"), ...args]);

Deno.test("the build leaves three binaries that run away from the checkout", async () => {
  const out = tempDir();
  const commit = (await currentCommit()).slice(0, 12);
  const built = await build("--packer", "bun", "--out", out);
  assert.equal(built.code, 0, built.stderr);
  const cwd = tempDir();
  const options = { cwd, env: { ...rigEnv(), HOME: cwd } };
  for (const name of ["radial", "radiald", "radial-sidecar"]) {
    const version = await output([join(out, name), "--version"], options);
    assert.ok(version.includes(`${VERSION} (${commit}`), `${name} says ${version}`);
  }
  assert.match(await output([join(out, "radial"), "goal", "list", "--help"], options), /--json/);
  assert.match(await output([join(out, "radiald"), "run", "--help"], options), /--config/);
});

Deno.test("the build refuses an unknown target in one line", async () => {
  const { code, stderr } = await build("--target", "plan9", "--out", tempDir());
  assert.equal(code, 1);
  assert.match(stderr, /^build: there is no target "plan9"; use one of [^\n]+\n$/);
});
