import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { delimiter, join } from "node:path";
import { shellWord } from "../../core/text/shell.ts";
import { ROOT } from "../../rig/cache.ts";
import { Child, run } from "../../rig/child.ts";
import { Machine, programCommand } from "../../rig/machine.ts";
import { startModel } from "../../rig/model.ts";
import { sidecarBinary } from "../../rig/sidecar.ts";
import { tempDir } from "../../rig/temp.ts";
import { wayOut } from "../../rig/upstream.ts";
import { credential, makeCheckout, READY } from "./desk.ts";

function quickStart() {
  const readme = readFileSync(join(ROOT, "README.md"), "utf8");
  const block = [...readme.matchAll(/^```sh\n([^]*?)^```/gm)]
    .find(([, text]) => text.includes("radiald up"));
  assert.ok(block, "README.md has no sh block with `radiald up`");
  // The test brings its own credential, and keeps the daemon in the background itself.
  return [...block[1].matchAll(/^(?:\$ )?(?:\w+=\S* +)*(radiald up\b.*|radial run\b.*)$/gm)]
    .map(([, command]) => command.replace(/ &( +#.*)?$/, ""));
}

Deno.test("the README's quick start makes a plan", async () => {
  const [up, ...runs] = quickStart();
  assert.match(up, /^radiald up/);
  assert.ok(runs.length > 0, "the quick start has no `radial run`");

  await using model = await startModel();
  const launcher = (name: "radial" | "radiald") =>
    `#!/bin/sh\nexec ${programCommand(name).map(shellWord).join(" ")} "$@"\n`;
  const bin = tempDir({ radial: launcher("radial"), radiald: launcher("radiald") });
  // As a new user's does, this daemon fetches its harness.
  const env = await new Machine().env({ RADIAL_SIDECAR: await sidecarBinary(), ...wayOut() });
  const options = {
    cwd: await makeCheckout("app"),
    env: { ...env, PATH: bin + delimiter + env.PATH },
  };
  await using daemon = new Child(["sh", "-c", `exec ${up}`], {
    ...options,
    env: { ...options.env, ...credential(model) },
  });
  await daemon.waitFor(READY);

  let printed = "";
  for (const command of runs) {
    const { code, stdout, stderr } = await run(["sh", "-c", command], options);
    assert.equal(code, 0, `${command}\n${stderr}`);
    printed += stdout;
  }
  assert.match(printed, /A scripted plan/);
});
