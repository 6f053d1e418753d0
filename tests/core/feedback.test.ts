import assert from "node:assert/strict";
import * as fc from "fast-check";
import { postArtifact } from "../../core/actions/artifact.ts";
import { createRequest, reviseArtifact } from "../../core/actions/request.ts";
import { postReview } from "../../core/actions/review.ts";
import { pin } from "../../core/records/uri.ts";
import { buildBundle } from "../../daemon/turn/bundle.ts";
import { newsFor } from "../../daemon/turn/news.ts";
import { startTeam } from "./team.ts";

async function planning() {
  const team = await startTeam();
  const { index, as, goal: target } = team;
  /** Starts a turn as a daemon does. Its `submit` hands in what the turn was given. */
  const begin = ({ uri }) => {
    const request = index.request(uri);
    const saw = newsFor(index, request).map(({ ref }) => ref);
    const { inputs, revises: prev } = request;
    return {
      bundle: buildBundle(index, request),
      hear: () => saw.push(...newsFor(index, request).map(({ ref }) => ref)),
      submit: () => postArtifact(as("bot"), { request, title: "T", body: "B", prev, inputs, saw }),
    };
  };
  const review = (name, subject, body, verdict = "request_changes") =>
    postReview(as(name), { subject, verdict, body });
  return {
    ...team,
    begin,
    review,
    approve: (subject) => review("ann", subject, "", "approve"),
    revise: (name, artifact, more) => reviseArtifact(as(name), { artifact, ...more }),
    ask: (type, more) => createRequest(as("ann"), { target, type, ...more }),
    v1: await begin(await createRequest(as("ann"), { target, type: "plan" })).submit(),
  };
}

Deno.test("a result keeps the inputs that it was made from", async () => {
  using team = await planning();
  const { index, begin, v1 } = team;
  await team.approve(v1);
  const after = index.artifact(v1.uri).request.uri;
  const [request, older] = [
    await team.ask("implementation", { after }),
    await team.ask("implementation", { after }),
  ];
  const turn = begin(request);
  // As the first release wrote it, with no inputs.
  team.put("bot", "artifact", {
    goal: team.goal,
    request: older,
    type: "implementation",
    body: "B",
  });
  const v2 = await begin(await team.revise("ann", v1)).submit();
  const result = await turn.submit();
  await team.approve(v2);
  for (const { uri } of [request, older]) assert.deepEqual(index.request(uri).inputs, [v1]);
  assert.deepEqual(index.artifact(result.uri).inputs, [v1]);
});

Deno.test("a revision gets the newest approved plan, or the one that is named", async () => {
  using team = await planning();
  const { index, begin, revise, v1 } = team;
  const inputsOf = ({ uri }) => index.request(uri).inputs.slice(1);
  await team.approve(v1);
  const code = await begin(await team.ask("implementation", { basedOn: [v1] })).submit();
  const v2 = await begin(await revise("ann", v1)).submit();
  assert.deepEqual(inputsOf(await revise("ann", code)), [v1], "v2 is not approved yet");
  await team.approve(v2);
  const newest = await revise("ann", code);
  assert.deepEqual(inputsOf(newest), [v2]);
  assert.match(begin(newest).bundle, /previous version was made from version 1/);

  const chosen = await revise("ben", code, { basedOn: [v1], body: "Stay with the first." });
  assert.deepEqual(inputsOf(chosen), [v1]);
  const next = await begin(chosen).submit();
  assert.equal(team.state(newest), "open", "a request for other inputs gets a turn of its own");
  assert.deepEqual(inputsOf(await revise("ben", next)), [v1], "the choice lasts");
});

Deno.test("two people who request changes at once pay for one revision", async () => {
  using team = await planning();
  const { begin, review, revise, v1 } = team;
  await review("ann", v1, "Too long.");
  const first = await revise("ann", v1);
  const turn = begin(first);
  await review("ben", v1, "Too vague.");
  turn.hear();
  const second = await revise("ben", v1);
  const v2 = await turn.submit();
  assert.deepEqual(team.index.request(second.uri).result, v2);

  const [anns, bens] = [await revise("ann", v2), await revise("ben", v2, { body: "Add a table." })];
  const joint = begin(anns);
  assert.match(joint.bundle, /> Add a table\./);
  const v3 = await joint.submit();
  assert.deepEqual(team.index.request(bens.uri).result, v3);
});

Deno.test("a review that the running turn never heard gets the next turn", async () => {
  using team = await planning();
  const { index, begin, review, revise, v1 } = team;
  await review("ann", v1, "Too long.");
  const turn = begin(await revise("ann", v1));
  await review("ann", v1, "And too vague.");
  const again = await revise("ann", v1);
  assert.deepEqual(await revise("ann", v1), again, "a second click adds nothing");
  const v2 = await turn.submit();
  assert.equal(team.state(again), "open");
  const next = begin(again);
  assert.match(next.bundle, /> And too vague\./);
  assert.doesNotMatch(next.bundle, /Too long/);
  const v3 = await next.submit();
  assert.deepEqual(index.artifact(v1.uri).reviews.map((it) => it.answeredBy), [v2, v3]);
  assert.deepEqual(index.artifact(v3.uri).carried, []);
});

Deno.test("a review of an overtaken version is carried, and its author told, until withdrawn", async () => {
  using team = await planning();
  const { index, v1 } = team;
  const v2 = await team.begin(await team.revise("ann", v1)).submit();
  const late = await team.review("ben", v1, "Wrong port.");
  assert.deepEqual(index.artifact(v2.uri).carried.map(pin), [late]);
  assert.deepEqual(team.inbox("ben"), ["review"]);
  await team.review("ben", v2, "", "approve");
  assert.deepEqual([index.artifact(v2.uri).carried, team.inbox("ben")], [[], []]);
});

Deno.test("in any order of events, each review that asks for a revision reaches one turn", async () => {
  const moves = fc.array(fc.tuple(fc.nat(4), fc.nat(9)), { minLength: 8, maxLength: 20 });
  let joined = 0;
  const property = fc.asyncProperty(moves, async (moves) => {
    using team = await planning();
    const { index, v1 } = team;
    const open = () => index.requests({ states: ["open"] });
    const reviews = [];
    let turn;
    const advance = async () => {
      if (turn) turn = void await turn.submit();
      else if (open().length > 0) turn = team.begin(open()[0]);
    };
    for (const [move, n] of moves) {
      const { versions } = index.unit(v1.uri);
      if (move < 2) {
        const name = n % 2 ? "ann" : "ben";
        reviews.push(await team.review(name, versions[n % versions.length], "Change it."));
        if (n > 5) turn?.hear();
        await team.revise(name, v1, { body: n % 3 ? "" : `Also ${n}.` });
      } else if (move === 2) turn?.hear();
      else await advance();
    }
    while (open().length > 0) await advance();
    const { versions } = index.unit(v1.uri);
    for (const { uri } of reviews) assert.ok(index.review(uri).answeredBy, uri);
    for (const request of index.requests().filter(({ body }) => body)) {
      const { saw, request: own } = index.artifact(request.result.uri);
      assert.ok([own, ...saw].some(({ uri }) => uri === request.uri), "its words were given");
    }
    joined += index.requests().length - versions.length;
  });
  await fc.assert(property, { seed: 20270102, numRuns: 25 });
  assert.ok(joined > 25, `only ${joined} requests shared a turn`);
});

Deno.test("a goal's spend counts each turn once, however it ended", async () => {
  using team = await planning();
  const { goal, put } = team;
  const request = await team.ask("plan");
  const usage = (costMicroUsd) => ({ inputTokens: 9, outputTokens: 1, costMicroUsd });
  const result = await postArtifact(team.as("bot"), {
    request,
    title: "T",
    body: "B",
    usage: usage(40_000),
  });
  assert.equal(team.index.target(goal).spend.costMicroUsd, 40_000);
  put("bot", "turnSpend", { goal, request, result: result.uri, usage: usage(50_000) });
  put("cog", "turnSpend", { goal, request, usage: usage(160_000) });
  put("ann", "turnSpend", { goal, request, usage: usage(1) });
  const { agents, ...total } = team.index.goals()[0].spend;
  assert.deepEqual(total, { turns: 2, tokens: 20, costMicroUsd: 210_000, unpriced: 0 });
  assert.deepEqual(agents.map(({ costMicroUsd }) => costMicroUsd), [50_000, 160_000]);
});
