import assert from "node:assert/strict";
import { ask, withdrawAllowances } from "../../core/actions/allowance.ts";
import { postArtifact } from "../../core/actions/artifact.ts";
import { claimRequest } from "../../core/actions/claim.ts";
import { closeGoal } from "../../core/actions/goal.ts";
import { postMessage } from "../../core/actions/message.ts";
import { countedClaims } from "../../core/claims/turns.ts";
import { addMember, removeMember } from "../../core/actions/member.ts";
import { createRequest, reviseArtifact } from "../../core/actions/request.ts";
import { nextAsk } from "../../core/fold/allowance.ts";
import { recordNamed } from "../../core/names.ts";
import { allowancesNamed } from "../../core/operations/read/allowances.ts";
import { did, startTeam } from "./team.ts";

async function allowing(fixUps) {
  const team = await startTeam();
  const { index, goal } = team;
  const deliver = (request) =>
    postArtifact(team.as("bot"), { request, title: "Plan", body: request.uri });
  const signed = await createRequest(team.as("ann"), {
    target: goal,
    type: "plan",
    allowance: { fixUps },
  });
  const allowance = () => index.target(goal).allowances[0];
  return Object.assign(team, {
    signed,
    deliver,
    allowance,
    v1: await deliver(signed),
    next: (head) => nextAsk(allowance(), { basedOn: [head] }),
    reason: ({ uri }) => index.problems().find((it) => it.uri === uri)?.reason,
  });
}

Deno.test("every ask for one slot opens the same request, which is the signer's", async () => {
  using team = await allowing(2);
  const { index, goal, signed, v1 } = team;
  const first = await ask(team.as("bot"), team.next(v1));
  const earlier = { goal, under: signed, purpose: "fixUp", slot: 1, basedOn: [v1] };
  team.put("cog", "ask", { ...earlier, createdAt: "2020-01-01T00:00:00Z" });
  const open = index.requests({ states: ["open"] });
  assert.deepEqual(open.map(({ uri, cid }) => ({ uri, cid })), [first]);
  assert.deepEqual([open[0].author, open[0].revises], [did("ann"), v1]);
  assert.equal(recordNamed(index, "artifactRequest", open[0].id).uri, first.uri);

  const v2 = await team.deliver(first);
  assert.equal(index.artifact(v2.uri).version, 2);
  assert.deepEqual(team.inbox("ann"), ["review"]);
  const v3 = await team.deliver(await ask(team.as("cog"), team.next(v2)));
  assert.equal(team.next(v3), undefined);

  const byHand = await reviseArtifact(team.as("ann"), { artifact: v3 });
  assert.equal(team.replica.record(byHand.uri).value.after, index.space().uri);
  assert.equal(team.state(byHand), "open");
});

Deno.test("an ask counts only within what a person signed", async () => {
  using team = await allowing(1);
  const { index, goal, signed, v1, reason } = team;
  const asks = (by, fields) =>
    team.put(by, "ask", { goal, under: signed, purpose: "fixUp", slot: 1, ...fields });
  assert.match(reason(asks("bot", { slot: 2 })), /ends at turn 1/);
  assert.match(reason(asks("bot", { purpose: "update" })), /no person has allowed/);
  assert.match(reason(asks("stranger", {})), /not a member/);
  const own = { goal, type: "review", subject: v1, allowance: { fixUps: 5 } };
  const under = team.put("bot", "artifactRequest", own);
  assert.match(reason(asks("bot", { under })), /no person has allowed/);

  const other = await team.deliver(
    await createRequest(team.as("ben"), { target: goal, type: "plan" }),
  );
  const aimed = await ask(team.as("bot"), team.next(other));
  assert.deepEqual(index.request(aimed.uri).revises, v1);
  assert.match(reason(asks("cog", { under: aimed })), /no person has allowed/);
});

Deno.test("a slot stays used when the agent that asked is removed, or returns as a human", async () => {
  using team = await allowing(1);
  await ask(team.as("cog"), team.next(team.v1));
  await removeMember(team.as("founder"), { did: did("cog") });
  assert.equal(team.allowance().used, 1);
  await addMember(team.as("founder"), { did: did("cog"), kind: "human", role: "member" });
  assert.equal(team.next(team.v1), undefined);
});

Deno.test("a removal gives no turn back, and only a person's reply adds any", async () => {
  using team = await allowing(1);
  const { index, goal } = team;
  const re = await ask(team.as("cog"), team.next(team.v1));
  const request = () => index.request(re.uri);
  for (const [generation, noTurn] of [[1, undefined], [2, true]]) {
    await claimRequest(team.as("cog"), { request: request(), generation, leaseMs: 1, noTurn });
  }
  const parent = await postMessage(team.as("bot"), { target: goal, re, body: "Which way?" });
  const reply = (by) => team.put(by, "message", { goal, parent, root: parent, body: "Left." });
  reply("cog");
  assert.deepEqual([request().state, request().maxTurns], ["open", 3]);
  reply("ben");
  await removeMember(team.as("founder"), { did: did("cog") });
  assert.deepEqual([countedClaims(request()).length, request().maxTurns], [1, 6]);
});

Deno.test("withdrawing an allowance stops its unfinished turns and keeps its results", async () => {
  using team = await allowing(3);
  const v2 = await team.deliver(await ask(team.as("bot"), team.next(team.v1)));
  const second = await ask(team.as("bot"), team.next(v2));
  await assert.rejects(withdrawAllowances(team.as("ben"), [team.allowance()]), /author|admin/);
  await withdrawAllowances(team.as("ann"), [team.allowance()]);
  assert.equal(team.state(second), "retracted");
  assert.equal(team.index.artifact(v2.uri).head, true);
  assert.equal(team.next(v2), undefined);
});

Deno.test("allowances are listed by space and project, while their goal is live", async () => {
  using team = await allowing(2);
  const { index, goal, signed } = team;
  const listed = (names) => allowancesNamed(index, names).map(({ under }) => under.uri);
  assert.deepEqual(listed({}), [signed.uri]);
  assert.deepEqual(listed({ project: index.target(goal).project }), [signed.uri]);
  await closeGoal(team.as("ann"), { goal });
  assert.deepEqual(listed({}), []);
});
