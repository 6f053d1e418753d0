import assert from "node:assert/strict";
import { problemWith } from "../../core/records/validate.ts";
import { indexDigest } from "../../core/replica/digest.ts";
import { did, scratchReplica } from "../core/team.ts";
import { SimulatedOperator } from "./simulated-operator.ts";
import { type Reader, World } from "./simulated-space.ts";

const SEED = Number(Deno.env.get("RADIAL_SIMULATION_SEED") ?? 1);
const OPERATORS = 5;
const REQUESTS = 1000;
const PER_GOAL = 4;
const HOUR_MS = 3_600_000;

/** Requests come in bursts, a little more slowly than ten slots can take them. */
function simulate(faulty: boolean) {
  const world = new World(SEED, faulty ? 12_000 : 1000);
  const operators = Array.from(
    { length: OPERATORS },
    (_, n) =>
      new SimulatedOperator(world, did(`agent${n}`), () => project, {
        skewMs: faulty ? world.between(-15_000, 15_000) : 0,
        failures: faulty ? 0.1 : 0,
      }),
  );
  const project: string = world.found(operators.map(({ did }) => did));
  const anyone = () => operators[world.between(0, OPERATORS - 1)];
  const goals: string[] = [];
  for (let n = 0, at = 0; n < REQUESTS / PER_GOAL; n++, at += world.between(0, 18_000)) {
    world.after(at, () => {
      const goal = world.publish(world.founder, "goal", { project, title: "Goal", body: "" }).uri;
      goals.push(goal);
      for (let i = 0; i < PER_GOAL; i++) {
        world.publish(world.founder, "artifactRequest", {
          ...{ goal, type: "plan", body: faulty && world.chance(0.01) ? "impossible" : "" },
          ...world.chance(0.1) && { assignee: anyone().did },
        });
      }
      if (faulty && world.chance(0.1)) anyone().crash(world.between(1000, 200_000));
    });
  }
  world.run(6 * HOUR_MS);
  const requests = goals.flatMap((goal) => world.truth.requestsOf(goal));
  assert.equal(requests.length, REQUESTS);
  return { operators, requests };
}

/** Of a real replica that gets the records in the order that this reader did. */
function digestOf({ arrivals }: Reader) {
  using replica = scratchReplica();
  for (let at = 0; at < arrivals.length; at += 2000) {
    replica.apply({ puts: arrivals.slice(at, at + 2000) }, problemWith);
    replica.settle();
  }
  assert.equal(replica.index.requests().length, REQUESTS);
  return indexDigest(replica.index);
}

Deno.test("without faults all is done, the work spreads, and under 2% starts twice", () => {
  const { operators, requests } = simulate(false);
  assert.deepEqual(requests.filter(({ state }) => state !== "done"), []);
  const twice = operators.flatMap(({ started }) => started).length - REQUESTS;
  assert.ok(twice < REQUESTS * 0.02, `${twice} turns started twice`);
  for (const { started } of operators) assert.ok(started.length > REQUESTS / OPERATORS / 2);
});

Deno.test("with delays, crashes, failures and skew all ends done or parked, and all agree", () => {
  const { operators, requests } = simulate(true);
  assert.deepEqual(new Set(requests.map(({ state }) => state)), new Set(["done", "parked"]));
  const starts = Map.groupBy(operators.flatMap(({ started }) => started), (uri) => uri);
  for (const { uri, state } of requests.filter(({ body }) => body === "impossible")) {
    assert.equal(state, "parked");
    assert.ok(starts.get(uri)!.length <= OPERATORS * 3, `${starts.get(uri)!.length} attempts`);
  }
  assert.equal(new Set(operators.map(({ reader }) => digestOf(reader))).size, 1);
});
