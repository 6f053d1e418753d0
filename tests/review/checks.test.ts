// Checks that cannot start: what the daemon decides, and what `radial run` makes of it.
import assert from "node:assert/strict";
import { merge } from "../../cli/merge/merge.ts";
import { awaitChecks } from "../../cli/run/checks.ts";
import { postArtifact } from "../../core/actions/artifact.ts";
import { recordChange } from "../../core/actions/change.ts";
import { closeGoal, reopenGoal } from "../../core/actions/goal.ts";
import { recordPull } from "../../core/actions/observation.ts";
import { createRequest } from "../../core/actions/request.ts";
import { postReview } from "../../core/actions/review.ts";
import { parseConfig } from "../../daemon/config/parse.ts";
import { NOTHING_SPENT } from "../../daemon/decide/budget.ts";
import { decide } from "../../daemon/decide/decide.ts";
import { did, SPACE, startTeam } from "../core/team.ts";

Deno.test("checks that cannot start", async (t) => {
  using team = await startTeam({ checks: [{ name: "test", command: "true" }] });
  const request = await createRequest(team.as("ann"), {
    type: "implementation",
    target: team.goal,
  });
  const work = {
    request,
    title: "Work",
    body: "Done.",
    branch: "radial/a",
    commit: "a".repeat(40),
    baseCommit: "b".repeat(40),
  };
  const artifact = team.index.artifact((await postArtifact(team.as("bot"), work)).uri);
  const worker = { profile: "bot", did: did("bot"), harness: "pi", types: ["implementation"] };
  const decided = (situation, space = {}) =>
    decide({
      ...{ now: Date.now() + 10_000, settings: parseConfig({}).run, turns: [], checking: 0 },
      ...{ notes: new Map(), unwritten: new Map(), pauses: new Map() },
      today: { total: NOTHING_SPENT, byRequester: new Map() },
      spaces: [{
        ...{ uri: SPACE, workers: [worker], requests: [], unreviewed: [], unchecked: [artifact] },
        ...{ agents: [], seenAt: new Map(), access: new Map([[artifact.project, {}]]), ...space },
      }],
      ...situation,
    });
  const failing = (failures) =>
    decided({}, { unchecked: [], heldChecks: [{ artifact, failure: { failures, cause: "/x" } }] });
  const bus = { replica: team.replica, watch() {}, sync: () => Promise.resolve({ failures: [] }) };
  const wait = (local, waiting) =>
    awaitChecks(
      {
        ...{ index: team.index, replica: team.replica, openBus: () => bus, nameOf: (it) => it },
        workspace: { profiles: { list: () => [{ did: did(local) }] } },
      },
      { status: () => Promise.resolve({ spaces: [{ uri: SPACE }], waiting }) },
      team.index.request(request.uri),
      AbortSignal.timeout(30_000),
    );

  await t.step("only a lasting cause needs attention", () => {
    const access = new Map([[artifact.project, { refusal: "no access" }]]);
    const all = [
      decided({}),
      decided({ checking: 99 }),
      failing(1),
      failing(3),
      decided({}, { access }),
    ];
    assert.deepEqual(all.map(({ waits }) => waits[0]?.attention), [
      undefined,
      false,
      false,
      true,
      true,
    ]);
  });

  await t.step("the operator's own run ends with the cause", async () => {
    const { waits } = decided({ halted: "the engine is down" });
    assert.equal(await wait("bot", waits), "The checks have not run: the engine is down");
  });

  await t.step("so does another member's, which is told no path", async () => {
    const { status } = failing(3).steps.find(({ kind }) => kind === "report");
    assert.deepEqual(status.waits, [{ request: request.uri, cause: "retrying", failures: 3 }]);
    const createdAt = new Date(Date.now() + 1000).toISOString();
    team.put("bot", "agentStatus", { profile: "bot", ...status, createdAt }, "self");
    assert.match(await wait("ann"), /have not run: 3 attempts by/);
    team.put("bot", "agentStatus", { profile: "bot", waits: [], stopped: true, createdAt }, "self");
    assert.match(await wait("ann"), /is stopped/);
  });

  await t.step("closing the goal does not let the unchecked work be merged", async () => {
    await postReview(team.as("ann"), { subject: artifact, verdict: "approve" });
    await closeGoal(team.as("ann"), { goal: team.goal, disposition: "completed" });
    const scope = { ...team.as("ann"), index: team.index };
    await assert.rejects(merge(scope, { artifact: artifact.id }), /ended before its checks ran/);
  });

  await t.step("closed or merged work is still owed its diff, for a week", async () => {
    const agents = [{ author: did("bot"), artifactTypes: ["implementation"] }];
    const published = (days) =>
      decided({ now: Date.now() + days * 86_400_000 }, {
        ...{ agents, unchecked: [], unpublished: team.index.needing("change") },
      }).steps.filter(({ kind }) => kind === "change").map((step) => step.artifact.uri);
    assert.deepEqual(published(0), [artifact.uri]);
    await reopenGoal(team.as("ann"), { goal: team.goal });
    await recordPull(team.as("ann"), { artifact, state: "merged" });
    assert.deepEqual([published(6), published(8)], [[artifact.uri], []]);
    await recordChange(team.as("bot"), { artifact, files: [], parts: [], withheld: true });
    assert.deepEqual(published(0), []);
  });
});
