import assert from "node:assert/strict";
import * as fc from "fast-check";
import { postArtifact } from "../../core/actions/artifact.ts";
import { createGoal } from "../../core/actions/goal.ts";
import { recordChecks, recordPull, recordRestack } from "../../core/actions/observation.ts";
import { createProject } from "../../core/actions/project.ts";
import { createRequest, retractRequest } from "../../core/actions/request.ts";
import { postReview } from "../../core/actions/review.ts";
import { retryTasks, reviewWithTasks } from "../../core/actions/tasks.ts";
import { delayOf } from "../../core/operations/delay.ts";
import { graphOf } from "../../core/operations/graph.ts";
import { orderTasks } from "../../core/records/task-graph.ts";
import { parseTasks } from "../../core/text/tasks.ts";
import { startTeam } from "./team.ts";

const task = (key, ...after) => ({ key, title: key, ...after.length > 0 && { after } });
const DIAMOND = [task("a"), task("b", "a"), task("c", "a"), task("d", "b", "c")];
const commitOf = (digit) => String(digit).repeat(40);

async function planned() {
  const team = await startTeam({ checks: [{ name: "test", command: "true" }] });
  const { index, goal, as } = team;
  const request = await createRequest(as("ann"), { target: goal, type: "plan" });
  const plan = await postArtifact(as("bot"), { request, title: "Plan", body: "x", tasks: DIAMOND });
  const reader = { index, nameOf: String };
  return Object.assign(team, {
    plan,
    approve: (by, input = {}) =>
      reviewWithTasks(as(by), index.artifact(plan.uri), {
        subject: plan,
        verdict: "approve",
        ...input,
      }),
    task: (key) => index.target(goal).requests.findLast(({ task }) => task?.key === key),
    states: () => graphOf(reader, index.target(goal)).map((it) => `${it.key} ${it.state}`).sort(),
    why: (request) => delayOf(reader, index.request(request.uri)).text,
    deliver: (request, digit) =>
      postArtifact(as("bot"), {
        ...{ request, title: "Code", body: "x", branch: `radial/impl-${digit}` },
        ...{ commit: commitOf(digit), baseCommit: commitOf(0) },
      }),
    check: (artifact, exitCode = 0) =>
      recordChecks(as("bot"), {
        artifact,
        commit: index.artifact(artifact.uri).commit,
        results: [{ name: "test", command: "true", exitCode, durationMs: 1, output: "" }],
      }),
  });
}

Deno.test("a task starts when those before it are approved, or checked if the person chose", async () => {
  for (const startWhen of ["approved", "checked"]) {
    using team = await planned();
    assert.deepEqual((await team.approve("ann", { startWhen })).started, { tasks: 4, turns: 48 });
    const a = await team.deliver(team.task("a"), 1);
    assert.equal(team.task("b").state, "waiting");
    await team.check(a, 1);
    assert.match(team.why(team.task("d")), RegExp(`${team.task("a").id}, which failed its checks`));
    await team.check(a);
    assert.equal(team.task("b").state, startWhen === "checked" ? "open" : "waiting");
    await postReview(team.as("ben"), { subject: a, verdict: "approve" });
    assert.deepEqual(["b", "c", "d"].map((key) => team.task(key).state), [
      "open",
      "open",
      "waiting",
    ]);
    assert.deepEqual(team.task("b").stack.layers.map(({ commit }) => commit), [commitOf(1)]);
    assert.deepEqual(team.task("b").inputs, [team.plan, a]);
  }
});

Deno.test("a move onto a merged task keeps the approval, and a conflict asks for an update", async () => {
  using team = await planned();
  const { index, as } = team;
  await team.approve("ann", { startWhen: "checked" });
  const a = await team.deliver(team.task("a"), 1);
  await team.check(a);
  const b = await team.deliver(team.task("b"), 2);
  await team.check(b);
  await postReview(as("ann"), { subject: b, verdict: "approve" });
  await recordPull(as("ann"), { artifact: a, state: "merged" });
  const [behind] = index.needing("restack");
  const moved = {
    artifact: b,
    onto: behind.stack.key,
    commit: commitOf(3),
    baseCommit: commitOf(4),
  };
  await recordRestack(as("cog"), moved);
  const { commit, approval, checksPending, stack } = index.artifact(b.uri);
  assert.deepEqual([commit, approval, checksPending, stack.state], [
    commitOf(3),
    "approved",
    true,
    "current",
  ]);
  assert.deepEqual(index.needing("ask"), []);
  await recordRestack(as("cog"), { ...moved, conflicts: true });
  assert.deepEqual(index.needing("ask").map(({ due }) => [due.purpose, due.slot]), [["update", 1]]);
});

Deno.test("a retracted task blocks only what follows it, until it is retried", async () => {
  using team = await planned();
  await team.approve("ann");
  const b = team.task("b");
  await retractRequest(team.as("ann"), { request: b });
  assert.deepEqual(team.states().slice(1), ["b called off", "c waiting", "d blocked"]);
  assert.match(team.why(team.task("d")), RegExp(`waits on request ${b.id}, which was retracted`));
  assert.deepEqual(team.inbox("ann"), ["held"]);
  assert.equal((await team.approve("ben")).started, undefined);
  const retry = (...keys) => retryTasks(team.as("ann"), { goal: team.goal, keys });
  await assert.rejects(retry("c"), /name one of b/);
  assert.equal((await retry(" B")).started.tasks, 2);
  assert.deepEqual(
    team.task("d").waitsOn.map(({ id }) => id),
    ["b", "c"].map((it) => team.task(it).id),
  );
  assert.deepEqual(team.inbox("ann"), []);
});

Deno.test("two approvals start one graph, even if neither had seen the other", async () => {
  using team = await planned();
  const { index, goal } = team;
  const late = [];
  const bus = { replica: team.replica, write: (_, writes) => (late.push(...writes), [team.plan]) };
  const approval = { subject: team.plan, verdict: "approve" };
  await reviewWithTasks({ ...team.as("ben"), bus }, index.artifact(team.plan.uri), approval);
  await team.approve("ann");
  assert.equal((await team.approve("founder", { tasks: DIAMOND })).started.tasks, 0);
  for (const { kind, value, rkey } of late) team.put("ben", kind, value, rkey);
  const tasks = index.target(goal).requests.filter(({ task }) => task);
  assert.deepEqual([tasks.length, tasks.filter((it) => !it.supersededBy).length], [8, 4]);
  assert.equal(team.states().length, 4);
  await retractRequest(team.as("founder"), { request: index.requests({ states: ["open"] })[0] });
  assert.deepEqual(index.requests({ states: ["open"] }), []);
  assert.equal((await retryTasks(team.as("founder"), { goal })).started.tasks, 4);
  assert.equal(index.requests({ states: ["open", "waiting"] }).length, 4);
});

Deno.test("an approval leaves the tasks alone if told to, or if one request waits to do it all", async () => {
  using team = await planned();
  await team.approve("ann", { tasks: [] });
  await assert.rejects(team.approve("bot", { tasks: DIAMOND }), /only a person/);
  await postReview(team.as("ann"), { subject: team.plan, verdict: "request_changes" });
  const after = team.index.artifact(team.plan.uri).request.uri;
  await createRequest(team.as("ann"), { type: "implementation", after });
  assert.match((await team.approve("ann")).obstacle, /already waits to implement all of it/);
  assert.deepEqual(team.states(), []);
});

Deno.test("`after` crosses goals and projects, and code is stacked only within a project", async () => {
  using team = await planned();
  const { index, as } = team;
  const { uri: project } = await createProject(as("ann"), {
    name: "web",
    gitUrl: "https://a.test/web",
  });
  const other = (await createGoal(as("ann"), { project, title: "Client" })).uri;
  const ask = (target, ...after) =>
    createRequest(as("ann"), {
      target,
      type: "implementation",
      after: after.map(({ uri }) => uri),
    });
  const server = await ask(team.goal);
  const client = await ask(other, server);
  const cleanUp = await ask(team.goal, client);
  const open = () => index.requests({ states: ["open"] }).map(({ uri }) => uri);
  const finish = async (request, digit) =>
    postReview(as("ann"), { subject: await team.deliver(request, digit), verdict: "approve" });
  assert.deepEqual([open(), team.state(client)], [[server.uri], "waiting"]);
  await finish(server, 1);
  assert.deepEqual([open(), team.state(client)], [[client.uri], "open"]);
  assert.equal(index.request(client.uri).stack, undefined);
  await finish(client, 2);
  assert.deepEqual(open(), [cleanUp.uri]);
  assert.deepEqual(index.request(cleanUp.uri).stack.layers.map((it) => it.commit), [commitOf(1)]);
});

Deno.test("tasks are read as people type them, and a fault is named", () => {
  const typed = '```json\r\n[{"Key": " B ", "title": "b", "AFTER": "a, ", "body": null},\r\n' +
    '// the first\r\n{"key": "a", "title": " a "},]\r\n```';
  assert.deepEqual(parseTasks(typed, "tasks.json"), [task("a"), task("b", "a")]);
  const refused = (tasks, message) =>
    assert.throws(() => parseTasks(JSON.stringify(tasks), "tasks.json"), message);
  refused(
    [task("x"), task("a", "c"), task("b", "a", "x"), task("c", "b")],
    /a after c after b after a/,
  );
  refused([task("a", "z")], /a is after "z", which is no task/);
  refused([task("a"), task("A")], /two tasks have the key a/);
  refused([{ key: "a" }], /task 1 needs a title/);
  refused(Array.from({ length: 51 }, (_, n) => task(`t${n}`)), /over the limit of 50/);
});

Deno.test("any graph is put in order whole, or refused for a cycle that it has", () => {
  const graphs = fc.array(fc.uniqueArray(fc.nat(7), { maxLength: 2 }), {
    minLength: 8,
    maxLength: 8,
  });
  fc.assert(
    fc.property(graphs, fc.boolean(), (edges, acyclic) => {
      const tasks = edges.map((after, n) =>
        task(`t${n}`, ...after.filter((it) => !acyclic || it > n).map((it) => `t${it}`))
      );
      let keys;
      try {
        keys = orderTasks(tasks).map(({ key }) => key);
      } catch ({ message }) {
        const ring = /cycle \((.*)\)/.exec(message)[1].split(" after ");
        return !acyclic && ring[0] === ring.at(-1) &&
          ring.slice(1).every((key, at) => tasks[ring[at].slice(1)].after.includes(key));
      }
      return keys.length === 8 &&
        tasks.every(({ key, after = [] }) =>
          after.every((it) => keys.indexOf(it) < keys.indexOf(key))
        );
    }),
    { seed: 1, numRuns: 200 },
  );
});
