import assert from "node:assert/strict";
import * as fc from "fast-check";
import { ask, withdrawAllowances } from "../../core/actions/allowance.ts";
import { postArtifact, unchangedResult } from "../../core/actions/artifact.ts";
import { closeGoal } from "../../core/actions/goal.ts";
import { createSchedule } from "../../core/actions/schedule.ts";
import { checkTiming, latestTime, nextTime } from "../../core/cron.ts";
import { nextAsk } from "../../core/fold/allowance.ts";
import { buildBundle } from "../../daemon/turn/bundle.ts";
import { startRounds } from "./rounds.ts";
import { did } from "./team.ts";

const NIGHTLY = { cron: "0 3 * * *", timezone: "UTC", type: "implementation", body: "Tidy up." };

function timesOf(cron: string, timezone: string, from: string, count: number) {
  let at = Date.parse(from);
  return Array.from({ length: count }, () => {
    at = nextTime({ cron, timezone }, at);
    return new Date(at).toISOString().slice(5, 16);
  }).join(" ");
}

Deno.test("a daily time comes once a day through both changes of the clocks", () => {
  const york = "America/New_York";
  assert.equal(
    timesOf("30 2 * * *", york, "2027-03-13T00:00Z", 3),
    "03-13T07:30 03-14T07:00 03-15T06:30",
  );
  assert.equal(timesOf("30 1 * * *", york, "2027-11-07T00:00Z", 2), "11-07T05:30 11-08T06:30");
  assert.equal(timesOf("30 1 * * *", york, "2027-11-07T06:10Z", 1), "11-08T06:30");
  assert.equal(timesOf("30 * * * *", york, "2027-11-07T05:00Z", 2), "11-07T05:30 11-07T06:30");
});

Deno.test("the time that is made up is the last that has come", () => {
  const timings = fc.record({
    cron: fc.constantFrom("30 2 * * *", "30 1 * * *", "*/20 * * * *", "@weekly"),
    timezone: fc.constantFrom("America/New_York", "Australia/Lord_Howe", "Asia/Kolkata"),
  });
  const nights = fc.constantFrom(...["03-14T05", "11-07T04", "04-03T13", "10-02T14"]);
  fc.assert(
    fc.property(timings, nights, fc.nat(4 * 3_600_000), (timing, night, ms) => {
      const now = Date.parse(`2027-${night}:00Z`) + ms;
      const time = latestTime(timing, nextTime(timing, now - 30 * 86_400_000), now);
      assert.ok(time <= now && nextTime(timing, time) > now);
    }),
    { seed: 1, numRuns: 25 },
  );
});

Deno.test("a timing is taken as people type it, or refused with the cause", () => {
  assert.deepEqual(checkTiming({ cron: " 0  9 * *\tMon-Fri\r\n", timezone: " europe/paris " }), {
    cron: "0 9 * * Mon-Fri",
    timezone: "Europe/Paris",
  });
  for (
    const cron of ["", "daily", "* * * * * *", "0 25 * * *", "0 0 30 2 *", "2030-01-01T09:00:00"]
  ) {
    assert.throws(() => checkTiming({ cron }), /is not a cron expression: \S.*; give/, cron);
  }
  assert.throws(() => checkTiming({ cron: "@daily", timezone: "Mars/Base" }), /not a time zone/);
  assert.equal(nextTime({ cron: "@daily", timezone: "Mars/Base" }, 0), undefined);
});

async function scheduled(more = {}) {
  const team = await startRounds();
  const input = { ...NIGHTLY, target: team.project, ...more };
  const signed = await createSchedule(team.as("ann"), input);
  const schedule = () => team.index.schedules().find(({ uri }) => uri === signed.uri);
  const run = async () => {
    const wanted = nextAsk(schedule().allowance, { occurrence: new Date().toISOString() });
    return team.index.request((await ask(team.as("bot"), wanted)).uri);
  };
  const idle = async () => {
    const result = unchangedResult(team.index, await run(), { why: "All is tidy." });
    return await postArtifact(team.as("bot"), { ...result, saw: [] });
  };
  return Object.assign(team, { input, signed, schedule, run, idle });
}

Deno.test("a run is its signer's request, and is unfinished until its fix-ups are", async () => {
  using team = await scheduled({ fixUp: 1, runs: 2 });
  assert.deepEqual(await createSchedule(team.as("ann"), team.input), team.signed);
  const run = await team.run();
  assert.deepEqual([run.author, run.body, run.targetTitle], [did("ann"), "Tidy up.", "Tidy up."]);
  assert.equal(team.schedule().state, "busy");
  const first = await team.deliver(run);
  await team.check(first, 1);
  assert.equal(team.schedule().state, "busy");
  const mended = await team.deliver(await team.mend(first));
  await team.check(mended, 0);
  assert.partialDeepStrictEqual(team.schedule(), {
    state: "active",
    since: team.view(mended).createdAt,
  });
  assert.deepEqual(team.inbox("ann"), ["review"]);
  const second = await team.run();
  assert.match(buildBundle(team.index, second), /run 2 of a schedule[^]*not merged yet[^]*"Work"/);
  await team.check(await team.deliver(second), 0);
  assert.equal(team.schedule().state, "spent");
});

Deno.test("a run with nothing to do reaches no inbox, and hides nothing that was there", async () => {
  using code = await scheduled();
  await code.idle();
  assert.deepEqual([code.inbox("ann"), code.schedule().last.outcome], [[], "idle"]);

  using living = await scheduled({ type: "architecture" });
  await living.idle();
  assert.deepEqual(living.inbox("ann"), []);
  await postArtifact(living.as("bot"), { request: await living.run(), title: "A", body: "B" });
  await living.idle();
  assert.deepEqual(living.inbox("ann"), ["review"]);
});

Deno.test("closing its goal pauses a schedule, and removing it stops its run", async () => {
  using team = await scheduled();
  const run = await team.run();
  await closeGoal(team.as("ben"), { goal: run.goal });
  assert.equal(team.schedule().state, "paused");
  const remove = (name) => withdrawAllowances(team.as(name), [team.schedule().allowance]);
  await assert.rejects(remove("ben"), /only its author or an admin/);
  await remove("ann");
  assert.deepEqual([team.schedule().state, team.state(run)], ["removed", "retracted"]);
});

Deno.test("a schedule that could not run is refused whole, and an agent's does not count", async () => {
  using team = await startRounds();
  const refusals = [
    [{ body: " " }, /say what each run should do/],
    [{ type: "review" }, /needs a subject/],
    [{ type: "adr", target: team.goal }, /belongs to a project/],
    [{ runs: 1001 }, /at most 1000/],
    [{ assignee: did("ben") }, /not an agent/],
    [{ choice: { model: "opus" } }, /no agent offers/],
  ];
  for (const [more, why] of refusals) {
    const input = { ...NIGHTLY, target: team.project, ...more };
    await assert.rejects(createSchedule(team.as("ann"), input), why);
  }
  team.put("bot", "schedule", { ...NIGHTLY, goal: team.goal, runs: 5 });
  assert.deepEqual([team.index.schedules(), team.index.countGoals()], [[], 1]);
});
