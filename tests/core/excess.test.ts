// One member's odd or excessive records must not stop the others, nor put that member beyond removal.
import assert from "node:assert/strict";
import { postArtifact } from "../../core/actions/artifact.ts";
import { closeGoal } from "../../core/actions/goal.ts";
import { addMember, removeMember } from "../../core/actions/member.ts";
import { postMessage } from "../../core/actions/message.ts";
import { createRequest } from "../../core/actions/request.ts";
import { postReview } from "../../core/actions/review.ts";
import { goalNamed } from "../../core/names.ts";
import { MAX_WRITE_BYTES, MAX_WRITES } from "../../core/pds/write.ts";
import { shortId } from "../../core/records/id.ts";
import { nextTid } from "../../core/records/tid.ts";
import { recordUri } from "../../core/records/uri.ts";
import { problemWith, typed } from "../../core/records/validate.ts";
import { cidOf, did, SPACE, startTeam } from "./team.ts";

const END_OF_TIME = "9999-12-31T23:59:59.999Z";

/** Stores many copies of one record in one batch. */
function flood({ replica }, name, kind, fields, count) {
  const value = typed(kind, { space: SPACE, createdAt: new Date().toISOString(), ...fields });
  const [cid, rev] = [cidOf(value), nextTid()];
  const uris = Array.from({ length: count }, () => recordUri(did(name), kind, nextTid()));
  replica.apply({ puts: uris.map((uri) => ({ uri, cid, rev, value })) }, problemWith);
  return uris;
}

/** The founder, on a bus that refuses what a PDS would. */
function founderOnPds(team) {
  const { bus, actor } = team.as("founder");
  const write = (actor, writes) => {
    assert.ok(writes.length <= MAX_WRITES && JSON.stringify(writes).length < MAX_WRITE_BYTES);
    return bus.write(actor, writes);
  };
  return { bus: { ...bus, write }, actor };
}

Deno.test("a request dated far ahead neither blocks a removal nor dates it", async () => {
  for (const createdAt of [END_OF_TIME, "2999-01-01T00:00:00Z"]) {
    using team = await startTeam({ autoReview: ["plan"] });
    const odd = team.put("ann", "artifactRequest", { goal: team.goal, type: "plan", createdAt });
    await removeMember(team.as("founder"), { did: did("ben") });
    const [removal] = team.index.space().removals;
    assert.ok(Date.parse(removal.createdAt) < Date.now() + 1000);
    assert.equal(team.state(odd), "open");
  }
});

Deno.test("a question dated far ahead can be answered, in the present", async () => {
  using team = await startTeam();
  const re = await createRequest(team.as("ann"), { target: team.goal, type: "plan" });
  const parent = team.put("bot", "message", {
    goal: team.goal,
    body: "?",
    re,
    createdAt: END_OF_TIME,
  });
  const reply = await postMessage(team.as("ann"), { parent, body: "Yes" });
  assert.ok(Date.parse(team.index.message(reply.uri).createdAt) <= Date.now());
  assert.equal(team.state(re), "open");
});

Deno.test("a record that no date can supersede is refused with the remedy", async () => {
  using team = await startTeam();
  team.put("ann", "closeGoal", { goal: team.goal, closed: false, createdAt: END_OF_TIME });
  await assert.rejects(closeGoal(team.as("ben"), { goal: team.goal }), /9999.*remove its author/);
});

Deno.test("a resignation counts once, and a misdated one is named until it is confirmed", async () => {
  using team = await startTeam();
  const grant = team.index.member(did("ann")).grants[0].uri;
  const leaving = { grant, subject: did("ann"), unsettled: [], createdAt: "2999-01-01T00:00:00Z" };
  flood(team, "ann", "removeMember", leaving, 100);
  assert.equal(team.index.space().removals.length, 1);
  const ask = () => createRequest(team.as("ben"), { target: team.goal, type: "plan" });
  await assert.rejects(ask(), /member remove did:web:ann\.test/);
  await removeMember(team.as("founder"), { did: did("ann") });
  assert.equal(team.state(await ask()), "open");
});

Deno.test("admins who grant themselves and each other hundreds of times can be removed", async () => {
  using team = await startTeam();
  const admin = { kind: "human", role: "admin" };
  await addMember(team.as("founder"), { did: did("ann"), ...admin });
  await addMember(team.as("ann"), { did: did("ally"), ...admin });
  flood(team, "ann", "addMember", { subject: did("ann"), ...admin }, 5000);
  flood(team, "ally", "addMember", { subject: did("ann"), ...admin }, MAX_WRITES);
  const { refs, alsoRemoved } = await removeMember(founderOnPds(team), { did: did("ann") });
  assert.deepEqual([refs.length, alsoRemoved], [MAX_WRITES + 2, [did("ally")]]);
  await addMember(team.as("founder"), { did: did("ally"), ...admin });
  assert.equal(team.index.member(did("ann")), undefined);
});

Deno.test("more unsettled requests than a removal can list hold the oldest", async () => {
  using team = await startTeam();
  for (const [kind, role] of [["agent", "member"], ["agent", "admin"]]) {
    team.put("founder", "addMember", { subject: did("ben"), kind, role });
  }
  const uris = flood(team, "ann", "artifactRequest", { goal: team.goal, type: "plan" }, 5002);
  const { held } = await removeMember(founderOnPds(team), { did: did("ben") });
  assert.equal(held, 2);
  assert.deepEqual(
    team.index.requests({ states: ["held"] }).map(({ uri }) => uri),
    uris.slice(0, 2),
  );
});

Deno.test("a flood of mentions leaves each member its latest few, and strangers none", async () => {
  using team = await startTeam();
  const mentions = [did("ben"), did("stranger")];
  const uris = flood(team, "ann", "message", { goal: team.goal, body: "Look", mentions }, 100);
  assert.deepEqual(
    team.index.inbox(did("ben")).map(({ subject }) => subject.uri),
    uris.slice(-20).reverse(),
  );
  assert.deepEqual(team.inbox("stranger"), []);
});

Deno.test("a record nested past the limit costs only itself, at any depth", async () => {
  using team = await startTeam();
  const { value } = team.replica.record(team.goal);
  const puts = [30, 33, 100_000].map((depth) => ({
    uri: recordUri(did("ann"), "goal", nextTid()),
    cid: cidOf(depth),
    rev: nextTid(),
    value: { ...value, extra: JSON.parse("[".repeat(depth) + "]".repeat(depth)) },
  }));
  team.replica.apply({ puts }, problemWith);
  assert.equal(team.index.goals().length, 2);
  assert.deepEqual(team.index.problems().map(({ reason }) => /over 32 deep/.test(reason)), [
    true,
    true,
  ]);
});

Deno.test("a removed member's records are listed as left out, but no longer loaded", async () => {
  using team = await startTeam();
  const [uri] = flood(team, "ann", "message", { goal: team.goal, body: "x".repeat(100_000) }, 1);
  await removeMember(team.as("founder"), { did: did("ann") });
  // Text that does not parse shows whether anything reads it.
  team.replica.db.run("UPDATE records SET stored = '{' WHERE uri = ?", [uri]);
  await postMessage(team.as("ben"), { target: team.goal, body: "Quiet now" });
  assert.equal(team.index.target(team.goal).messages.length, 1);
  assert.deepEqual(team.index.problems(), [{ uri, reason: "its author is not a member" }]);
});

Deno.test("a second answer that differs only in its findings or links is refused", async () => {
  using team = await startTeam();
  const asked = await createRequest(team.as("ann"), { target: team.goal, type: "plan" });
  const plan = { request: asked, title: "Plan", body: "Steps" };
  const subject = await postArtifact(team.as("bot"), plan);
  await assert.rejects(
    postArtifact(team.as("bot"), { ...plan, pr: "https://example.com/1" }),
    /already answered/,
  );
  const request = await createRequest(team.as("ann"), { type: "review", subject });
  const review = (body) =>
    postReview(team.as("ben"), {
      subject,
      request,
      verdict: "request_changes",
      findings: [{ severity: "error", body }],
    });
  assert.deepEqual(await review("Racy"), await review("Racy"));
  await assert.rejects(review("Leaks"), /already answered/);
});

Deno.test("a goal's title that is also the start of another's id is ambiguous", async () => {
  using team = await startTeam();
  const title = shortId(team.goal).slice(0, 3);
  assert.equal(goalNamed(team.index, title), team.goal);
  team.put("ann", "goal", { project: team.project, title, body: "" });
  assert.throws(() => goalNamed(team.index, title), /fits 2 goals/);
});

Deno.test("a later grant reaches the threads and requests that already name its holder", async () => {
  using team = await startTeam();
  team.put("ann", "message", { goal: team.goal, body: "Look", mentions: [did("new")] });
  team.put("ann", "artifactRequest", { goal: team.goal, type: "plan", assignee: did("new") });
  assert.deepEqual([team.inbox("ann"), team.inbox("new")], [["held"], []]);
  await addMember(team.as("founder"), { did: did("new"), kind: "human", role: "member" });
  assert.deepEqual([team.inbox("ann"), team.inbox("new").sort()], [[], ["assigned", "mention"]]);
});
