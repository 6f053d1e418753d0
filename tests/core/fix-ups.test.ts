import assert from "node:assert/strict";
import * as fc from "fast-check";
import { withdrawAllowances } from "../../core/actions/allowance.ts";
import { recordChange } from "../../core/actions/change.ts";
import { recordPull } from "../../core/actions/observation.ts";
import { editProject } from "../../core/actions/project.ts";
import { createRequest, retractRequest, reviseArtifact } from "../../core/actions/request.ts";
import { postReview } from "../../core/actions/review.ts";
import { isTestFile } from "../../core/change/tests.ts";
import { buildBundle } from "../../daemon/turn/bundle.ts";
import { failsAlike } from "../../daemon/turn/same-failure.ts";
import { CHECK, startRounds } from "./rounds.ts";
import { did } from "./team.ts";

const implement = (team, more = {}) =>
  createRequest(team.as("ann"), { target: team.goal, type: "implementation", ...more });

Deno.test("failures get the project's fix-ups, and only then reach a person", async () => {
  using team = await startRounds({ fixUp: 2 });
  let version = await team.deliver(await implement(team, { body: "Be quick." }));
  await editProject(team.as("founder"), { project: team.project, fixUp: 9 });
  for (const slot of [1, 2]) {
    assert.equal(team.view(version).due, undefined, "its checks are pending");
    assert.deepEqual(team.said("ann"), []);
    await team.check(version, 1);
    assert.deepEqual(team.said("ann"), []);
    assert.equal(team.index.target(team.goal).goal.stage, "working");
    const request = team.index.request((await team.mend(version)).uri);
    assert.deepEqual([request.author, request.revises], [did("ann"), version]);
    assert.match(
      buildBundle(team.index, request),
      RegExp(`fix-up ${slot} of at most 2[^]*> Be quick\\.[^]*Failed check`),
    );
    version = await team.deliver(request);
  }
  await team.check(version, 1);
  assert.equal(team.view(version).due, undefined);
  assert.ok(
    team.said("ann").includes("checks failed on implementation v3 (no fix-up is left): Work"),
  );
  const again = await team.deliver(await reviseArtifact(team.as("ann"), { artifact: version }));
  assert.deepEqual(team.view(again).fixUp.turns, 9, "a person's revision starts afresh");
});

Deno.test("a failure that no daemon mends reaches a person after half an hour", async () => {
  using team = await startRounds({ fixUp: 1 });
  const said = (minutes) =>
    team.index.inbox(did("ann"), undefined, Date.now() + minutes * 60_000).map((it) => it.summary);
  const version = await team.deliver(await implement(team));
  assert.match(said(31).join(), /no daemon has gone on with it.*checks pending/);
  await team.check(version, 1);
  assert.deepEqual(said(29), []);
  assert.match(said(31).join(), /checks failed on implementation v1 \(no daemon has gone on/);
  await team.mend(version);
  assert.deepEqual(said(31), []);
});

Deno.test("CI, a conflict and an agent's errors are due a fix-up, and lesser things are not", async () => {
  using team = await startRounds({ checks: [] });
  const pull = (seen) => (artifact) =>
    recordPull(team.as("bot"), { artifact, state: "open", ...seen });
  const review = (name, verdict, severity) => (subject) =>
    postReview(team.as(name), { subject, verdict, findings: [{ severity, body: "Hm." }] });
  const errors = review("cog", "request_changes", "error");
  const cases = [
    [true, pull({ ci: "failed" })],
    [true, pull({ conflicts: true })],
    [true, errors],
    [true, pull({ ci: "failed", baseFails: true }), errors],
    [false, pull({ ci: "pending" })],
    [false, pull({ ci: "failed", baseFails: true })],
    [false, pull({ ci: "failed", state: "closed" })],
    [false, review("cog", "request_changes", "warning")],
    [false, errors, review("cog", "approve", "info")],
    [false, errors, review("ben", "approve", "info")],
    [false, pull({ ci: "failed" }), review("ben", "request_changes", "error")],
    [false, errors, (subject) => createRequest(team.as("cog"), { type: "review", subject })],
  ];
  for (const [at, [due, ...events]] of cases.entries()) {
    const version = await team.deliver(await implement(team, { fixUp: 1 }));
    for (const event of events) await event(version);
    assert.equal(team.view(version).due !== undefined, due, `case ${at}`);
  }
});

Deno.test("fix-ups stop early, and a person is told why", async () => {
  using team = await startRounds({ fixUp: 3 });
  const failing = async (request, artifact = {}, result = {}) => {
    const version = await team.deliver(request, artifact);
    await team.check(version, 1, result);
    return version;
  };
  const stopped = (version, why) => {
    assert.equal(team.view(version).due, undefined);
    assert.match(
      team.index.inbox(did("ann")).find((it) => it.subject.uri === version.uri).summary,
      why,
    );
  };
  const first = await failing(await implement(team));
  const same = await failing(await team.mend(first), { commit: team.view(first).commit });
  stopped(same, /the last fix-up changed nothing/);
  stopped(await failing(await implement(team), {}, { baseFails: true }), /base fails in the same/);
  stopped(await failing(await implement(team, { fixUp: 0 })), /implementation v1: Work/);
  // A daemon of the first release wrote it, and would never ask.
  stopped(await failing(await implement(team), { saw: undefined }), /implementation v1: Work/);

  const calledOff = await failing(await implement(team));
  await retractRequest(team.as("ann"), { request: await team.mend(calledOff) });
  stopped(calledOff, /implementation v1: Work/);
  const withdrawn = await failing(await implement(team));
  await withdrawAllowances(team.as("ann"), team.index.target(team.goal).allowances.slice(-1));
  stopped(withdrawn, /fix-ups were withdrawn/);

  await assert.rejects(implement(team, { fixUp: 11 }), /at most 10/);
  await assert.rejects(implement(team, { fixUp: 1, assignee: did("ben") }), /only an agent's work/);
  await assert.rejects(implement(team, { fixUp: 1, type: "answer", body: "?" }), /never revised/);
});

Deno.test("the tests that any round changed are pointed out, by name unless withheld", async () => {
  using team = await startRounds({ fixUp: 3 });
  const bot = team.as("bot");
  bot.bus.putBlob = () => {
    const ref = { $link: "bafkreibme22gw2h7y2h7tg2fhqotaqjucnbc24deqo72b6mkl2egezxhvy" };
    return Promise.resolve({ $type: "blob", ref, mimeType: "application/gzip", size: 1 });
  };
  let version = await team.deliver(await implement(team));
  const round = async (files, withheld = false) => {
    const since = version.uri;
    await team.check(version, 1);
    version = await team.deliver(await team.mend(version));
    const parts = [{ comparisons: [{ since, files, unlisted: 0 }] }];
    await recordChange(bot, { artifact: version, files: [], parts, withheld });
    return team.view(version).fixUp.tests;
  };
  assert.deepEqual(await round([{ path: "a_test.go" }], true), { count: 1, paths: [] });
  await round([{ path: "off.js", from: "a.test.js" }, { path: "check.sh" }, { path: "a.js" }]);
  assert.deepEqual(await round([{ path: "b.js" }]), { count: 2, paths: ["a.test.js", "check.sh"] });
  await team.check(version, 0);
  assert.deepEqual(team.said("ann"), ["implementation v4 (fix-ups changed 2 test files): Work"]);
  const review = await createRequest(team.as("ben"), { type: "review", subject: version });
  assert.match(
    buildBundle(team.index, team.index.request(review.uri)),
    /Fix-ups changed the tests[^]*> a\.test\.js/,
  );
});

Deno.test("a test file is told by its name, in the usual languages", () => {
  const tests = "tests/a.py src/test/A.java a/test_b.py a_spec.rb a.spec.tsx FooTests.cs test.js " +
    "conftest.py a.js.snap vitest.config.ts .github/workflows/ci.yml check.sh";
  const others =
    "latest.js src/contest.py protest/a.go docs/testing.md inspect.rs Attest.java sh.c";
  assert.deepEqual(tests.split(" ").filter((path) => !isTestFile(path, [CHECK])), []);
  assert.deepEqual(others.split(" ").filter((path) => isTestFile(path, [CHECK])), []);
});

Deno.test("a failure is the base's only if it has no complaint of its own", () => {
  const run = (output, exitCode = 1) => ({ exitCode, output });
  const base = run("FAILED t.py::test_1[2] at t.py:10 <0x7f>\n1 failed, 90 passed in 0.31s");
  const later = "FAILED t.py::test_1[2] at t.py:14 <0xab>\nnew ok\n1 failed, 92 passed in 1.2s";
  assert.ok(failsAlike(run(later), base));
  for (const other of [later.replace("test_1", "test_2"), later.replace("[2]", "[3]")]) {
    assert.ok(!failsAlike(run(other), base), other);
  }
  assert.ok(!failsAlike(run(later, 2), base));
  assert.ok(!failsAlike(run(later), undefined));
  assert.ok(!failsAlike(run("two is missing"), run("one is missing")));
  assert.ok(!failsAlike(run("FAIL 1\nFAIL 2"), run("FAIL 1")));
  fc.assert(
    fc.property(fc.string(), (text) => {
      assert.ok(failsAlike(run(text), run(text)));
      assert.ok(!failsAlike(run(`FAILED afresh\n${text}`), run(text)));
    }),
    { seed: 1 },
  );
});
