import assert from "node:assert/strict";
import { once } from "node:events";
import { createServer } from "node:http";
import { dirname, join } from "node:path";
import { DEFAULT_IMAGE } from "../../daemon/image/build.ts";
import { bundle } from "../../scripts/build/bundle.ts";
import { cachedBinary, cachedBundle } from "../../scripts/build/cached-binary.ts";
import { choosePacker, denoCompile } from "../../scripts/build/pack.ts";
import { hostTarget, targetNamed } from "../../scripts/build/targets.ts";
import { output, run } from "../../rig/child.ts";
import { rigEnv } from "../../rig/state.ts";
import { tempDir } from "../../rig/temp.ts";

const EXPECTED = { commit: "abc123", answer: 42, keyBytes: 32, image: DEFAULT_IMAGE };

Deno.test("a program with addons, lazy packages and embedded files", async (t) => {
  const probe = await bundle("tests/build/probe.ts", "abc123");
  const runInCheckout = async (command) => {
    const cwd = tempDir({
      ".env": "FROM_DOTENV=1",
      "bunfig.toml": 'preload = ["./hijack.js"]',
      "hijack.js": "process.exit(9)",
    });
    return JSON.parse(await output(command, { cwd, env: { ...rigEnv(), HOME: cwd } }));
  };

  await t.step("runs as a bundle under Deno, with no node_modules", async () => {
    const command = [Deno.execPath(), "run", "-A", "--no-config", await cachedBundle(probe)];
    assert.deepEqual(await runInCheckout(command), { ...EXPECTED, packed: false });
  });

  await t.step("runs as one binary, and takes no settings from where it runs", async () => {
    const binary = await cachedBinary(probe, "probe", hostTarget());
    assert.deepEqual(await runInCheckout([binary]), { ...EXPECTED, packed: true });
  });

  // With Deno itself standing in for its runtime the result does not run, but all else is real.
  await t.step("is embedded whole by deno compile", async () => {
    const cwd = dirname(await cachedBundle(probe));
    const command = await denoCompile(cwd, hostTarget(), join(tempDir(), "probe"));
    const env = { DENORT_BIN: Deno.execPath(), DENO_DIR: tempDir(), DENO_NO_UPDATE_CHECK: "1" };
    const { code, stderr } = await run(command, { cwd, env });
    assert.equal(code, 0, stderr);
    for (const name of [...probe.files.keys(), "addons.cjs", "libsql.node", "iroh.node"]) {
      assert.ok(stderr.includes(name), `${name} is missing from:\n${stderr}`);
    }
  });
});

Deno.test("Bun packs when Deno's runtime cannot be downloaded, and DENORT_BIN is no way round", async () => {
  let refused = 0;
  const proxy = createServer().on("connect", (_request, socket) => {
    refused++;
    socket.end("HTTP/1.1 403 Forbidden\r\n\r\n");
  });
  await once(proxy.listen(0, "127.0.0.1"), "listening");
  const env = {
    HTTPS_PROXY: `http://127.0.0.1:${proxy.address().port}`,
    DENO_DIR: tempDir(),
    DENO_NO_UPDATE_CHECK: "1",
    DENORT_BIN: Deno.execPath(),
  };
  assert.equal(await choosePacker(hostTarget(), env).finally(() => proxy.close()), "bun");
  assert.ok(refused > 0);
});

Deno.test("a target is found by its name or its triple, and an unknown one lists the choices", () => {
  assert.equal(targetNamed(" macOS-arm64").deno, "aarch64-apple-darwin");
  assert.equal(targetNamed("x86_64-pc-windows-msvc").sidecar, "linux-x64");
  assert.throws(() => targetNamed("plan9"), /no target "plan9"; use one of linux-x64, /);
});
