import assert from "node:assert/strict";
import { postArtifact } from "../../core/actions/artifact.ts";
import { postMessage } from "../../core/actions/message.ts";
import { createRequest, reviseArtifact } from "../../core/actions/request.ts";
import { draftReceipt, steerRequest } from "../../core/actions/steer.ts";
import { write } from "../../core/actions/write.ts";
import { did, startTeam } from "./team.ts";

async function start(assignee = did("bot")) {
  const team = await startTeam();
  const request = await createRequest(team.as("ann"), {
    target: team.goal,
    type: "plan",
    assignee,
  });
  return Object.assign(team, {
    request,
    steer: (name, body = "Keep the API.") => steerRequest(team.as(name), { request, body }),
    flags: ({ uri }) => team.index.message(uri).flags,
    finish: () => postArtifact(team.as("bot"), { request, title: "Plan", body: "Steps" }),
  });
}

Deno.test("a steering message is pending until the request's own agent has it", async () => {
  using team = await start();
  const { request, index } = team;
  const message = await team.steer("ben");
  const receipt = { request, received: [message] };
  for (const name of ["ann", "cog"]) team.put(name, "receipt", { goal: team.goal, ...receipt });
  assert.deepEqual([team.flags(message), team.state(request)], [["steer", "pending"], "open"]);
  assert.equal(index.problems().length, 2);

  const bot = team.as("bot");
  const written = await Promise.all(
    [1, 2].map(() => write(bot, draftReceipt(index, bot.actor, receipt))),
  );
  assert.equal(written[0].uri, written[1].uri);
  await team.finish();
  assert.deepEqual([team.flags(message), team.inbox("ben")], [["steer", "delivered"], []]);
  assert.deepEqual(index.request(request.uri).deliveries.map(({ state }) => state), ["delivered"]);
});

Deno.test("the sender of one that no turn read is told, until it is asked for again", async () => {
  using team = await start();
  const message = await team.steer("ben");
  const artifact = await team.finish();
  assert.deepEqual([team.flags(message), team.inbox("ben")], [["steer", "missed"], ["missed"]]);
  await assert.rejects(team.steer("ben"), /is done; .*radial request revise \w+/);
  await reviseArtifact(team.as("ben"), { artifact });
  assert.deepEqual(team.inbox("ben"), []);
});

Deno.test("steering answers the question that parks a request", async () => {
  using team = await start();
  await postMessage(team.as("bot"), { re: team.request, body: "Which?" });
  assert.equal(team.state(team.request), "parked");
  await team.steer("ann");
  assert.equal(team.state(team.request), "open");
});

Deno.test("only a person steers, and only an agent is steered", async () => {
  using team = await start();
  await assert.rejects(team.steer("cog"), /only a person/);
  await assert.rejects(team.steer("ann", " \r\n"), /message/);
  const forged = team.put("cog", "message", { goal: team.goal, body: "Go", steers: team.request });
  assert.deepEqual(team.flags(forged), []);
  using people = await start(did("ben"));
  await assert.rejects(people.steer("ann"), /assigned to a person/);
});

Deno.test("a request names its subfolder, and work that follows it keeps that", async () => {
  using team = await startTeam();
  const from = (folder) => ({ ...team.as("ann"), localFolder: () => Promise.resolve(folder) });
  const request = await createRequest(from("api"), { target: team.goal, type: "plan" });
  const artifact = await postArtifact(team.as("bot"), { request, title: "Plan", body: "Steps" });
  const next = await reviseArtifact(from("web"), { artifact });
  assert.deepEqual([request, next].map(({ uri }) => team.index.request(uri).folder), [
    "api",
    "api",
  ]);
});
