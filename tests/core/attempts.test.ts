import assert from "node:assert/strict";
import { createAttempts, dealChoices, pickAttempt } from "../../core/actions/attempts.ts";
import { recordPull } from "../../core/actions/observation.ts";
import { createRequest, reviseArtifact } from "../../core/actions/request.ts";
import { postReview } from "../../core/actions/review.ts";
import { attemptsIn } from "../../core/fold/attempts.ts";
import { mergeObstacles } from "../../core/fold/standing.ts";
import { compareAttempts } from "../../core/operations/read/attempts.ts";
import { startRounds } from "./rounds.ts";

async function contest(team, more) {
  const input = { target: team.goal, type: "implementation", attempts: 3, ...more };
  const { uri } = await createAttempts(team.as("ann"), input);
  return attemptsIn(team.index.target(team.goal), uri);
}

Deno.test("attempts take the named models in turn, and none that is named goes untried", () => {
  const dealt = dealChoices(3, { model: "opus, haiku", effort: "high", profile: ",deep" });
  assert.deepEqual(dealt.map((it) => Object.values(it).join()), [
    ",opus,high",
    "deep,haiku,high",
    ",opus,high",
  ]);
  assert.throws(() => dealChoices(2, { model: "a,b,c" }), /give --attempts 3/);
  assert.throws(() => dealChoices(9), /at most 8/);
});

Deno.test("a person is asked once, when every attempt is in, and sees each one's cost", async () => {
  using team = await startRounds();
  const [one, two] = await contest(team, { attempts: 2, fixUp: 1 });
  const usage = { inputTokens: 9, outputTokens: 1, costMicroUsd: 500 };
  await team.check(await team.deliver(one, { usage }), 0);
  const failing = await team.deliver(two, { usage });
  await team.check(failing, 1);
  assert.deepEqual(team.said("ann"), []);
  await team.check(await team.deliver(await team.mend(failing), { usage }), 1);
  assert.deepEqual(team.said("ann"), ["implementation: 2 attempts to pick from"]);
  const { attempts } = compareAttempts.run(team, { attempt: failing.uri });
  assert.deepEqual(
    attempts.map(({ artifact, spend }) => [artifact.checksPassed, spend.costMicroUsd]),
    [[true, 500], [false, 1000]],
  );
});

Deno.test("a pick ends the other attempts for good, and what waited goes on from the winner", async () => {
  using team = await startRounds({ fixUp: 1 });
  const { index } = team;
  const [ann, ben] = [team.as("ann"), team.as("ben")];
  const [one, two, three] = await contest(team);
  const next = await createRequest(ann, { type: "plan", after: one.uri });
  const [loser, winner] = [await team.deliver(one), await team.deliver(two)];
  await team.check(loser, 1);
  await team.check(winner, 0);
  const fixUp = await team.mend(loser);
  const review = await createRequest(ben, { type: "review", subject: loser });

  await assert.rejects(pickAttempt(ann, { request: three.uri }), /has delivered nothing/);
  await assert.rejects(pickAttempt(ben, { request: two.uri }), /only its author or an admin/);
  team.put("ben", "pickAttempt", { goal: team.goal, request: one.uri });
  const pick = await pickAttempt(ann, { request: two.uri });
  assert.deepEqual(await pickAttempt(ann, { request: two.uri }), pick);
  await assert.rejects(pickAttempt(ann, { request: one.uri }), /attempt 2 was picked already/);

  assert.deepEqual([three, fixUp, review].map(team.state), Array(3).fill("retracted"));
  assert.deepEqual(team.said("ann"), ["implementation v1: Work"]);
  assert.ok(mergeObstacles(team.view(loser)).includes("another attempt was picked"));
  await assert.rejects(reviseArtifact(ann, { artifact: loser }), /was picked/);
  assert.ok(index.needing("observation").some(({ uri }) => uri === loser.uri));
  await recordPull(team.as("bot"), { artifact: loser, state: "closed" });
  assert.deepEqual(index.needing("observation").map(({ uri }) => uri), [winner.uri]);

  await postReview(ben, { subject: winner, verdict: "approve" });
  assert.deepEqual([team.state(next), index.request(next.uri).inputs], ["open", [winner]]);
});

Deno.test("a merge is a pick, and nobody can enter another person's contest", async () => {
  using team = await startRounds();
  const [one, two] = await contest(team, { attempts: 2 });
  const fields = { goal: team.goal, type: "implementation", contest: one.uri };
  const stranger = team.put("ben", "artifactRequest", fields);
  await recordPull(team.as("ben"), { artifact: await team.deliver(two), state: "merged" });
  assert.deepEqual([one, stranger].map(team.state), ["retracted", "open"]);
});

Deno.test("work that cannot have rivals is refused, and nothing is filed", async () => {
  using team = await startRounds();
  const plan = await createRequest(team.as("ann"), { target: team.goal, type: "plan" });
  const refusals = [
    [{ type: "answer", body: "Why?" }, /nothing to pick/],
    [{ type: "architecture", target: team.project }, /only ever one architecture/],
    [{ type: "plan", basedOn: [await team.deliver(plan)] }, /revises it/],
    [{ choice: { model: ",opus" } }, /no agent offers the model "opus"/],
  ];
  for (const [input, why] of refusals) await assert.rejects(contest(team, input), why);
  assert.equal(team.index.requests().length, 1);
});
