import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import * as fc from "fast-check";
import { RadialError } from "../../core/errors.ts";
import { file } from "../../core/issues/file.ts";

const sample = (name) => readFileSync(new URL(`samples/${name}`, import.meta.url), "utf8");
const read = (source, url) => file.read({ source, url }).issues;
const brief = (issues) =>
  issues.map((
    { id, title, labels, state },
  ) => [id, title, labels.map((it) => it.trim()).filter(Boolean).join("+"), state]);
const SEEDED = { seed: 20270102, numRuns: 200 };

Deno.test("Linear's CSV gives its issues, whatever the team calls its statuses", () => {
  const issues = read(sample("linear.csv"), "https://linear.app/acme/");
  assert.deepEqual(brief(issues), [
    ["linear:ENG-1", "Login fails, sometimes", "Bug+Café", "open"],
    ["linear:ENG-2", "-1 shows as the total", "Bug", "completed"],
    ["linear:ENG-3", "Rewrite it all", "", "abandoned"],
  ]);
  assert.equal(issues[0].body, 'Steps:\n\n1. Open "Sign in"; wait');
  assert.equal(issues[0].url, "https://linear.app/acme/issue/ENG-1");
});

Deno.test("Jira's CSV has a column for each label, and its exports can be joined", () => {
  const more = "Issue key,Summary,Status\nWEB-10,From the next page,To Do\n";
  assert.deepEqual(brief(read(sample("jira.csv") + more)), [
    ["jira:WEB-7", "Crash on save", "backend+crash", "open"],
    ["jira:WEB-8", "Old coupon", "", "abandoned"],
    ["jira:WEB-9", "Tax table", "backend", "completed"],
    ["jira:WEB-10", "From the next page", "", "open"],
  ]);
});

Deno.test("the trackers' JSON names the same issues as their CSV", () => {
  const paragraph = (...content) => ({ type: "paragraph", content });
  const link = { type: "text", text: "log", marks: [{ type: "link", attrs: { href: "/log" } }] };
  const list = { type: "bulletList", content: [{ type: "listItem", content: [paragraph(link)] }] };
  const description = { type: "doc", content: [paragraph({ type: "text", text: "See:" }), list] };
  const status = { name: "Live", statusCategory: { key: "done" } };
  const [jira] = read(JSON.stringify({
    issues: [{
      ...{ id: "10009", key: "WEB-9", self: "https://acme.example/rest/api/3/issue/10009" },
      fields: { summary: "Tax table", labels: ["backend"], status, resolution: null, description },
    }],
  }));
  assert.deepEqual(brief([jira]), brief(read(sample("jira.csv"))).slice(2));
  assert.deepEqual([jira.url, jira.body], [
    "https://acme.example/browse/WEB-9",
    "See:\n\n- [log](/log)",
  ]);
  const nodes = [{
    ...{ id: "0b6d", identifier: "ENG-2", title: "-1 shows as the total", description: null },
    ...{ state: { name: "Shipped", type: "completed" }, labels: { nodes: [{ name: "Bug" }] } },
  }];
  const linear = read(JSON.stringify({ data: { issues: { nodes } } }));
  assert.deepEqual(brief(linear), brief(read(sample("linear.csv"))).slice(1, 2));
});

Deno.test("a sheet gives the same issues however a spreadsheet saves it", () => {
  const words = fc.string({ unit: fc.constantFrom(...'ab 猫,;|\t"\n') }).map((it) => `x${it}x`);
  const saving = fc.record({
    separator: fc.constantFrom(",", ";", "\t", "|"),
    end: fc.constantFrom("\n", "\r\n", "\r"),
    top: fc.constantFrom([], [["Backlog, as of May"], []], [["sep=;"]]),
    header: fc.constantFrom(["ID", "Title", "Description"], [" id", "TITLE ", "description"]),
    gap: fc.constantFrom([], [[]], [["", " ", ""]]),
    mark: fc.constantFrom("", "\uFEFF"),
  });
  const property = fc.property(fc.array(fc.tuple(words, words)), saving, (texts, how) => {
    const rows = texts.map((pair, n) => [`eng-${n}`, ...pair]);
    const cell = (text) =>
      text.includes(how.separator) || /["\n]/.test(text) ? `"${text.replaceAll('"', '""')}"` : text;
    const lines = [...how.top, how.header, ...rows.flatMap((row) => [...how.gap, row])];
    const saved = lines.map((row) => row.map(cell).join(how.separator)).join(how.end);
    assert.deepEqual(
      read(how.mark + saved).map(({ key, title, body }) => [key.toLowerCase(), title, body]),
      rows,
    );
  });
  fc.assert(property, SEEDED);
});

Deno.test("a file that cannot be read surely is refused, with its row and the cause", () => {
  const cases = [
    ["Name,Size\nx,1", /no row names the columns "ID" and "Title"/],
    ['ID,Title\nA-1,ok\nA-2,"cut off', /row 3 has a quote that is stray or never closed/],
    ["ID,Title\nA-1,one, two", /row 2 has 3 cells, and the header 2/],
    ["ID,Title\n7,Seven", /row 2 has the key "7", not one such as ENG-12/],
    ["ID,Title\nA-1,", /row 2 \(A-1\) has no title/],
    ["ID,Title\nA-1,x\na-1,y", /row 3 repeats A-1 with other content/],
    ['{"issues": [', /not valid JSON/],
    ['{"errors": []}', /no list/],
  ];
  for (const [text, cause] of cases) assert.throws(() => read(text), cause);
});

Deno.test("any JSON is read or refused, and never crashes the reader", () => {
  const names = fc.constantFrom("key", "title", "fields", "description", "labels", "state", "self");
  const doc = fc.jsonValue().map((content) => ({ type: "doc", content }));
  const items = fc.array(fc.dictionary(names, fc.oneof(fc.jsonValue(), doc, fc.constant("A-1"))));
  fc.assert(
    fc.property(items, (issues) => {
      try {
        read(JSON.stringify({ issues }));
      } catch (error) {
        assert.ok(error instanceof RadialError, error);
      }
    }),
    SEEDED,
  );
});
