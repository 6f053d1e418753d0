import assert from "node:assert/strict";
import { withdrawAllowances } from "../../core/actions/allowance.ts";
import { removeMember } from "../../core/actions/member.ts";
import { createRequest } from "../../core/actions/request.ts";
import { reviewWithTasks } from "../../core/actions/tasks.ts";
import { countedClaims, TURNS_PER_REQUEST } from "../../core/claims/turns.ts";
import { isUnsettled } from "../../core/fold/rules.ts";
import { stackObstacle } from "../../core/fold/standing.ts";
import { headOf } from "../../core/fold/units.ts";
import { shortId } from "../../core/records/id.ts";
import { pin } from "../../core/records/uri.ts";
import { indexDigest } from "../../core/replica/digest.ts";
import { did } from "../core/team.ts";
import { SimulatedOperator } from "./simulated-operator.ts";
import { runFirstRelease } from "./simulated-release.ts";
import { FOUNDER, Repos } from "./simulated-space.ts";
import { World } from "./simulated-world.ts";

const SEED = Number(Deno.env.get("RADIAL_SIMULATION_SEED") ?? 1);
const GOALS = Number(Deno.env.get("RADIAL_SIMULATION_GRAPHS") ?? 3);
const FAULTS = { lagMs: 12_000, failures: 0.1 };
const FIX_UPS = 2;
/** By then every daemon that is up has read a record, and one that is not reads it on starting. */
const KNOWN_AFTER_MS = 120_000;
const TASKS = [
  { key: "top", title: "Top" },
  { key: "left", title: "Left", after: ["top"] },
  { key: "right", title: "Right", after: ["top"] },
  { key: "bottom", title: "Bottom", after: ["left", "right"], body: "never passes" },
  { key: "doomed", title: "Doomed", body: "impossible" },
];

/** CI fails on a quarter of first versions and on all of one task's. A fifth of updates conflict. */
function simulatedForge(world: World, index) {
  const passes = new Map();
  const commit = (passed: boolean): string => {
    const id = String(passes.size).padStart(40, "0");
    passes.set(id, passed);
    return id;
  };
  const baseCommit = commit(true);
  return {
    deliver: ({ unit, revises }) => ({
      ...{ branch: `radial/impl-${shortId(unit)}`, baseCommit, pr: "https://a.test/b/pull/1" },
      commit: commit(index.request(unit).body === "" && (!!revises || world.chance(0.75))),
      saw: [],
    }),
    repository: {
      observe: ({ commit }) => ({ state: "open", ci: passes.get(commit) ? "passed" : "failed" }),
      mayPublishCode: () => false,
      code: { conflicts: () => Promise.resolve(false), change: () => ({ files: [], parts: [] }) },
      restack: (head) =>
        world.chance(0.2)
          ? { commit: head.commit, baseCommit, conflicts: true }
          : { commit: commit(passes.get(head.commit)), baseCommit },
    },
  };
}

Deno.test("under races, crashes and removals no allowance is exceeded, and nothing starts early", async () => {
  using stack = new DisposableStack();
  const world = new World(SEED);
  const repos = new Repos(world, FAULTS);
  const { index } = stack.use(repos.truth);
  const [old, faulty, ...dids] = ["old", "faulty", "one", "two", "three"].map(did);
  const project = repos.found([old, faulty, ...dids]);
  const startedByOld = runFirstRelease(world, repos, old);
  const forge = simulatedForge(world, index);
  const operators = dids.map((did) => {
    const faults = { ...FAULTS, skewMs: world.between(-15_000, 15_000) };
    return stack.use(new SimulatedOperator(world, repos, did, faults, forge));
  });
  const write = ({ did }, writes) =>
    writes.map(({ kind, value, rkey }) => repos.publish(did, kind, value, rkey));
  const person = { bus: { replica: repos.truth, write }, actor: { profile: "me", did: FOUNDER } };

  const plans = [];
  const signed = new Map();
  const withdrawn = new Map();
  let removed = false;
  /** What the person, the faulty agent and the machines do, every few seconds. */
  async function attend(goal: string) {
    const { requests, units, allowances } = index.target(goal);
    const [plan, ...heads] = units.map(headOf);
    if (plan && !signed.has(goal)) {
      const graph = { tasks: TASKS, startWhen: "checked", fixUp: FIX_UPS };
      const approval = { subject: plan, verdict: "approve", ...graph };
      signed.set(goal, (await reviewWithTasks(person, plan, approval)).started.turns);
    }
    const ready = heads.find((head) =>
      head.pull?.state === "open" && head.pull.ci === "passed" && !stackObstacle(head) &&
      !requests.some((request) => request.unit === head.unit && isUnsettled(request))
    );
    if (ready) repos.publish(FOUNDER, "pullState", { goal, artifact: pin(ready), state: "merged" });
    // It asks again for slots that are under way, dated before the first ask, and for one too many.
    for (const { under, purpose, used, turns } of allowances.filter(({ used }) => used > 0)) {
      if (!world.chance(0.1)) continue;
      const createdAt = new Date(world.now - 600_000).toISOString();
      const slot = world.chance(0.5) ? used : turns + 1;
      repos.publish(faulty, "ask", { goal, under, purpose, slot, createdAt });
    }
    if (world.chance(0.01)) operators[world.between(0, 2)].crash(world.between(1000, 100_000));
    if (goal === plans[0].goal && heads.length > 0 && !withdrawn.has(goal)) {
      withdrawn.set(goal, world.now);
      await withdrawAllowances(person, allowances);
    }
    if (goal === plans[1].goal && heads.length > 1 && !removed) {
      removed = true;
      const idle = dids.find((did) => heads.every(({ author }) => author !== did)) ?? dids[0];
      await removeMember(person, { did: idle });
      // The last graph comes after that, so that it runs to its end.
      world.after(1000, pursue);
    }
  }
  async function pursue() {
    const goal = repos.publish(FOUNDER, "goal", { project, title: "Goal", body: "" }).uri;
    const { uri } = await createRequest(person, { target: goal, type: "plan", assignee: old });
    plans.push({ goal, uri });
    world.after(25_000, () => world.after(5000, () => attend(goal), undefined, true));
  }
  for (let n = 1; n < GOALS; n++) world.after(n * 10_000, pursue);
  const busy = () =>
    index.requests({ states: ["open"] }).length + index.needing("ask").length +
          index.needing("restack").length > 0 ||
    index.needing("observation").some(({ pull }) => (pull?.ci ?? "pending") === "pending");
  let quiet = 0;
  await world.run(() => (quiet = busy() ? 0 : quiet + 1) > 1, 6 * 3_600_000);
  assert.ok(removed && !busy());

  assert.deepEqual(startedByOld, plans.map(({ uri }) => uri));
  const turns = operators.flatMap(({ turns }) => turns);
  const distinct = (list) => new Set(list.map(({ request }) => request.uri)).size;
  const spent = [];
  for (const { goal } of plans) {
    const here = turns.filter(({ request }) => request.goal === goal);
    assert.ok(here.length <= signed.get(goal));
    for (const tries of Map.groupBy(here, ({ request }) => request.uri).values()) {
      assert.ok(tries.length <= TURNS_PER_REQUEST, `${tries.length} turns on one request`);
    }
    for (const { under, purpose, turns: allowed } of index.target(goal).allowances) {
      const taken = distinct(
        here.filter(({ request: { asked } }) =>
          asked?.under === under.uri && asked.purpose === purpose
        ),
      );
      assert.ok(taken <= allowed, `${taken} of ${allowed} ${purpose} turns`);
      if (taken === allowed) spent.push(purpose);
    }
    const deadline = (withdrawn.get(goal) ?? Infinity) + KNOWN_AFTER_MS;
    // One that a crash cut short has no end.
    assert.deepEqual(here.filter(({ to }) => to > deadline && to < Infinity), []);
    assert.deepEqual(here.filter(({ from }) => from > deadline), []);
  }
  const doomed = index.requests({ target: plans.at(-1).goal }).find((it) =>
    it.body === "impossible"
  );
  assert.deepEqual([doomed.state, countedClaims(doomed).length], ["parked", TURNS_PER_REQUEST]);
  assert.ok(spent.includes("fixUp"), "no allowance was used up, so the bound was not tried");
  assert.ok(index.problems().some(({ reason }) => /allowance ends/.test(reason)));

  const delivered = Map.groupBy(turns, ({ request }) => request.uri);
  for (const { request, from } of turns) {
    for (const before of request.waitsOn ?? []) {
      assert.ok(delivered.get(before.request).some(({ to }) => to <= from), "it started early");
    }
  }
  for (const operator of operators) {
    operator.catchUp();
    assert.equal(indexDigest(operator.replica.index), indexDigest(index));
  }
});
