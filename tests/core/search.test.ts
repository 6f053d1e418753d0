import assert from "node:assert/strict";
import * as fc from "fast-check";
import { goalNamed } from "../../core/names.ts";
import { findHits, search } from "../../core/operations/read/search.ts";
import { nextTid } from "../../core/records/tid.ts";
import { splitUri } from "../../core/records/uri.ts";
import { piecesOf } from "../../core/search/wording.ts";
import { termsOf } from "../../core/search/words.ts";
import { did, startTeam } from "./team.ts";

async function searchable() {
  const team = await startTeam();
  const { index, put, goal, replica } = team;
  const hits = async (text, input = {}) => (await search.run({ index }, { text, ...input })).items;
  return {
    ...team,
    hits,
    uris: async (text, input) => (await hits(text, input)).map(({ uri }) => uri),
    say: (body, more = {}, rkey = undefined) =>
      put("ann", "message", { goal, body, ...more }, rkey),
    erase: ({ uri }) => replica.apply({ deletes: [{ uri, rev: nextTid() }] }, () => undefined),
  };
}

Deno.test("search finds each kind of record, and filters narrow it", async () => {
  using team = await searchable();
  const { put, goal, project, hits, uris } = team;
  const type = "plan";
  const request = put("ann", "artifactRequest", {
    goal,
    type,
    basedOn: [],
    body: "Mind the zebra",
  });
  const plan = put("bot", "artifact", { goal, request, type, title: "Stripes", body: "A zebra." });
  const findings = [{ severity: "error", body: "The zebra is missing" }];
  const review = put("ben", "review", { goal, subject: plan, verdict: "approve", findings });
  const old = put("ann", "message", { project, body: "zebra", createdAt: "2020-01-01T00:00:00Z" });
  const titled = put("ben", "goal", { project, title: "Zebra crossing", body: "" });

  const found = await hits("ZEBRA");
  assert.equal(found[0].uri, titled.uri);
  assert.deepEqual(
    found.map(({ kind }) => kind).sort(),
    ["artifact", "goal", "message", "request", "review"],
  );
  assert.equal(found.find(({ uri }) => uri === review.uri).targetTitle, "Ship it");
  assert.deepEqual(await uris("zebra", { kind: ["review", "goal"] }), [titled.uri, review.uri]);
  assert.deepEqual(await uris("zebra", { type: "Plan", author: did("bot") }), [plan.uri]);
  assert.equal((await uris("zebra", { goal: "Ship it" })).length, 3);
  assert.equal((await uris("zebra", { project: "app" })).length, 5);
  assert.ok(!(await uris("zebra", { since: "2020-01-03" })).includes(old.uri));
  assert.ok((await uris("zebra", { since: "2019-12-30" })).includes(old.uri));
  assert.equal((await uris("zebra", { since: "1d" })).length, 4);
  assert.deepEqual(await uris("stripes zebra"), [plan.uri]);
  assert.deepEqual(await uris(found[0].id), [titled.uri]);
  assert.equal((await hits("stripes", { full: true }))[0].text, "A zebra.");
  await assert.rejects(hits(" \u200b"), /nothing to search for/);
  await assert.rejects(hits("a ".repeat(501)), /over 1000 characters/);
  for (const since of ["yesterday", "2026-02-30", ""]) {
    await assert.rejects(hits("zebra", { since }), /is not a time/);
  }
});

Deno.test("any script is found and marked, and punctuation is text", async () => {
  using team = await searchable();
  const cases = [
    ["我们决定使用缓存来加速", "缓存", "缓存"],
    ["雨が降る", "雨", "雨"],
    ["データベースを移行する", "ﾍﾞｰｽ", "ベース"],
    ["데이터베이스를 옮긴다", "베이스".normalize("NFD"), "베이스"],
    ["ภาษาไทยง่าย", "ไทย", "ไทย"],
    ["नया डेटाबेस", "डेटाबेस", "डेटाबेस"],
    ["الكتاب هنا", "كتاب", "كتاب"],
    ["Ein Café in der Straße", "STRASSE", "Straße"],
    ["Le résumé", "resume", "résumé"],
    ["ΟΔΟΣΤΡΩΜΑ", "οδος", "ΟΔΟΣ"],
    ["Port it to C++ now", "c++", "C++"],
    ["Port it to C# now", "c#", "C#"],
    ["pass --force-with-lease", "--force", "--force"],
    ['he said "NEAR(x*" once', '"near(x*"', '"NEAR(x*"'],
    ["It doesn’t work", "doesn't", "doesn’t"],
    ["call parseConfig", "config", "Config"],
    ["we are migrating", "migrat", "migrat"],
    ["ship 🚀 today", "🚀", "🚀"],
    [`${"filler ".repeat(900)}needle\0x${" filler".repeat(900)}`, "needle", "needle"],
  ];
  const written = cases.map(([body]) => team.say(body).uri);
  for (const [at, [, query, marked]] of cases.entries()) {
    const hits = await team.hits(query);
    assert.deepEqual(hits.map(({ uri }) => uri), [written[at]], query);
    assert.equal(piecesOf(hits[0])[1], marked);
    assert.ok(hits[0].excerpt.length < 210);
  }
  for (const query of ["存缓", "port OR ship", "migr*", "tokens:port", "port NOT", "§", "¶ship"]) {
    assert.deepEqual(await team.uris(query), [], query);
  }
});

Deno.test("whatever is written is found by its own words", async () => {
  using team = await searchable();
  const text = fc.oneof(
    fc.string(),
    fc.string({ unit: "grapheme" }),
    fc.string({ unit: "binary" }),
  );
  await fc.assert(
    fc.asyncProperty(text, async (body) => {
      fc.pre(termsOf(body).length > 0);
      const message = team.say(body);
      assert.ok((await team.uris(body)).includes(message.uri));
      team.erase(message);
    }),
    { seed: 24, numRuns: 60 },
  );
  assert.deepEqual(team.replica.db.get("PRAGMA integrity_check"), { integrity_check: "ok" });
});

Deno.test("what is edited, deleted or no longer counts is not found", async () => {
  using team = await searchable();
  const { put, say, uris, goal, project, index } = team;
  const message = say("walrus");
  put("eve", "message", { goal, body: "walrus from a stranger" });
  assert.deepEqual(await uris("walrus"), [message.uri]);
  say("narwhal", {}, splitUri(message.uri).rkey);
  assert.deepEqual([await uris("walrus"), await uris("narwhal")], [[], [message.uri]]);

  const request = put("ann", "artifactRequest", { goal, type: "plan", basedOn: [], body: "otter" });
  assert.deepEqual(await uris("otter"), [request.uri]);
  put("ann", "retractRequest", { goal, request: request.uri });
  assert.deepEqual(await uris("otter"), []);

  const other = put("ben", "goal", { project, title: "Seals", body: "" });
  put("ann", "message", { goal: other.uri, body: "seals bark" });
  put("ben", "labelGoal", { goal: other.uri, labels: ["arctic"] });
  assert.deepEqual(index.goals({ text: "se arct" }).map(({ uri }) => uri), [other.uri]);
  assert.equal((await uris("seals")).length, 2);
  team.erase(other);
  assert.deepEqual(await uris("seals"), []);

  team.erase(team.replica.partition("").find(({ value }) => value.subject === did("ann")));
  assert.deepEqual(await uris("narwhal"), []);
});

Deno.test("only a search indexes, and only what changed", async () => {
  using team = await searchable();
  const { index, replica: { db } } = team;
  const rows = () => db.json("SELECT id AS json FROM documents");
  team.say("one");
  index.goals();
  assert.equal(goalNamed(index, "ship  IT"), team.goal);
  assert.throws(() => goalNamed(index, "ship"), /give the id of one of/);
  assert.deepEqual(rows(), []);
  await team.uris("one");
  const before = rows();
  team.say("two");
  assert.equal((await team.uris("two")).length, 1);
  assert.equal(new Set([...before, ...rows()]).size, before.length + 1);
});

Deno.test("an old title or whole word is not lost among many newer matches", async () => {
  using team = await searchable();
  const createdAt = "2020-01-01T00:00:00Z";
  const titled = team.put("ann", "goal", {
    project: team.project,
    title: "Log",
    body: "",
    createdAt,
  });
  const whole = team.say("log", { createdAt });
  team.replica.db.transaction(() => {
    for (let n = 0; n < 110; n++) team.say(`login${n}`);
  });
  const { items, more } = await findHits(team, "log", {}, { limit: 3 });
  assert.deepEqual([items[0].uri, items[1].uri, more], [titled.uri, whole.uri, true]);
  assert.equal((await team.uris("login", { limit: 500 })).length, 110);
});

Deno.test("an old decision comes before any number of newer mentions", async () => {
  using team = await searchable();
  const { put, goal } = team;
  const decide = (title, body) => {
    const old = { goal, type: "plan", createdAt: "2020-01-01T00:00:00Z" };
    const request = put("ann", "artifactRequest", { ...old, basedOn: [] });
    return put("bot", "artifact", { ...old, request, title, body }).uri;
  };
  const filler = "Some more reasons follow here. ".repeat(8);
  const thorough = decide("Storage", `The cache has a limit. ${filler}`.repeat(8));
  const titled = decide("Retry policy", `${filler} There is a quota.`);
  team.replica.db.transaction(() => {
    for (let n = 0; n < 110; n++) team.say("Is the cache near its limit? Retry, within the quota.");
  });
  for (const query of ["cache", "cach", "limit cache"]) {
    assert.equal((await team.uris(query))[0], thorough, query);
  }
  assert.equal((await team.uris("quota retry"))[0], titled);
});
