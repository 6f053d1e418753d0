import assert from "node:assert/strict";
import { shellHarness } from "../../rig/model-harness.ts";
import { openWorkshop } from "./workshop.ts";

/** Installs its hook as husky does. */
const FILES = {
  ".gitignore": ".husky\n",
  "app.lock": "one\n",
  "install.sh": `mkdir -p .husky/_; git config core.hooksPath .husky/_
    printf '#!/bin/sh\\necho "hook $((6 * 7))"\\n' > .husky/_/pre-commit; chmod +x .husky/_/*`,
};

Deno.test("a hook from the setup runs beside the trailer, on a cached turn too", async () => {
  await using shop = await openWorkshop(FILES, { setup: "sh install.sh" });
  const harness = shellHarness("git commit -q --allow-empty -m Work 2>&1; git log -1 --format=%B");
  for (const cached of [false, true]) {
    const { log } = await shop.turn(await shop.request("implementation"), harness);
    assert.equal(/came from the cache/.test(log), cached, log);
    assert.match(log, /hook 42[^]*Radial-Agent: /);
  }
});
