import assert from "node:assert/strict";
import * as fc from "fast-check";
import { botCommandIn, refuseBotCommands } from "../../daemon/forge/bot-commands.ts";
import { pullBody } from "../../daemon/forge/pull-text.ts";

const ROLE = { kind: "code", branch: "radial/impl-1", artifactUri: "at://a" };
const COMMANDS = ["/merge", "/release returns 200", "@claude", "@bot merge", "bors r+", "r+"];

Deno.test("no code block is refused, and no bot finds a command in one", () => {
  const word = fc.constantFrom(...COMMANDS, "/health returns 200", "/tmp", "GET", " ", "\t");
  const line = fc.array(word, { minLength: 1, maxLength: 3 }).map((words) => words.join(" "));
  const block = fc.constantFrom(
    (lines) => ["```sh", ...lines, "```"],
    (lines) => ["- Step", "", "  ~~~", ...lines.map((line) => `  ${line}`), "  ~~~"],
    (lines) => ["> ```", ...lines.map((line) => `> ${line}`)],
    (lines) => lines.map((line) => `    ${line}`),
    (lines) => ["```", ...lines, ""],
  );
  const end = fc.constantFrom("\n", "\r\n");
  const visible = (text) => text.replace(/[\u2060\r]/g, "");
  fc.assert(
    fc.property(fc.array(line, { minLength: 1, maxLength: 4 }), block, end, (lines, block, end) => {
      const body = ["Summary", "", ...block(lines)].join(end);
      refuseBotCommands({ title: "Title", body });
      const sent = pullBody(body, ROLE);
      assert.equal(botCommandIn(sent), undefined);
      assert.ok(visible(sent).startsWith(visible(body).trim()));
    }),
    { seed: 1, numRuns: 300 },
  );
});

Deno.test("a command outside a code block is sent back, and other code is left as it is", () => {
  for (const command of COMMANDS) {
    const body = `\`\`\`\n${command}\n\`\`\`\n${command}`;
    assert.throws(() => refuseBotCommands({ title: "Title", body }), /put it in a code block/);
  }
  const body = "```\n/health returns 200\n```";
  assert.ok(pullBody(body, ROLE).startsWith(body));
});
