import assert from "node:assert/strict";
import { TurnProgress } from "../../daemon/dispatch/progress.ts";

Deno.test("a public space learns the kind of step, and only a private one the agent's words", () => {
  const notes = [false, true].map((closed) => {
    const progress = new TurnProgress({ profile: "bot" }, closed);
    progress.see({ kind: "text", text: "\nNow src/secret.ts.\nMore." });
    progress.see({ kind: "tool", name: "mcp__acme_payroll__list", input: "salaries" });
    progress.spent({ inputTokens: 7, outputTokens: 1 }, "opus");
    return progress.now();
  });
  const usage = { inputTokens: 7, outputTokens: 1 };
  const facts = { profile: "bot", model: "opus", steps: 1, usage };
  assert.deepEqual(notes, [
    { ...facts, note: "using a tool" },
    { ...facts, note: "Now src/secret.ts." },
  ]);
});
