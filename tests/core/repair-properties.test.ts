import assert from "node:assert/strict";
import * as fc from "fast-check";
import { slotRef } from "../../core/records/slot.ts";
import { pin } from "../../core/records/uri.ts";
import { foldTarget } from "../../core/fold/target.ts";
import { SpaceRules } from "../../core/fold/folding.ts";
import { headOf } from "../../core/fold/units.ts";
import { shortId } from "../../core/records/id.ts";
import { startRounds } from "./rounds.ts";
import { did } from "./team.ts";

const AUTHORS = ["ann", "ann", "ben", "founder"];
const dice = fc.array(fc.array(fc.nat(999), { minLength: 4, maxLength: 4 }), {
  minLength: 60,
  maxLength: 60,
});

/** Whatever people and faulty agents might write about attempts, fix-ups and schedules. */
function recordsOf(goal: string, rolls) {
  const [records, requests, signed, artifacts] = [[], [], [], []];
  for (const [at, [move, a, b, time]] of rolls.entries()) {
    const add = (name, kind, fields) => {
      const uri = `at://${did(name)}/com.disnetdev.radial.${kind}/k${at}`;
      const value = { goal, createdAt: new Date(time * 1000).toISOString(), ...fields };
      records.push({ uri, cid: `c${at}`, id: shortId(uri), did: did(name), kind, value });
      return pin(records.at(-1));
    };
    const [request, under, artifact] = [requests, signed, artifacts].map((it) => it[a % it.length]);
    const person = AUTHORS[b % AUTHORS.length];
    const terms = { type: "implementation", allowance: { fixUps: 2 } };
    const commit = "a".repeat(40);
    const moves = [
      () => {
        const made = add(person, "artifactRequest", { ...terms, contest: signed[0]?.uri });
        for (const list of [requests, signed]) list.push(made);
      },
      () => signed.push(add(person, "schedule", { ...terms, cron: "", timezone: "", runs: 2 })),
      ...["fixUp", "occurrence"].map((purpose) => () => {
        const ask = { under, purpose, slot: 1 + b % 3, basedOn: artifacts.slice(-1) };
        if (under) add("bot", "ask", ask), requests.push(slotRef(ask)), signed.push(slotRef(ask));
      }),
      ...[undefined, undefined, "No need."].map((unchanged) => () => {
        const prev = b % 3 ? undefined : artifacts.at(-1);
        const fields = { request, type: terms.type, body: "", saw: [], commit, prev, unchanged };
        if (request) artifacts.push(add("bot", "artifact", fields));
      }),
      () =>
        artifact && add("bot", "checkRun", { artifact, commit, results: [{ exitCode: b % 3 }] }),
      () => artifact && add("bot", "pullState", { artifact, state: b % 4 ? "open" : "merged" }),
      () => under && add(person, b % 3 ? "pickAttempt" : "retractRequest", { request: under.uri }),
    ];
    moves[move % moves.length]();
  }
  return records;
}

Deno.test("whatever is written, a contest has one winner, and nothing is due past its bound", async () => {
  using team = await startRounds();
  const rules = new SpaceRules(team.index.space());
  const held = team.index.records([team.goal]);
  const reached = new Set();
  fc.assert(
    fc.property(dice, (rolls) => {
      const records = [...held, ...recordsOf(team.goal, rolls)];
      const { view, inbox } = foldTarget(rules, team.goal, records);
      assert.deepEqual(foldTarget(rules, team.goal, records.toReversed()).view, view);
      const lost = view.requests.filter(({ attempt }) => attempt?.outcome === "lost");
      assert.deepEqual(lost.filter(({ state }) => !["done", "retracted"].includes(state)), []);
      assert.ok(new Set(view.requests.flatMap(({ attempt }) => attempt?.picked ?? [])).size <= 1);
      assert.deepEqual(view.requests.filter(({ asked }) => asked?.slot > 2), []);
      for (const head of view.units.map(headOf)) {
        const listed = inbox.filter(({ subject }) => subject.uri === head.uri);
        if (head.attempt?.outcome === "lost") assert.ok(!head.due && listed.length === 0);
        if (head.due) assert.ok(head.due.slot <= 2 && listed.every(({ from }) => from));
        reached.add(head.attempt?.outcome).add(head.due?.purpose).add(head.idle && "idle");
      }
      for (const { state } of view.schedules) reached.add(state);
    }),
    { seed: 1, numRuns: 40 },
  );
  const wanted = ["lost", "picked", "fixUp", "idle", "active", "busy", "spent", "removed"];
  assert.deepEqual(wanted.filter((state) => !reached.has(state)), []);
});
