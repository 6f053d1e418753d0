import assert from "node:assert/strict";
import { RADIAL } from "../../cli/registry.ts";
import { walk } from "../../core/command/help.ts";
import { buildTree } from "../../core/command/tree.ts";
import { RADIALD } from "../../daemon/registry.ts";

const SAMPLES = {
  "--relays": ["https://one.test", "https://two.test"],
  "--state": ["open", "done"],
  "--kind": ["goal", "review"],
  "--env": ["A=1", "B=2"],
  "--since": ["2027-01-01T00:00:00.000Z", "2027-01-02T00:00:00.000Z"],
  "--expires": ["1h", "2h"],
};

Deno.test("no option given twice loses a value", async () => {
  const outcomes = new Map();
  for (const program of [RADIAL, RADIALD]) {
    for (const command of walk(await buildTree(program))) {
      for (const option of command.options.filter(({ required }) => required)) {
        const { long, argChoices } = option;
        if (long === "--data-dir") continue;
        const [first, second] = argChoices ?? SAMPLES[long] ?? ["11", "22"];
        const name = `${command.parent.name()} ${command.name()} ${long}`;
        try {
          command.parseOptions([long, first, long, second]);
        } catch (error) {
          assert.match(error.message, /is given twice/, name);
          outcomes.set(name, "refused");
          continue;
        }
        const kept = JSON.stringify(command.getOptionValue(option.attributeName()));
        assert.ok(
          [first, second].join("=").split("=").every((part) => kept.includes(part)),
          `${name} kept only ${kept}`,
        );
        outcomes.set(name, "gathered");
      }
    }
  }
  assert.equal(outcomes.get("request create --type"), "refused");
  assert.equal(outcomes.get("request create --based-on"), "gathered");
});
