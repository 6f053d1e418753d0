import assert from "node:assert/strict";
import { createAttempts, pickAttempt } from "../../core/actions/attempts.ts";
import { removeMember } from "../../core/actions/member.ts";
import { createSchedule } from "../../core/actions/schedule.ts";
import { countedClaims } from "../../core/claims/turns.ts";
import { attemptsIn } from "../../core/fold/attempts.ts";
import { shortId } from "../../core/records/id.ts";
import { indexDigest } from "../../core/replica/digest.ts";
import { did } from "../core/team.ts";
import { SimulatedOperator } from "./simulated-operator.ts";
import { FOUNDER, Repos } from "./simulated-space.ts";
import { World } from "./simulated-world.ts";

const SEED = Number(Deno.env.get("RADIAL_SIMULATION_SEED") ?? 1);
const FAULTS = { lagMs: 12_000, failures: 0.1 };
const MINUTE = 60_000;
const SKEW_MS = 15_000;
const RUNS = 8;

/** Three operators with wrong clocks, one of which crashes every few minutes while `crashing`. */
function start(stack: DisposableStack, forge?) {
  const world = new World(SEED);
  const repos = new Repos(world, FAULTS);
  const { index } = stack.use(repos.truth);
  const dids = ["one", "two", "three"].map(did);
  const project = repos.found(dids);
  const operators = dids.map((did) => {
    const faults = { ...FAULTS, skewMs: world.between(-SKEW_MS, SKEW_MS) };
    return stack.use(new SimulatedOperator(world, repos, did, faults, forge));
  });
  const write = ({ did }, writes) =>
    writes.map(({ kind, value, rkey }) => repos.publish(did, kind, value, rkey));
  const person = { bus: { replica: repos.truth, write }, actor: { profile: "me", did: FOUNDER } };
  const every = (ms: number, act) => world.after(ms, act, undefined, true);
  const crashing = every(3 * MINUTE, () => operators[world.between(0, 2)].crash(20_000));
  every(5000, () => {
    for (const { goal, question } of index.requests({ states: ["parked"] })) {
      repos.publish(FOUNDER, "message", { goal, parent: question, root: question, body: "Again." });
    }
  });
  /** Removes the next agent that is in the middle of a turn. */
  const removeOne = (spared = () => []) => {
    const watch = every(1000, () => {
      const victim = operators.find(({ did, turns }) =>
        turns.at(-1)?.to === Infinity && !spared().includes(did)
      );
      if (!victim) return;
      watch.cancelled = true;
      return removeMember(person, { did: victim.did });
    });
  };
  async function run(done: () => boolean) {
    await world.run(done, 120 * MINUTE);
    assert.ok(done());
    for (const operator of operators) {
      operator.catchUp();
      assert.equal(indexDigest(operator.replica.index), indexDigest(index));
    }
    const turns = operators.flatMap(({ turns }) => turns);
    for (const [uri, tries] of Map.groupBy(turns, ({ request }) => request.uri)) {
      assert.ok(tries.length <= (index.request(uri).maxTurns ?? Infinity));
    }
    return turns;
  }
  return { world, repos, index, project, operators, person, every, crashing, removeOne, run };
}

Deno.test("a time gets one run at most, none during a run, and one after an outage", async () => {
  using stack = new DisposableStack();
  const { world, index, project, operators, person, crashing, removeOne, run } = start(stack);
  const [down, up] = [world.now + 5.5 * MINUTE, world.now + 15.5 * MINUTE];
  world.after(1000, () => {
    const timing = { cron: "* * * * *", timezone: "Asia/Kolkata", runs: RUNS };
    return createSchedule(person, { ...timing, target: project, type: "plan", body: "Tidy." });
  });
  world.after(down - world.now, () => {
    crashing.cancelled = true;
    for (const operator of operators) operator.crash(up - down);
  });
  world.after(2.5 * MINUTE, () => removeOne());
  let spentFor = 0;
  const turns = await run(() => index.schedules()[0].state === "spent" && ++spentFor > 2);

  assert.equal(index.space().agents.length, 2);
  const runs = index.requests().sort((a, b) => a.asked.slot - b.asked.slot);
  assert.equal(new Set(turns.map(({ request }) => request.uri)).size, RUNS);
  const times = runs.map(({ asked }) => Date.parse(asked.occurrence));
  for (const [at, time] of times.entries()) {
    assert.equal(time % MINUTE, 0);
    if (at === 0) continue;
    assert.ok(time > times[at - 1], "a time ran twice");
    // A removed agent's results go with it.
    if (!runs[at - 1].result) continue;
    const { createdAt: ended } = index.artifact(runs[at - 1].result.uri);
    assert.ok(time > Date.parse(ended), "it fell within the run before");
  }
  assert.ok(times.some((time) => time < down) && times.some((time) => time > up));
  const missed = times.filter((time) => time > down && time < up);
  assert.deepEqual(missed.filter((time) => time < up - MINUTE), [], "only the last is made up");
});

Deno.test("an assignee's turns on a run are counted too, through its crashes", async () => {
  using stack = new DisposableStack();
  const { world, index, project, operators: [operator], person, every, run } = start(stack);
  world.after(5000, () => {
    const terms = { type: "plan", body: "impossible", assignee: operator.did };
    return createSchedule(person, { ...terms, target: project, cron: "* * * * *", runs: 1 });
  });
  every(25_000, () => operator.crash(1000));
  const turns = await run(() => index.requests()[0]?.round >= 2);
  assert.ok(turns.length > 1 && countedClaims(index.requests()[0]).length >= turns.length);
});

Deno.test("after a pick no rival's turn starts, and only the rivals are closed", async () => {
  using stack = new DisposableStack();
  const closed = new Set();
  let commits = 0;
  const forge = {
    deliver: ({ unit }) => ({
      branch: `radial/impl-${shortId(unit)}`,
      commit: String(++commits).padStart(40, "0"),
      saw: [],
    }),
    repository: {
      observe: ({ unit }) => ({ state: closed.has(unit) ? "closed" : "open", ci: "failed" }),
      closePull: ({ unit }) => void closed.add(unit),
      mayPublishCode: () => false,
      code: { conflicts: () => Promise.resolve(false), change: () => ({ files: [], parts: [] }) },
    },
  };
  const { world, repos, index, project, person, every, removeOne, run } = start(stack, forge);
  const goal = repos.publish(FOUNDER, "goal", { project, title: "Goal", body: "" }).uri;
  let contest, picked, pickedAt;
  world.after(5000, async () => {
    const asked = { target: goal, type: "implementation", attempts: 4, fixUp: 10 };
    contest = (await createAttempts(person, asked)).uri;
  });
  removeOne(() => index.artifacts().map(({ author }) => author));
  const attempts = () => attemptsIn(index.target(goal), contest);
  // Each keeps failing, so the pick comes while their fix-ups are being asked for and run.
  every(5000, () => {
    if (picked || attempts().filter(({ result }) => result).length < 3) return;
    [picked, pickedAt] = [attempts().findLast(({ result }) => result).uri, world.now];
    return pickAttempt(person, { request: picked });
  });
  const turns = await run(() => world.now > pickedAt + 8 * MINUTE);

  assert.equal(index.space().agents.length, 2);
  const late = turns.filter(({ from }) => from > pickedAt + 2 * MINUTE);
  assert.deepEqual([...new Set(late.map(({ request }) => request.unit))], [picked]);
  const rivals = attempts().filter(({ uri, result }) => result && uri !== picked);
  assert.deepEqual([...closed].sort(), rivals.map(({ uri }) => uri));
  assert.deepEqual(index.needing("observation").map(({ unit }) => unit), [picked]);
});
