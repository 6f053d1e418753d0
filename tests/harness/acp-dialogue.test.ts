// What neither preset does, with the caller in place of the agent.
import assert from "node:assert/strict";
import { createInterface } from "node:readline";
import * as fc from "fast-check";
import { begin, open, TOKEN } from "./site.ts";

const ENV = { ANTHROPIC_API_KEY: "made-up-key" };
const ACP = { command: ["agent", "${MODEL}"], provider: "anthropic", env: { K: "${MODEL_KEY}" } };

async function agent(settings = {}) {
  const turn = await begin(await open("acp", ENV, { profile: { acp: ACP }, ...settings }));
  const lines = createInterface(turn.run.input)[Symbol.asyncIterator]();
  const next = async () => JSON.parse((await lines.next()).value);
  const print = (message) => turn.run.read(JSON.stringify({ jsonrpc: "2.0", ...message }));
  const answer = async (reply) => {
    const request = await next();
    print({ id: request.id, ...reply });
    return request;
  };
  const update = (update) =>
    print({ method: "session/update", params: { sessionId: "s", update } });
  async function start() {
    await answer({ result: { protocolVersion: 1, agentCapabilities: { loadSession: true } } });
    await answer({ result: { sessionId: "s" } });
    const heard = turn.run.say("Begin.");
    return { heard, prompt: await next() };
  }
  return { ...turn, next, print, answer, update, start };
}

Deno.test("an ACP agent is brokered even where credentials are forwarded", async () => {
  await using turn = await agent({ credentials: "forward", model: "m" });
  assert.deepEqual(turn.run.argv, ["agent", "m"]);
  assert.deepEqual(turn.run.env, {
    ANTHROPIC_API_KEY: TOKEN,
    ANTHROPIC_BASE_URL: `${turn.url}/model`,
    K: TOKEN,
  });
  await assert.rejects(open("acp", ENV), /needs profiles\.bot\.acp/);
  await assert.rejects(open("claude", ENV, { profile: { acp: ACP } }), /is for the acp harness/);
  const unnamed = { profile: { acp: { command: ["agent"], env: {} } } };
  await assert.rejects(open("acp", ENV, unnamed), /names no acp\.provider/);
});

Deno.test("an agent that never asks permission gets its messages when it submits", async () => {
  await using turn = await agent();
  const { heard } = await turn.start();
  const call = { sessionUpdate: "tool_call", toolCallId: "1", kind: "execute", title: "make" };
  turn.update({ ...call, status: "in_progress" });
  assert.equal(await heard, true);
  const message = turn.run.say("Stop.");
  turn.update({ ...call, status: "completed" });
  assert.equal(await message, false);
});

Deno.test("a message never cancels a command that is running", async () => {
  await using turn = await agent();
  const { prompt } = await turn.start();
  const ask = (id) => {
    const options = [{ optionId: "yes", name: "Yes", kind: "allow_once" }];
    const params = { sessionId: "s", toolCall: { toolCallId: id }, options };
    turn.print({ id, method: "session/request_permission", params });
    return turn.next();
  };
  await ask("first");
  void turn.run.say("Stop.");
  assert.equal((await ask("beside")).result.outcome.optionId, "yes");
  for (const toolCallId of ["first", "beside"]) {
    turn.update({ sessionUpdate: "tool_call_update", toolCallId, status: "completed" });
  }
  assert.equal((await ask("alone")).method, "session/cancel");
  assert.equal((await turn.next()).result.outcome.outcome, "cancelled");
  // Some agents report a cancelled prompt as an error.
  turn.print({ id: prompt.id, error: { code: -32603, message: "Aborted" } });
  assert.match((await turn.next()).params.prompt[0].text, /^Stop\.\n\nThis came before/);
});

Deno.test("an agent that cannot open a session ends the turn with its reason", async () => {
  await using turn = await agent();
  const heard = turn.run.say("Begin.");
  await turn.answer({ result: { protocolVersion: 1 } });
  await turn.answer({ error: { code: -32602, message: "Invalid", data: { details: "no cwd" } } });
  assert.equal(await heard, false);
  assert.equal(turn.run.failure()?.message, "the agent could not open a session: Invalid: no cwd");
});

Deno.test("no update breaks the reader or yields what a record could not hold", async () => {
  await using turn = await agent();
  await turn.start();
  const words = (list: string) => fc.constantFrom(...list.split(" "));
  const value = fc.oneof(fc.jsonValue({ maxDepth: 2 }), words("completed in_progress execute 1"));
  const update = fc.record({
    sessionUpdate: words("agent_message_chunk tool_call tool_call_update usage_update"),
    cost: fc.record({ currency: fc.constant("USD"), amount: value }),
    ...Object.fromEntries(
      ["toolCallId", "kind", "title", "status", "rawInput", "content", "used"].map((
        k,
      ) => [k, value]),
    ),
  });
  fc.assert(
    fc.property(update, (update) => {
      for (const event of turn.update(update)) {
        assert.ok(Object.values(event).every((part) => /string|boolean/.test(typeof part)));
      }
      assert.ok(Object.values(turn.run.usage()).every((n) => Number.isSafeInteger(n) && n >= 0));
    }),
    { seed: 7, numRuns: 300 },
  );
});
