import assert from "node:assert/strict";
import { postArtifact } from "../../core/actions/artifact.ts";
import { closeGoal } from "../../core/actions/goal.ts";
import { addMember, removeMember } from "../../core/actions/member.ts";
import { createRequest } from "../../core/actions/request.ts";
import { did, startTeam } from "./team.ts";

const grant = (team, by, name, role = "admin", kind = "human") =>
  addMember(team.as(by), { did: did(name), kind, role });
const revoke = (team, by, name, { uri }) =>
  team.put(by, "removeMember", { grant: uri, subject: did(name), unsettled: [] });
const present = (team, ...names) => names.filter((name) => team.index.member(did(name)));

Deno.test("of two admins who remove each other, the one nearer the founder stays", async () => {
  using team = await startTeam();
  const near = await grant(team, "founder", "near");
  const far = await grant(team, "near", "far");
  revoke(team, "far", "near", near);
  revoke(team, "near", "far", far);
  assert.deepEqual(present(team, "near", "far"), ["near"]);
});

Deno.test("the protocol's worked example holds", async () => {
  using team = await startTeam();
  const members = () => present(team, "ann", "ben", "cy", "dee").join(" ");
  const ann = await grant(team, "founder", "ann");
  await grant(team, "founder", "ben");
  const cy = await grant(team, "ann", "cy");
  await grant(team, "cy", "dee", "member");
  revoke(team, "cy", "ann", ann);
  revoke(team, "ben", "ann", ann);
  assert.equal(members(), "ann ben cy dee");
  revoke(team, "ben", "cy", cy);
  assert.equal(members(), "ann ben");
  await grant(team, "founder", "cy");
  assert.equal(members(), "ann ben cy dee");
  assert.equal(team.index.member(did("cy")).layer, 1);
});

Deno.test("two admins of one layer cannot remove each other", async () => {
  using team = await startTeam();
  const [one, two] = [await grant(team, "founder", "one"), await grant(team, "founder", "two")];
  await assert.rejects(removeMember(team.as("one"), { did: did("two") }), /would not count/);
  revoke(team, "one", "two", two);
  revoke(team, "two", "one", one);
  assert.deepEqual(present(team, "one", "two"), ["one", "two"]);
  assert.equal(team.index.problems().length, 2);
});

Deno.test("removing an admin names who goes with them, and keeps out whom they removed", async () => {
  using team = await startTeam();
  await grant(team, "founder", "lead");
  await grant(team, "lead", "hire", "member");
  await removeMember(team.as("lead"), { did: did("ben") });
  const { alsoRemoved } = await removeMember(team.as("founder"), { did: did("lead") });
  assert.deepEqual(alsoRemoved, [did("hire")]);
  assert.deepEqual(present(team, "lead", "hire", "ben"), []);
  await grant(team, "founder", "lead");
  assert.deepEqual(present(team, "lead", "hire", "ben"), ["lead", "hire"]);
});

Deno.test("an admin cannot leave if that would let back in someone they removed", async () => {
  using team = await startTeam();
  await grant(team, "founder", "lead");
  await removeMember(team.as("lead"), { did: did("ben") });
  await assert.rejects(removeMember(team.as("lead"), { did: did("lead") }), /undo their removal/);
});

Deno.test("a member may leave, and is still read until an admin confirms it", async () => {
  using team = await startTeam();
  await assert.rejects(removeMember(team.as("ann"), { did: did("ben") }), /only an admin/);
  await removeMember(team.as("ann"), { did: did("ann") });
  assert.deepEqual(present(team, "ann"), []);
  assert.ok(team.index.space().readable.includes(did("ann")));
  await removeMember(team.as("founder"), { did: did("ann") });
  assert.ok(!team.index.space().readable.includes(did("ann")));
});

Deno.test("the founder stays, and a DID granted as both kinds is an agent", async () => {
  using team = await startTeam();
  await assert.rejects(
    removeMember(team.as("founder"), { did: did("founder") }),
    /cannot be removed/,
  );
  await assert.rejects(grant(team, "founder", "ann", "member", "agent"), /already a person/);
  team.put("founder", "addMember", { subject: did("ann"), kind: "agent", role: "member" });
  assert.equal(team.index.member(did("ann")).kind, "agent");
});

Deno.test("a removal holds finished work, lets unsettled work go on, and can be undone", async () => {
  using team = await startTeam();
  const ask = () => createRequest(team.as("ann"), { target: team.goal, type: "plan" });
  const [finished, pending] = [await ask(), await ask()];
  await postArtifact(team.as("bot"), { request: finished, title: "Plan", body: "Steps" });
  await removeMember(team.as("founder"), { did: did("bot") });
  assert.deepEqual([finished, pending, await ask()].map(team.state), ["held", "open", "open"]);
  await grant(team, "founder", "bot", "member", "agent");
  assert.equal(team.state(finished), "done");
});

Deno.test("a goal that reopens with its closer's removal dispatches nothing old", async () => {
  using team = await startTeam();
  const request = await createRequest(team.as("ann"), { target: team.goal, type: "plan" });
  await closeGoal(team.as("ben"), { goal: team.goal });
  await removeMember(team.as("founder"), { did: did("ben") });
  assert.equal(team.index.target(team.goal).goal.state, "live");
  assert.equal(team.state(request), "held");
  assert.deepEqual(team.inbox("ann"), ["held"]);
});
