import assert from "node:assert/strict";
import * as fc from "fast-check";
import { postArtifact } from "../../core/actions/artifact.ts";
import { closeGoal, createGoal, reopenGoal } from "../../core/actions/goal.ts";
import { addMember, removeMember, retireMember } from "../../core/actions/member.ts";
import { postMessage } from "../../core/actions/message.ts";
import { createProject } from "../../core/actions/project.ts";
import { createRequest } from "../../core/actions/request.ts";
import { postReview } from "../../core/actions/review.ts";
import { artifactsOf } from "../../core/fold/units.ts";
import { previewDeparture } from "../../core/operations/reads.ts";
import { labelGoal } from "../../core/operations/writes.ts";
import { nextTid } from "../../core/records/tid.ts";
import { recordUri, splitUri } from "../../core/records/uri.ts";
import { problemWith, typed } from "../../core/records/validate.ts";
import { indexDigest } from "../../core/replica/digest.ts";
import { finalRecords, historyOf, steps } from "./history.ts";
import { cidOf, did, scratchReplica, SPACE, startTeam } from "./team.ts";

/** Ann makes a project, in which Ben files goals. The bot answers one of her requests. */
async function annsProject(team, goals = 2) {
  const [ann, ben] = [team.as("ann"), team.as("ben")];
  const { uri: project } = await createProject(ann, { name: "hers", gitUrl: "https://a.test/b" });
  for (let n = 0; n < goals; n++) await createGoal(ben, { project, title: `Ben's ${n}` });
  const alone = await createGoal(ann, { project, title: "Only hers" });
  const { uri: target } = await createGoal(ann, { project, title: "Shared" });
  const answered = await createRequest(ann, { target, type: "plan" });
  const plan = await postArtifact(team.as("bot"), { request: answered, title: "P", body: "p" });
  await postReview(ann, { subject: plan, verdict: "approve" });
  const pending = await createRequest(ann, { target, type: "plan" });
  await postMessage(ann, { target, body: "Hello" });
  return { project, alone, target, plan, pending };
}

/** What a new reader makes of the space, who reads only the repos that the grants lead to. */
function newReadersDigest({ replica }) {
  using fresh = scratchReplica();
  const puts = replica.index.space().readable.flatMap((member) =>
    [...replica.held(member).keys()].map((uri) => ({ ...replica.record(uri), rev: nextTid() }))
  );
  fresh.apply({ puts }, problemWith);
  return indexDigest(fresh.index);
}

Deno.test("a removal drops a member's own records, and keeps what others' work stands on", async () => {
  using team = await startTeam();
  const { index } = team;
  const { project, alone, target, plan, pending } = await annsProject(team, 40);
  const { bus, actor } = team.as("founder");
  const context = { index, me: () => actor, openBus: () => bus, nameOf: (it) => it };
  context.identities = { resolveActor: (it) => it };
  const preview = await previewDeparture.run(context, { actor: did("ann"), retire: false });
  assert.deepEqual(preview.effects, [
    "Goes: 1 goal, 1 request, 1 review, 1 message.",
    "Stays, since others' work stands on it: 1 project, 1 goal, 1 request.",
    "Will not run: 1 unfinished request.",
  ]);

  await removeMember(team.as("founder"), { did: did("ann") });
  assert.equal(index.countGoals({ project }), 41);
  assert.equal(index.artifact(plan.uri).approval, "unreviewed");
  assert.deepEqual([index.target(alone.uri), index.request(pending.uri)], [undefined, undefined]);
  assert.deepEqual(index.target(target).messages, []);
  assert.deepEqual(team.inbox("founder"), ["review"], "what waited on her waits on someone");
  assert.equal(newReadersDigest(team), indexDigest(index));
});

Deno.test("a removal that an earlier release wrote still drops everything", async () => {
  using team = await startTeam();
  const { project } = await annsProject(team);
  const [{ uri: grant }] = team.index.member(did("ann")).grants;
  team.put("founder", "removeMember", { grant, subject: did("ann"), unsettled: [] });
  assert.equal(team.index.project(project), undefined);
  await assert.rejects(retireMember(team.as("founder"), { did: did("ann") }), /not a member/);
});

Deno.test("a retired member's work stays, and their queued request still runs", async () => {
  using team = await startTeam();
  const { index } = team;
  const { alone, target, plan, pending } = await annsProject(team);
  team.put("ann", "closeGoal", {
    goal: alone.uri,
    closed: true,
    createdAt: "2099-01-01T00:00:00Z",
  });
  await retireMember(team.as("founder"), { did: did("ann") });
  assert.equal(index.artifact(plan.uri).approval, "approved");
  assert.equal(team.state(pending), "open");
  assert.deepEqual(index.problems(), []);
  assert.equal(index.find(index.target(target).goal.id).length, 1);
  await assert.rejects(closeGoal(team.as("ann"), { goal: target }), /not a member/);
  await reopenGoal(team.as("ben"), { goal: alone.uri });
  assert.equal(index.target(alone.uri).goal.state, "live");

  await removeMember(team.as("founder"), { did: did("ann") });
  assert.equal(index.artifact(plan.uri).approval, "unreviewed", "a removal can still follow");
});

Deno.test("leaving retires, commissions nothing, and an admin can pin it", async () => {
  using team = await startTeam();
  const { index, replica } = team;
  const { project, pending } = await annsProject(team);
  await removeMember(team.as("ann"), { did: did("ann") });
  assert.equal(index.countGoals({ project }), 4);
  assert.equal(team.state(pending), "held");
  assert.equal(newReadersDigest(team), indexDigest(index));

  await createGoal(team.as("ben"), { project, title: "Later" });
  team.put("ann", "goal", { project, title: "After leaving", body: "" });
  await retireMember(team.as("founder"), { did: did("ann") });
  const deletes = [...replica.held(did("ann")).keys()].map((uri) => ({ uri, rev: nextTid() }));
  replica.apply({ deletes }, problemWith);
  assert.equal(index.countGoals({ project }), 5);
  assert.deepEqual([index.member(did("ann")), team.state(pending)], [undefined, "held"]);
});

Deno.test("an admin's next write pins a leaver's work, and holds or starts no request", async () => {
  using team = await startTeam();
  const { index, replica } = team;
  const { project, target, pending } = await annsProject(team);
  const before = await createRequest(team.as("ben"), { target, type: "plan" });
  await removeMember(team.as("ann"), { did: did("ann") });
  const since = await createRequest(team.as("ben"), { target, type: "plan" });
  const label = (name) =>
    labelGoal.run({ ...team.as(name), index, warn: assert.fail }, { goal: target, add: [name] });
  await label("ben");
  assert.equal(index.space().former[0].keeper, did("ann"));

  await label("founder");
  const deletes = [...replica.held(did("ann")).keys()].map((uri) => ({ uri, rev: nextTid() }));
  replica.apply({ deletes }, problemWith);
  assert.deepEqual([index.member(did("ann")), index.countGoals({ project })], [undefined, 4]);
  assert.deepEqual([pending, before, since].map(team.state), ["held", "open", "open"]);
  assert.equal(newReadersDigest(team), indexDigest(index));
});

Deno.test("those whom a departing admin added or retired lose no work", async () => {
  for (const [depart, stays] of [[retireMember, true], [removeMember, false]]) {
    using team = await startTeam();
    const { index, as, project } = team;
    await addMember(as("founder"), { did: did("eve"), kind: "human", role: "admin" });
    await addMember(as("eve"), { did: did("dan"), kind: "human", role: "member" });
    for (const name of ["dan", "ann"]) await createGoal(as(name), { project, title: name });
    await retireMember(as("eve"), { did: did("ann") });
    await assert.rejects(retireMember(as("eve"), { did: did("eve") }), /ask (an|the) admin/);

    await depart(as("founder"), { did: did("eve") });
    assert.deepEqual(index.goals().map(({ title }) => title).sort(), ["Ship it", "ann", "dan"]);
    assert.equal(index.member(did("dan")) !== undefined, stays);
    assert.equal(index.member(did("ann")), undefined);
    assert.equal(newReadersDigest(team), indexDigest(index));
  }
});

Deno.test("copies count only for someone who has gone, and only from an admin", async () => {
  using team = await startTeam();
  const forge = (author, subject, kind = "goal") => {
    const createdAt = new Date().toISOString();
    const value = typed("goal", {
      space: SPACE,
      project: team.project,
      title: "Forged",
      body: "",
      createdAt,
    });
    const records = [{ rkey: nextTid(), cid: cidOf(value), json: JSON.stringify(value) }];
    const copies = [team.put(author, "recordCopies", { subject, kind, records })];
    team.put(author, "formerMember", {
      subject,
      kind: "human",
      role: "admin",
      retired: true,
      copies,
    });
  };
  forge("founder", did("ben"));
  forge("ben", did("stranger"));
  forge("stranger", did("stranger"));
  forge("founder", did("other"), "addMember");
  forge("founder", did("another"), "review");
  assert.deepEqual(team.index.goals().map(({ title }) => title), ["Ship it"]);
  assert.match(team.index.problems().map(({ reason }) => reason).join(), /cannot be copied/);
});

Deno.test("copies that outgrow one record are paged", async () => {
  using team = await startTeam();
  const body = '"é'.repeat(30_000);
  for (let n = 0; n < 12; n++) await postMessage(team.as("ann"), { target: team.goal, body });
  await retireMember(team.as("founder"), { did: did("ann") });
  const { copies } = team.replica.record(team.index.space().former[0].uri).value;
  assert.equal(copies.length, 3);
  assert.equal(team.index.target(team.goal).messages.filter((it) => it.body === body).length, 12);
});

/** Runs `check` on random spaces, around the founder's retiring or removing someone. */
async function inRandomSpaces(depart, check) {
  const names = fc.constantFrom("ann", "ben", "bot", "cog").map(did);
  const property = fc.asyncProperty(steps.map(historyOf), names, async (events, subject) => {
    using replica = scratchReplica();
    const apply = (puts) => replica.apply({ puts }, problemWith);
    apply(finalRecords(events));
    const { index } = replica;
    fc.pre(index.member(subject) !== undefined);
    const write = (actor, writes) => {
      const puts = writes.map(({ kind, rkey, value }) => (
        {
          uri: recordUri(actor.did, kind, rkey),
          cid: cidOf(value),
          rev: nextTid(),
          value: typed(kind, value),
        }
      ));
      apply(puts);
      return puts;
    };
    // A second import of an issue may leave the lists, and still counts.
    const targets = [...index.goals(), ...index.space().projects];
    const work = () =>
      targets.filter(({ uri }) => index.target(uri)).flatMap((target) => {
        const { requests, units, messages } = index.target(target.uri);
        const artifacts = artifactsOf(units);
        return [
          target,
          ...requests,
          ...messages,
          ...artifacts,
          ...artifacts.flatMap((it) => it.reviews),
        ];
      });
    const before = work();
    await depart({ bus: { replica, write }, actor: { did: did("founder") } }, { did: subject });
    const after = new Set(work().map(({ uri }) => uri));
    check({ replica, subject, before, lost: before.filter(({ uri }) => !after.has(uri)) });
  });
  await fc.assert(property, { seed: 20270102, numRuns: 30, endOnFailure: true });
}

Deno.test("a retirement loses nothing, whatever the member then does to their repo", async () => {
  let altered = 0;
  await inRandomSpaces(retireMember, ({ replica, subject, lost }) => {
    assert.deepEqual(lost, []);
    const [digest, space] = [indexDigest(replica.index), replica.index.space()];
    [...replica.held(subject).keys()].forEach((uri, at) => {
      const value = { ...replica.record(uri)?.value, body: "changed", name: "changed" };
      const put = {
        uri: at % 3 ? uri : uri.replace(/.$/, "z"),
        cid: cidOf(value),
        rev: nextTid(),
        value,
      };
      replica.apply(at % 2 ? { puts: [put] } : { deletes: [{ uri, rev: nextTid() }] }, problemWith);
      altered++;
    });
    assert.deepEqual(replica.index.space(), space);
    assert.equal(indexDigest(replica.index), digest);
  });
  assert.ok(altered > 100);
});

Deno.test("a removal loses nothing of others' but what was about the member's own artifacts", async () => {
  let dropped = 0;
  await inRandomSpaces(removeMember, ({ subject, lost }) => {
    dropped += lost.length;
    const about = (entry) => entry.subject && splitUri(entry.subject.uri).did;
    assert.deepEqual(lost.filter((it) => it.author !== subject && about(it) !== subject), []);
  });
  assert.ok(dropped > 30);
});
