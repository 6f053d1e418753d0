import assert from "node:assert/strict";
import { copyFileSync, mkdirSync, readdirSync, readFileSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import process from "node:process";
import { VERSION } from "../../core/version.ts";
import { currentCommit } from "../../scripts/build/bundle.ts";
import { hostTarget } from "../../scripts/build/targets.ts";
import { ROOT } from "../../rig/cache.ts";
import { output, run } from "../../rig/child.ts";
import { denoDirectory } from "../../rig/machine.ts";
import { program } from "../../rig/programs.ts";
import { rigEnv } from "../../rig/state.ts";
import { tempDir } from "../../rig/temp.ts";

const BUILD = [Deno.execPath(), "run", "-A", join(ROOT, "scripts/build.ts")];
const build = (...args) => run([...BUILD, ...args]);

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

Deno.test("a binary that does not work is never handed over", async (t) => {
  // Deno finds this in its cache in place of its runtime, and packs a program that is not Radial.
  const DENO_DIR = tempDir();
  symlinkSync(join(await denoDirectory(), "npm"), join(DENO_DIR, "npm"));
  const cwd = join(DENO_DIR, `dl/release/v${Deno.version.deno}`);
  mkdirSync(cwd, { recursive: true });
  copyFileSync(await program("true"), join(cwd, "denort"));
  const zip = await program("zip", { apt: ["zip"] });
  await output([zip, `denort-${hostTarget().deno}.zip`, "denort"], { cwd });
  const out = tempDir({ "radial-sidecar": "the last good build" });
  const binary = join(out, "radial-sidecar");
  const buildSidecar = (...args) =>
    run([...BUILD, "--only", "sidecar", "--out", out, ...args], {
      env: { ...process.env, DENO_DIR },
    });

  await t.step("--packer deno fails, and the earlier binary stays", async () => {
    const { code, stdout, stderr } = await buildSidecar("--packer", "deno");
    assert.deepEqual([code, stdout], [1, ""]);
    assert.match(stderr, /what deno packed does not work.*\nradial-sidecar --version printed/);
    assert.equal(readFileSync(binary, "utf8"), "the last good build");
    assert.deepEqual(readdirSync(out, { recursive: true }).sort(), ["bundles", "radial-sidecar"]);
  });

  await t.step("by default Bun packs instead, and the build says so", async () => {
    const { code, stderr } = await buildSidecar();
    assert.equal(code, 0, stderr);
    assert.match(stderr, /so Bun packs instead/);
    assert.match(await output([binary, "--version"]), /, bun \d/);
    assert.equal(readFileSync(join(out, "bundles/packer"), "utf8"), "bun");
  });
});

Deno.test("the build refuses an unknown target in one line", async () => {
  const { code, stderr } = await build("--target", "plan9", "--out", tempDir());
  assert.equal(code, 1);
  assert.match(stderr, /^build: there is no target "plan9"; use one of [^\n]+\n$/);
});
