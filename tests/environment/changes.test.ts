import assert from "node:assert/strict";
import { changeEnvironment } from "../../core/environment/changes.ts";

const A = { name: "A", value: "1" };
const CURRENT = { tools: ["go@1.22", "npm:@scope/tool@1"], env: [A], services: ["redis"] };

Deno.test("an edit adds to a project's lists, replaces by name, and leaves the rest", () => {
  const tools = [" Go@1.24 ", "npm:@scope/tool@2", "jq"];
  assert.deepEqual(changeEnvironment(CURRENT, { tools, services: ["PostgreSQL@16"] }), {
    tools: ["go@1.24", "npm:@scope/tool@2", "jq"],
    env: undefined,
    services: ["redis", "postgres@16"],
  });
  assert.deepEqual(changeEnvironment(CURRENT, { unset: ["A", "go"], services: [] }), {
    tools: ["npm:@scope/tool@1"],
    env: [],
    services: [],
  });
});

Deno.test("an edit that names nothing usable is refused", () => {
  for (
    const [changes, said] of [
      [{ unset: ["B"] }, /sets no tool, variable or service "B"/],
      [{ tools: ["--channel=x"] }, /is not a tool/],
      [{ env: [{ name: "1A", value: "" }] }, /cannot name a variable/],
      [{ env: [{ name: "https_proxy", value: "" }] }, /is set by Radial/],
    ]
  ) assert.throws(() => changeEnvironment(CURRENT, changes), said);
});
