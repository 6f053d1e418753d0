import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import * as fc from "fast-check";
import { RadialError } from "../../core/errors.ts";
import { momentOf } from "../../core/issues/dates.ts";
import { file } from "../../core/issues/file.ts";

const sample = (name) => readFileSync(new URL(`samples/${name}`, import.meta.url), "utf8");
const read = (source, url = "https://acme.example") => file.read({ source, url }).issues;
const brief = (issues) =>
  issues.map((
    { key, title, labels, state },
  ) => [key, title, labels.map((it) => it.trim()).filter(Boolean).join("+"), state]);
const SEEDED = { seed: 20270102, numRuns: 200 };

Deno.test("Linear's CSV gives its issues, whatever the team calls its statuses", () => {
  const issues = read(sample("linear.csv"), "https://linear.app/acme/");
  assert.deepEqual(brief(issues), [
    ["ENG-1", "Login fails, sometimes", "Bug+Café", "open"],
    ["ENG-2", "-1 shows as the total", "Bug", "completed"],
    ["ENG-3", "Rewrite it all", "", "abandoned"],
  ]);
  assert.equal(issues[0].body, 'Steps:\n\n1. Open "Sign in"; wait');
  assert.equal(issues[0].url, "https://linear.app/acme/issue/ENG-1");
});

Deno.test("Jira's CSV has a column for each label, and its exports can be joined", () => {
  const more = "Issue key,Summary,Status\nWEB-10,From the next page,To Do\n";
  assert.deepEqual(brief(read(sample("jira.csv") + more)), [
    ["WEB-7", "Crash on save", "backend+crash", "open"],
    ["WEB-8", "Old coupon", "", "abandoned"],
    ["WEB-9", "Tax table", "backend", "completed"],
    ["WEB-10", "From the next page", "", "open"],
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

Deno.test("an issue is known by its tracker, however that is spelled", () => {
  const idAt = (url, link = "") => read(`ID,Title,URL\nWEB-7,x,${link}`, url)[0].id;
  const trackers = {
    "acme.atlassian.net:WEB-7": [
      "https://Acme.atlassian.net/",
      "https://acme.atlassian.net/jira/software/projects/WEB/boards/1",
    ],
    "acme.example:WEB-7": ["http://acme.example/jira", "https://acme.example/jira/browse/WEB-1"],
    "linear.app/acme:WEB-7": ["https://linear.app/Acme", "https://linear.app/acme/team/WEB/all"],
  };
  for (const [id, urls] of Object.entries(trackers)) {
    for (const url of urls) assert.equal(idAt(url), id);
  }
  const own = "https://linear.app/other/issue/WEB-7/a-title";
  assert.equal(idAt("https://linear.app/acme", own), "linear.app/other:WEB-7");
  assert.equal(idAt("https://linear.app/acme", "https://shop.example/"), "linear.app/acme:WEB-7");
  assert.throws(() => idAt("https://linear.app/"), /no tracker's address/);
  assert.throws(() => file.read({ source: "ID,Title\nWEB-7,x" }), /row 2 .* has no link.*--url/);
});

Deno.test("a date is read only if it is surely one moment", () => {
  const same = [
    "2025-01-20T16:30:00.000Z",
    "2025-01-20T17:30:00.000+0100",
    "2025/01/20 16:30",
    "20/Jan/25 4:30 PM",
    "20-JAN-2025 16:30",
    "Mon Jan 20 2025 08:30:00 GMT-0800 (Pacific Standard Time)",
  ];
  for (const text of same) assert.equal(momentOf(text), same[0], text);
  assert.equal(momentOf("1/Feb/25 12:05 AM"), "2025-02-01T00:05:00.000Z");
  for (const text of ["01/02/2025 16:30", "2025-01-20", "45677.7", "2999-01-01 00:00", ""]) {
    assert.equal(momentOf(text), undefined, text);
  }
  const moments = fc.date({ min: new Date(1), max: new Date(1.7e12), noInvalidDate: true });
  fc.assert(fc.property(moments, (at) => momentOf(at.toJSON()) === at.toJSON()), SEEDED);
});
