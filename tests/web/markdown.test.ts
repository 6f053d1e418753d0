import assert from "node:assert/strict";
import { MAX_DEPTH, parseMarkdown } from "../../web/text/parse.ts";

const depthOf = (nodes) => nodes.reduce((most, n) => Math.max(most, 1 + depthOf(n.children)), 0);
const textOf = (nodes) =>
  nodes.map(({ token, children }) => token.type === "text" ? token.content : textOf(children))
    .join("");

Deno.test("emphasis within emphasis is flattened past a limit, and keeps its text", () => {
  const marks = "*".repeat(20_000);
  const nodes = parseMarkdown(`before ${marks}deep${marks} after`);
  // A paragraph and its run of text stand above the marks.
  assert.equal(depthOf(nodes), MAX_DEPTH + 2);
  assert.equal(textOf(nodes), "before deep after");
});
