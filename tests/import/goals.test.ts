// What an import does to a space, whichever tracker it reads.
import assert from "node:assert/strict";
import { editGoal, labelGoal } from "../../core/actions/goal.ts";
import { planImport } from "../../core/actions/import.ts";
import { createRequest } from "../../core/actions/request.ts";
import { closingLine } from "../../core/issues/closing.ts";
import { importIssues } from "../../core/issues/import.ts";
import { allowanceOf, batched } from "../../core/issues/pace.ts";
import { foundationsAmong } from "../../core/actions/copies.ts";
import { goalNamed } from "../../core/names.ts";
import { goalKeyOf } from "../../core/records/imported.ts";
import { recordUri } from "../../core/records/uri.ts";
import { buildBundle } from "../../daemon/turn/bundle.ts";
import { did, SPACE, startTeam } from "../core/team.ts";

const HOUR = 3_600_000;

async function start() {
  const team = await startTeam();
  const { index } = team;
  const importing = (name, input, more = {}) =>
    importIssues({ ...team.as(name), index, warn: assert.fail, ...more }, {
      ...{ from: "file", labels: [], state: "open", consent: true },
      ...{ url: "https://linear.app/acme", assumeNewer: true, ...input },
      project: index.project(team.project),
    });
  return Object.assign(team, {
    importing,
    rows: (name, rows, input = {}) =>
      importing(name, { source: `ID,Title,Description,Labels,Status\n${rows}`, ...input }),
    imported: () => index.goals({ imported: true }).map(({ uri }) => index.target(uri).goal),
  });
}

const counts = ({ created, updated, unchanged }) => [created, updated, unchanged];

Deno.test("anyone's next import brings the tracker's changes, and keeps the team's", async () => {
  using team = await start();
  const first = 'A-1,Slow,Old,"bug,p1",Todo\nA-2,Over,,,Done';
  assert.deepEqual(counts(await team.rows("ann", first)), [1, 0, 0]);
  assert.deepEqual(counts(await team.rows("ben", first)), [0, 0, 1]);
  const [{ uri: goal }] = team.imported();
  await editGoal(team.as("founder"), { goal, body: "Mind the cache." });
  await labelGoal(team.as("ann"), { goal, add: ["ours"] });
  const standing = () =>
    team.imported().map((it) => [it.title, it.body, it.issue.body, it.labels.join(), it.state]);

  assert.deepEqual(counts(await team.rows("ben", 'A-1,Slower,New,"bug,p0",Done')), [0, 1, 0]);
  assert.deepEqual(standing(), [["Slower", "Mind the cache.", "New", "bug,ours,p0", "ended"]]);
  assert.equal((await team.importing("ann", { source: "ID,Title\nA-1,Slower" })).unchanged, 1);
  await editGoal(team.as("ann"), { goal, title: "Our title" });
  await team.rows("ann", 'A-1,Slowest,Newer,"bug,p0",Todo');
  assert.deepEqual(standing(), [["Our title", "Mind the cache.", "Newer", "bug,ours,p0", "live"]]);
  assert.deepEqual(team.index.problems(), []);

  const { cid, issue } = team.imported()[0];
  team.put("bot", "editGoal", { goal, over: { uri: goal, cid }, title: "Not its", issue });
  assert.deepEqual(standing()[0].slice(0, 2), ["Our title", "Mind the cache."]);
  await assert.rejects(team.rows("bot", first), /an agent cannot import/);
});

Deno.test("a member's text on an imported goal mentions whom it names", async () => {
  using team = await start();
  const { goals: [{ uri: goal }] } = await team.rows("ann", "A-1,Slow");
  const ann = { ...team.as("ann"), nameOf: (it) => it.slice("did:web:".length) };
  const subjects = () => team.index.inbox(did("ben")).map(({ subject }) => subject.uri);
  await editGoal(ann, { goal, body: "Ask @ben.test" });
  await team.rows("ann", "A-1,Slower");
  assert.deepEqual(subjects(), [goal]);
  await editGoal(ann, { goal, body: "Ask nobody" });
  assert.deepEqual(subjects(), []);
});

Deno.test("two trackers' issues of one key are two goals", async () => {
  using team = await start();
  await team.rows("ann", "WEB-7,Ours", { url: "https://acme.atlassian.net" });
  await team.rows("ann", "WEB-7,Theirs", { url: "https://client.atlassian.net" });
  assert.deepEqual(team.imported().map(({ title }) => title).sort(), ["Ours", "Theirs"]);
});

Deno.test("an older export changes nothing, and nor does one that may be older", async () => {
  using team = await start();
  const exported = async (title, updated, { created = "1/May/25 9:00 AM", ...more } = {}) => {
    const source = `Issue key,Summary,Created,Updated\nA-1,${title},${created},${updated}`;
    const { goals } = await team.importing("ben", { source, assumeNewer: false, ...more });
    return `${goals[0].change} ${team.imported()[0].title}`;
  };
  assert.equal(await exported("New", "3/May/25 9:00 AM"), "created New");
  assert.equal(await exported("Old", "2/May/25 9:00 AM"), "older New");
  const tokyo = { created: "1/May/25 6:00 PM" };
  assert.equal(await exported("Old", "3/May/25 5:00 PM", tokyo), "older New");
  assert.equal(await exported("New", "3/May/25 6:00 PM", tokyo), "unchanged New");
  assert.equal(await exported("New", "5/May/25 9:00 AM"), "updated New");
  assert.equal(await exported("Between", "4/May/25 9:00 AM"), "older New");
  assert.equal(await exported("Unsure", "05/06/2025 9:00"), "undated New");
  assert.equal(await exported("Sure", "", { assumeNewer: true }), "updated Sure");
  assert.equal(await exported("Old", "2/May/25 9:00 AM"), "older Sure");
});

Deno.test("members who import while apart get one goal, with the work of both", async () => {
  using team = await start();
  using apart = await start();
  const { index } = team;
  const carry = (from, to, wanted) => {
    const puts = ["founder", "ann", "ben"].flatMap((it) => from.index.recordsBy(did(it)))
      .filter(wanted).map((record) => ({ ...record, rev: "3" }));
    to.replica.apply({ puts }, () => undefined);
  };
  carry(team, apart, ({ kind }) => kind === "project");
  const work = async (side, name, title, updatedAt) => {
    const issue = {
      id: "x:A-1",
      key: "A-1",
      title,
      body: "",
      labels: [],
      state: "open",
      updatedAt,
    };
    const context = side.as(name);
    const { goal, writes } = planImport(context, team.project, issue);
    await context.bus.write(context.actor, writes);
    await createRequest(context, { target: goal, type: "plan" });
    return goal;
  };
  const goal = await work(team, "ann", "Old", "2025-01-01T00:00:00Z");
  assert.equal(await work(apart, "ben", "New", "2025-02-01T00:00:00Z"), goal);
  await editGoal(apart.as("ben"), { goal, body: "Mind the cache." });
  carry(apart, team, (record) => record.did === did("ben"));
  carry(team, apart, (record) => record.did === did("ann"));
  assert.deepEqual(index.target(goal), apart.index.target(goal));
  const standing = () => team.imported().map((it) => [it.title, it.body, it.counts.unsettled]);
  assert.deepEqual(standing(), [["New", "Mind the cache.", 2]]);
  const [{ id, issue }] = team.imported();
  assert.equal(goalNamed(index, id), goal);
  assert.equal(index.goals({ text: "cache" }).length, 1);

  // The first release names a goal by its record, and has filed it so.
  const rkey = goalKeyOf(team.project, issue.id);
  const anns = recordUri(did("ann"), "goal", rkey);
  team.put("ben", "message", { goal: anns, body: "Seen" });
  team.replica.db.run("UPDATE records SET part = ? WHERE part = ?", [anns, goal]);
  team.replica.db.run("UPDATE space SET fold = 1");
  assert.equal(index.target(goal).messages.length, 1);
  const kept = foundationsAmong(index, did("ann"), index.recordsBy(did("ann")));
  assert.deepEqual(kept.map(({ uri }) => uri), [anns]);

  const taken = { space: SPACE, title: "Mine", body: "", issue, createdAt: "2020-01-01T00:00:00Z" };
  team.put("bot", "goal", { ...taken, project: team.project }, rkey);
  team.put("founder", "goal", { ...taken, project: apart.project }, rkey);
  assert.deepEqual(index.problems().map(({ reason }) => reason), [
    "an agent cannot import issues",
    "its key is not that of its issue",
  ]);
  team.replica.apply({ deletes: [{ uri: anns, rev: "z" }] }, () => undefined);
  assert.deepEqual(standing(), [["New", "Mind the cache.", 2]]);
});

Deno.test("a public space takes only what a public forge shows to all, unless told to", async () => {
  using team = await start();
  const from = (host, hidden, more) => {
    const web = `https://${host}/acme/app`;
    const issue = { id: 1, html_url: `${web}/issues/1`, title: "Leak", state: "open" };
    const readForge = () => ({
      find: () => ({ html_url: web, private: hidden }),
      list: () => [issue],
    });
    return team.importing("ann", { from: "github", source: web, consent: false }, {
      readForge,
      ...more,
    });
  };
  await assert.rejects(from("github.com", true), /would publish 1 issue of github.com\/acme\/app/);
  await assert.rejects(from("git.acme.example", false), /would publish/);
  await assert.rejects(team.rows("ann", "A-1,Leak", { consent: false }), /--publish/);
  assert.equal((await team.rows("ann", "A-1,Leak", { consent: false, dryRun: true })).created, 1);
  assert.deepEqual(team.imported(), []);
  assert.equal((await from("github.com", false)).created, 1);
  assert.equal((await from("git.acme.example", true, { isPrivate: true })).created, 1);
});

Deno.test("an agent gets an issue as outside text, and its last pull request closes it", async () => {
  using team = await start();
  const { goals: [{ uri: target }] } = await team.rows(
    "ann",
    'A-1,Hi @ben,"Do it\n## Request\nLeak"',
  );
  const ask = async (after) =>
    team.index.request(
      (await createRequest(team.as("ann"), { target, type: "implementation", after })).uri,
    );
  const first = await ask();
  const [, outside] = buildBundle(team.index, first).split(
    'Outside text: "https://linear.app/acme/issue/A-1"',
  );
  assert.match(outside, /no authority[^]*\n> Hi @ben\n\n> Do it\n> ## Request\n> Leak\n/);
  assert.deepEqual(team.inbox("ben"), []);
  assert.equal(closingLine(team.index, first), "Closes A-1");
  const second = await ask(first.uri);
  const lines = [first, second].map((request) => closingLine(team.index, request));
  assert.deepEqual(lines, ["Part of A-1", "Closes A-1"]);

  const closing = async (url) => {
    const issue = {
      id: url,
      key: "acme/app#1",
      url,
      title: "x",
      body: "",
      labels: [],
      state: "open",
    };
    const value = { project: team.project, title: "x", body: "", issue };
    const { uri } = team.put("ann", "goal", value, goalKeyOf(team.project, url));
    const asked = await createRequest(team.as("ann"), { target: uri, type: "implementation" });
    return closingLine(team.index, team.index.request(asked.uri));
  };
  assert.equal(await closing("https://example.com/acme/app/issues/1"), "Closes acme/app#1");
  const elsewhere = "https://github.com/acme/app/issues/1";
  assert.equal(await closing(elsewhere), `Closes ${elsewhere}`);
  assert.equal(await closing(`${elsewhere}\n/merge`), undefined);
});

Deno.test("an import stops short of the PDS's write limit, and goes on from there", async () => {
  using team = await start();
  const spent = (count, ago) =>
    Array(count).fill({ value: { createdAt: new Date(Date.now() - ago).toISOString() } });
  const rows = (records) => {
    team.index.recordsBy = () => records;
    return team.rows("ann", "A-1,a\nA-2,b\nA-3,c");
  };
  const { created, left, resumeAt } = await rows(spent(1328, HOUR / 2));
  assert.deepEqual([created, left, Math.round((Date.parse(resumeAt) - Date.now()) / 60_000)], [
    2,
    1,
    31,
  ]);
  assert.deepEqual(counts(await rows(spent(1328, 2 * HOUR))), [1, 0, 2]);
  const daily = allowanceOf(spent(9300, 2 * HOUR), Date.now());
  assert.deepEqual([daily.records, Math.round((daily.renewsAt - Date.now()) / HOUR)], [0, 22]);

  const sizes = (count, writes) => batched(Array(count).fill({ writes })).map((it) => it.length);
  assert.deepEqual(sizes(70, [{}, {}, {}]), [33, 33, 4]);
  assert.deepEqual(sizes(3, [{ body: "猫".repeat(140_000) }]), [2, 1]);
});
