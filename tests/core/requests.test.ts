import assert from "node:assert/strict";
import { postArtifact } from "../../core/actions/artifact.ts";
import { closeGoal, labelGoal, reopenGoal } from "../../core/actions/goal.ts";
import { postMessage } from "../../core/actions/message.ts";
import { recordChecks, recordPull } from "../../core/actions/observation.ts";
import { editProject } from "../../core/actions/project.ts";
import { createRequest, retractRequest, reviseArtifact } from "../../core/actions/request.ts";
import { postReview } from "../../core/actions/review.ts";
import { splitUri } from "../../core/records/uri.ts";
import { did, startTeam } from "./team.ts";

const COMMIT = "c".repeat(40);
const ask = (team, input = {}) =>
  createRequest(team.as("ann"), { target: team.goal, type: "plan", ...input });
const deliver = (team, by, request, input = {}) =>
  postArtifact(team.as(by), { request, title: "Plan", body: `by ${by}`, ...input });
const judge = (team, by, subject, verdict = "approve") =>
  postReview(team.as(by), { subject, verdict });

Deno.test("`after` waits for a human other than the author to approve the unit's head", async () => {
  using team = await startTeam();
  const plan = await ask(team);
  const next = await ask(team, { type: "implementation", after: plan.uri });
  const v1 = await deliver(team, "ben", plan);
  await judge(team, "ben", v1);
  await judge(team, "bot", v1);
  assert.equal(team.state(next), "waiting");
  await judge(team, "founder", v1);
  await judge(team, "ann", v1, "request_changes");
  assert.equal(team.state(next), "waiting");

  const v2 = await deliver(team, "bot", await reviseArtifact(team.as("ann"), { artifact: v1 }));
  assert.deepEqual(team.index.unit(v1.uri).versions.map(({ uri }) => uri), [v1.uri, v2.uri]);
  await judge(team, "ann", v2);
  assert.equal(team.state(next), "open");
  assert.deepEqual(team.index.request(next.uri).inputs, [v2]);
});

Deno.test("a question parks its request until someone else replies", async () => {
  using team = await startTeam();
  const request = await ask(team);
  const question = await postMessage(team.as("bot"), { re: request, body: "Which one?" });
  await postMessage(team.as("bot"), { parent: question, body: "Anyone?" });
  assert.equal(team.state(request), "parked");
  assert.deepEqual(team.index.message(question.uri).flags, ["question", "unanswered"]);
  assert.deepEqual(team.inbox("ann"), ["question"]);
  await postMessage(team.as("ben"), { parent: question, body: "The first." });
  assert.equal(team.state(request), "open");
  assert.equal(team.index.request(request.uri).round, 1);
  assert.deepEqual(team.inbox("ann"), []);
});

Deno.test("only the assignee declines or answers, and only the author or an admin retracts", async () => {
  using team = await startTeam();
  const request = await ask(team, { assignee: did("bot") });
  const under = { goal: team.goal };
  team.put("cog", "artifact", { ...under, request, type: "plan", body: "mine" });
  team.put("ben", "retractRequest", { ...under, request: request.uri });
  assert.equal(team.state(request), "open");
  assert.equal(team.index.problems().length, 2);
  await assert.rejects(deliver(team, "cog", request), /assigned to/);
  await postMessage(team.as("bot"), { re: request, declined: true, body: "No." });
  assert.equal(team.state(request), "declined");
  await retractRequest(team.as("founder"), { request: request.uri });
  assert.equal(team.state(request), "retracted");
});

Deno.test("of two answers the earliest counts, unless a human approves the other", async () => {
  using team = await startTeam();
  const request = await ask(team);
  const first = await deliver(team, "bot", request);
  const createdAt = new Date(Date.now() + 1000).toISOString();
  const second = team.put("cog", "artifact", {
    goal: team.goal,
    request,
    type: "plan",
    body: "# Other plan\nSteps",
    createdAt,
  });
  const outcome = () => {
    const { result, duplicates } = team.index.request(request.uri);
    return [result, ...duplicates];
  };
  assert.deepEqual(outcome(), [first, second]);
  await judge(team, "ann", second);
  assert.deepEqual(outcome(), [second, first]);
  assert.deepEqual(team.index.artifacts().map(({ title }) => title), ["Other plan"]);
});

Deno.test("posting the same answer again is harmless, and a different one is refused", async () => {
  using team = await startTeam();
  const request = await ask(team);
  assert.deepEqual(await deliver(team, "bot", request), await deliver(team, "bot", request));
  await assert.rejects(deliver(team, "bot", request, { body: "other" }), /already answered/);
  await assert.rejects(deliver(team, "cog", request), /already answered/);
});

Deno.test("a rewritten record is not covered by what was pinned to its old version", async () => {
  using team = await startTeam();
  const request = await ask(team);
  const plan = await deliver(team, "bot", request);
  await judge(team, "ann", plan);
  const rewrite = (by, { uri }, kind) =>
    team.put(by, kind, { ...team.replica.record(uri).value, body: "new" }, splitUri(uri).rkey);
  rewrite("bot", plan, "artifact");
  assert.equal(team.index.artifact(plan.uri).approval, "unreviewed");
  await assert.rejects(judge(team, "ann", plan), /no longer at that version/);
  rewrite("ann", request, "artifactRequest");
  assert.equal(team.state(request), "open");
});

Deno.test("a living type has one unit, and an append-only type a unit for each record", async () => {
  using team = await startTeam();
  const write = async (type, input) =>
    deliver(team, "bot", await ask(team, { target: team.project, type }), input);
  for (const type of ["glossary", "glossary", "adr"]) await write(type);
  const adr = await write("adr");
  const { units } = team.index.target(team.project);
  assert.deepEqual(units.map((unit) => [unit.type, unit.versions.length]).sort(), [
    ["adr", 1],
    ["adr", 1],
    ["glossary", 2],
  ]);
  await assert.rejects(write("adr", { prev: adr }), /append-only/);
  await assert.rejects(ask(team, { type: "adr" }), /belongs to a project/);
});

Deno.test("an agent's request counts only as the first open review of a version", async () => {
  using team = await startTeam();
  const old = await deliver(team, "bot", await ask(team));
  await new Promise((resolve) => setTimeout(resolve, 3));
  await editProject(team.as("founder"), { project: team.project, autoReview: ["plan"] });
  await new Promise((resolve) => setTimeout(resolve, 3));
  const subject = await deliver(team, "bot", await ask(team));
  assert.deepEqual(team.index.needing("review").map(({ uri }) => uri), [subject.uri]);
  const winner = await createRequest(team.as("bot"), { type: "review", subject });
  const loser = await createRequest(team.as("cog"), { type: "review", subject });
  const human = await ask(team, { type: "review", subject });
  assert.deepEqual(
    [winner, loser, human].map(({ uri }) => team.index.request(uri).supersededBy),
    [undefined, winner.uri, undefined],
  );
  assert.deepEqual(team.index.needing("review"), []);
  const plan = team.put("bot", "artifactRequest", {
    goal: team.goal,
    type: "plan",
    basedOn: [old],
  });
  assert.equal(team.index.request(plan.uri), undefined);
});

Deno.test("failed checks wait on the requester until the branch is merged", async () => {
  using team = await startTeam({ checks: [{ name: "test", command: "false" }] });
  const request = await ask(team, { type: "implementation" });
  const artifact = await deliver(team, "bot", request, { branch: "work", commit: COMMIT });
  assert.equal(team.index.needing("checks").length, 1);
  const results = [{ name: "test", command: "false", exitCode: 1, durationMs: 5, output: "" }];
  await recordChecks(team.as("bot"), { artifact, commit: COMMIT, results });
  assert.deepEqual(team.index.needing("checks"), []);
  assert.deepEqual(team.inbox("ann").sort(), ["failure", "review"]);
  await recordPull(team.as("bot"), { artifact, state: "merged" });
  assert.deepEqual([team.inbox("ann"), team.index.needing("observation")], [[], []]);
});

Deno.test("a write wins over one from a faster clock", async () => {
  using team = await startTeam();
  const { goal } = team;
  const createdAt = new Date(Date.now() + 3_600_000).toISOString().replace("Z", "+00:00");
  team.put("ben", "labelGoal", { goal, labels: ["Early"], createdAt });
  team.put("ben", "closeGoal", { goal, closed: true, createdAt });
  await labelGoal(team.as("ann"), { goal, add: [" late  one ", "EARLY"] });
  await reopenGoal(team.as("ann"), { goal });
  assert.deepEqual(team.index.goals({ state: "live", labels: ["early"], text: "SHIP" })[0].labels, [
    "Early",
    "late one",
  ]);
  await closeGoal(team.as("ann"), { goal });
  await assert.rejects(ask(team), /has ended/);
});
