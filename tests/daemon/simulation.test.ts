import assert from "node:assert/strict";
import { pin } from "../../core/records/uri.ts";
import { indexDigest } from "../../core/replica/digest.ts";
import { did } from "../core/team.ts";
import { SimulatedOperator } from "./simulated-operator.ts";
import { type Faults, FOUNDER, Repos } from "./simulated-space.ts";
import { World } from "./simulated-world.ts";

const SEED = Number(Deno.env.get("RADIAL_SIMULATION_SEED") ?? 1);
const GOALS = Number(Deno.env.get("RADIAL_SIMULATION_GOALS") ?? 30);
const REQUESTS = GOALS * 6;
const OPERATORS = 5;
const HOUR_MS = 3_600_000;

/**
 * Each goal has a plan that is revised twice at once and then approved, an implementation that
 * waits for that, a plan that needs a question answered, and one that stands alone.
 */
function pursueGoal(world: World, repos: Repos, project: string, agent, alone: string) {
  const write = (kind, fields) => repos.publish(FOUNDER, kind, { goal, ...fields });
  const ask = (fields) =>
    write("artifactRequest", {
      ...{ type: "plan", ...world.chance(0.1) && { assignee: agent() } },
      ...fields,
    });
  const stateOf = ({ uri }) => repos.truth.index.request(uri);
  /** A person looks in every few seconds. */
  const when = (condition, act) => {
    const looking = world.after(
      5000,
      () => {
        looking.cancelled = condition();
        if (looking.cancelled) act();
      },
      undefined,
      true,
    );
  };
  const goal = repos.publish(FOUNDER, "goal", { project, title: "Goal", body: "" }).uri;
  const plan = ask({});
  ask({ type: "implementation", after: plan.uri });
  const unclear = ask({ body: "unclear" });
  ask({ body: alone });

  when(() => !!stateOf(plan).result, () => {
    const subject = stateOf(plan).result;
    write("review", { subject, verdict: "request_changes" });
    const revisions = [ask({ basedOn: [subject] }), ask({ basedOn: [subject], assignee: agent() })];
    when(() => revisions.every((revision) => stateOf(revision).result), () => {
      const head = repos.truth.index.unit(subject.uri).versions.find(({ head }) => head);
      write("review", { subject: pin(head), verdict: "approve" });
    });
  });
  // Every question is answered, a daemon's own after three failures too, unless nothing can help.
  when(() => {
    const { requests } = repos.truth.index.target(goal);
    const possible = requests.filter(({ body }) => body !== "impossible");
    for (const { question } of possible.filter(({ state }) => state === "parked")) {
      write("message", { parent: question, root: question, body: "This way." });
    }
    return requests.length === 6 && possible.every(({ state }) => state === "done");
  }, () => assert.ok(stateOf(unclear).round > 0));
}

/** Goals come a little more slowly than ten slots can take them. */
async function simulate(stack: DisposableStack, faults: Faults) {
  const faulty = faults.failures > 0;
  const world = new World(SEED);
  const repos = new Repos(world, faults);
  const { index } = stack.use(repos.truth);
  const dids = Array.from({ length: OPERATORS }, (_, n) => did(`agent${n}`));
  const project = repos.found(dids);
  const operators = dids.map((did) => {
    const skewMs = faulty ? world.between(-15_000, 15_000) : 0;
    return stack.use(new SimulatedOperator(world, repos, did, { ...faults, skewMs }));
  });
  const anyone = () => operators[world.between(0, OPERATORS - 1)];
  for (let n = 0, at = 5000; n < GOALS; n++, at += world.between(0, 30_000)) {
    world.after(at, () => {
      pursueGoal(
        world,
        repos,
        project,
        () => anyone().did,
        faulty && n % 10 === 0 ? "impossible" : "",
      );
      if (faulty && world.chance(0.2)) anyone().crash(world.between(1000, 200_000));
    });
  }
  const settled = ({ state, body }) => state === (body === "impossible" ? "parked" : "done");
  const shown = (did) =>
    index.goals().flatMap(({ spend }) => spend.agents.filter((agent) => agent.did === did))
      .reduce((sum, { costMicroUsd }) => sum + costMicroUsd, 0);
  let owed;
  await world.run(() => {
    owed = operators.map((operator) => operator.spent() - shown(operator.did));
    return index.requests().filter(settled).length === REQUESTS && owed.every((it) => it <= 0);
  }, 6 * HOUR_MS);
  // The script charges a turn only as it ends, so after a crash a result's stamp may be all there is.
  for (const left of owed) assert.ok(left <= 0 && left > (faulty ? -10 : -1), `${left} not shown`);

  const requests = index.requests();
  assert.equal(requests.length, REQUESTS);
  assert.deepEqual(requests.filter((request) => !settled(request)), []);
  const turns = operators.flatMap(({ turns }) => turns);
  assert.deepEqual(turns.filter(({ request, by }) => (request.assignee ?? by) !== by), []);
  for (const { request, from } of turns.filter(({ request }) => request.after)) {
    const approval = index.artifact(request.inputs[0].uri).reviews.at(-1);
    assert.equal(approval.verdict, "approve");
    assert.ok(Date.parse(approval.createdAt) <= from, `${request.uri} started early`);
  }
  return { index, operators, requests, turns };
}

Deno.test("without faults work spreads, under 2% starts twice, and revisions take turns", async () => {
  using stack = new DisposableStack();
  const { index, operators, requests, turns } = await simulate(stack, { lagMs: 1000, failures: 0 });
  assert.deepEqual(operators.flatMap(({ warnings }) => warnings), []);
  // A question ends its turn, so each goal needs one more turn than it has requests.
  const twice = turns.length - REQUESTS - GOALS;
  assert.ok(twice >= 0 && twice < REQUESTS * 0.02, `${twice} turns started twice`);
  for (const { turns } of operators) assert.ok(turns.length > REQUESTS / OPERATORS / 2);
  for (const { result } of requests.filter(({ revises }) => revises)) {
    const { versions } = index.unit(result.uri);
    assert.deepEqual(versions.map(({ prev }) => prev), [
      undefined,
      ...versions.slice(0, 2).map(pin),
    ]);
  }
});

Deno.test("with delays, crashes, failures and skew all ends done or parked, and all agree", async () => {
  using stack = new DisposableStack();
  const { index, operators, turns } = await simulate(stack, { lagMs: 12_000, failures: 0.1 });
  const hopeless = turns.filter(({ request }) => request.body === "impossible");
  for (const starts of Map.groupBy(hopeless, ({ request }) => request.uri).values()) {
    assert.ok(starts.length <= OPERATORS * 3, `${starts.length} attempts`);
  }
  for (const operator of operators) {
    operator.catchUp();
    assert.equal(indexDigest(operator.replica.index), indexDigest(index));
  }
});
