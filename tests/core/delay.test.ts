import assert from "node:assert/strict";
import { draftAgent } from "../../core/actions/agent.ts";
import { createRequest, retractRequest } from "../../core/actions/request.ts";
import { write } from "../../core/actions/write.ts";
import { delayOf } from "../../core/operations/delay.ts";
import { did, startTeam } from "./team.ts";

const MINUTE = 60_000;

async function start() {
  const team = await startTeam();
  const offer = (name) =>
    write(team.as(name), draftAgent(name, { harness: "pi", artifactTypes: ["plan"] }));
  await offer("bot");
  return Object.assign(team, {
    offer,
    ask: (input = {}) =>
      createRequest(team.as("ann"), { target: team.goal, type: "plan", ...input }),
    report: (name, status) =>
      team.put(name, "agentStatus", { profile: name, waits: [], ...status }, "self"),
    why: ({ uri }, minutes = 0) =>
      delayOf(
        { index: team.index, nameOf: (it) => it },
        team.index.request(uri),
        Date.now() + minutes * MINUTE,
      ),
  });
}

Deno.test("a daemon's word is passed on while it is fresh, and its silence is named", async () => {
  using team = await start();
  const request = await team.ask();
  assert.deepEqual([team.why(request).cause, team.why(request, 1).cause], ["sent", "silent"]);
  const until = new Date(Date.now() + 5 * MINUTE).toISOString();
  const wait = { request: request.uri, cause: "retrying", failures: 2, until, detail: "no disk" };
  team.report("bot", { waits: [wait] });
  assert.match(
    team.why(request, 1).text,
    /^2 attempts by \S+ failed \(no disk\); it tries again in 4 minutes$/,
  );
  assert.equal(team.why(request, 13).cause, "silent");
  team.report("bot", { stopped: true });
  assert.equal(team.why(request, 1000).cause, "stopped");
  assert.deepEqual(team.index.problems(), []);
});

Deno.test("an agent that will take it outweighs one that cannot, unless that one is the assignee", async () => {
  using team = await start();
  await team.offer("cog");
  const [open, assigned] = [await team.ask(), await team.ask({ assignee: did("bot") })];
  team.report("bot", { stopped: true });
  team.report("cog", { waits: [{ request: open.uri, cause: "busy" }] });
  assert.deepEqual([team.why(open, 1).cause, team.why(assigned, 1).cause], ["busy", "stopped"]);
});

Deno.test("what nobody takes, and all that follows a retracted request, says so", async () => {
  using team = await start();
  const first = await team.ask();
  const second = await team.ask({ after: first.uri });
  const third = await team.ask({ after: second.uri });
  assert.equal(team.why(third).cause, "after");
  await retractRequest(team.as("ann"), { request: first });
  assert.deepEqual([first, second, third].map((it) => team.why(it)?.cause), [
    undefined,
    "stranded",
    "stranded",
  ]);
  assert.equal(team.why(await team.ask({ type: "implementation" })).cause, "uncovered");
});
