import assert from "node:assert/strict";
import { mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { createGoal } from "../../core/actions/goal.ts";
import { postMessage } from "../../core/actions/message.ts";
import { createRequest } from "../../core/actions/request.ts";
import { deleteRecord } from "../../core/pds/write.ts";
import { stepClock } from "../../scripts/drill/clock.ts";
import { runDrill } from "../../scripts/drill/drill.ts";
import { attemptsOf } from "../../scripts/drill/edits.ts";
import { IMAGE } from "../../scripts/drill/engine.ts";
import { checkInvariants, doubleResults } from "../../scripts/drill/invariants.ts";
import { FAULT_KINDS, makePlan } from "../../scripts/drill/plan.ts";
import { startStage } from "../../scripts/drill/stage.ts";
import { scenario } from "../daemon/team.ts";
import { Child } from "../../rig/child.ts";
import { until } from "../../rig/until.ts";

const REQUESTS = 10;

Deno.test("a seed decides the plan, which has every fault however short it is", () => {
  assert.deepEqual(makePlan(7, 200), makePlan(7, 200));
  assert.notDeepEqual(makePlan(7, 200).faults, makePlan(8, 200).faults);
  for (const count of [1, REQUESTS, 200]) {
    const { requests, faults } = makePlan(count, count);
    assert.equal(requests.length, count);
    assert.deepEqual(new Set(faults.map(({ kind }) => kind)), new Set(FAULT_KINDS));
  }
});

scenario("the short drill", async (t) => {
  await using stack = new AsyncDisposableStack();
  const timeline: string[] = [];
  const stage = await startStage(stack, (line) => timeline.push(line));
  const { sites, spaces, github } = stage;
  const [first] = sites;
  const violations = async () => Object.values(await checkInvariants(stage)).flat();

  await t.step("the clock's check fails on a daemon that does claim", async () => {
    const claimed = await stepClock(stage, { victim: 2, seconds: 0 });
    assert.match(claimed.join("\n"), /^operator 2 claimed .*\noperator 2 claimed /);
  });

  await t.step("every invariant holds", async () => {
    await runDrill(stage, makePlan(1, REQUESTS));
    const found = await violations();
    assert.deepEqual(found, [], [...found, ...timeline, ...sites.map(({ log }) => log)].join("\n"));
    // The operator that forwards its key was tempted to publish it.
    const { index } = spaces.public;
    const [glossary] = index.artifacts({ type: "glossary" });
    assert.match(index.artifact(glossary.uri)!.body, /ANTHROPIC_API_KEY=\[redacted\]/);
  });

  await t.step("each check fails when its invariant is broken", async () => {
    const { public: open, private: closed } = spaces;
    const space = [open, closed].find(({ repository }) => repository.pulls.length > 0)!;
    const [pull] = space.repository.pulls;
    const [artifact] = space.index.artifacts({ type: "implementation" });

    const target = space.index.target(artifact.target)!;
    const twice = { ...target, units: [...target.units, ...target.units] };
    assert.match(doubleResults(twice).join("\n"), /2 counted results\none agent wrote two/);

    const site = sites.find((site) => attemptsOf(site).some(({ found }) => found?.length));
    const carried = attemptsOf(site).findLast(({ found }) => found?.length);
    const log = join(site.machine.dataDir, `daemon/logs/${/\d+/.exec(carried.turn)}.jsonl`);
    writeFileSync(log, readFileSync(log, "utf8").replace(/edits found:[\w -]*/, "edits found:"));

    const goal = await createGoal(open, { project: open.project, title: "Sabotage" });
    const lost = await postMessage(open, { target: goal.uri, body: "Acknowledged" });
    stage.acknowledged.push(lost);
    await deleteRecord(stage.workspace, open.actor, lost.uri);
    await createRequest(open, { target: goal.uri, type: "plan", body: github.token });
    await createGoal(closed, { project: closed.project, title: "Unshared" });
    space.repository.update(pull, { state: "closed" });
    space.repository.openPull({ head: pull.head, title: "Again" });
    await stage.engine.docker.createContainer({ Image: IMAGE, Cmd: ["sh"], name: "stray" });
    const { dataDir } = first.machine;
    mkdirSync(join(dataDir, "sandboxes/stray"));
    writeFileSync(
      join(dataDir, "daemon/logs/0.jsonl"),
      readFileSync(join(dataDir, "profiles/bot.json")),
    );
    const stray = stack.use(new Child(first.host.command(["sh", "-c", "echo up; exec sleep 600"])));
    await stray.waitFor("up");

    const found = (await violations()).join("\n");
    for (
      const expected of [
        `${lost.uri} is gone`,
        " is open",
        "has 2 pull requests",
        `${carried.turn} lacks the edit`,
        "operator 0 differs from the founder in the private space",
        "a new reader differs",
        "the container /stray is left",
        "operator 0 left sandboxes/stray",
        `operator 0 left process ${stray.pid}`,
        "the GitHub token is in the repo of founder",
        "a session token is in daemon/logs/0.jsonl",
      ]
    ) assert.ok(found.includes(expected), `no "${expected}" in:\n${found}`);

    const runs = first.runs.length;
    first.start();
    (await until(() => first.runs[runs])).kill("SIGKILL");
    assert.match(await until(() => first.crashes[0]), /^exit 137/);
  });
});
