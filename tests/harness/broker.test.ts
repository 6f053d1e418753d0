import assert from "node:assert/strict";
import { MAX_OPEN_CALLS } from "../../daemon/broker/model/broker.ts";
import { inferenceUrl } from "../../daemon/broker/model/providers.ts";
import { startModel } from "../../rig/model.ts";
import { until } from "../../rig/until.ts";
import { listen } from "../../rig/listen.ts";
import { AMPLE, begin, open, TOKEN } from "./site.ts";

const HELLO = { model: "claude-sonnet-4-6", messages: [{ role: "user", content: "Hello" }] };
const hi = () => ({ text: "Hi" });

Deno.test("the real key goes in the header that held the token, and not into the sandbox", async () => {
  await using model = await startModel(hi);
  const { ANTHROPIC_BASE_URL } = model.env;
  const cases = [
    ["ANTHROPIC_API_KEY", "x-api-key", ""],
    ["CLAUDE_CODE_OAUTH_TOKEN", "authorization", "Bearer "],
  ];
  for (const [variable, header, prefix] of cases) {
    await using turn = await begin(
      await open("claude", { [variable]: model.key, ANTHROPIC_BASE_URL }),
    );
    assert.equal(turn.run.env[variable], TOKEN);
    assert.ok(!JSON.stringify([turn.run.argv, turn.run.env, turn.run.files]).includes(model.key));
    const reply = await turn.call("/v1/messages", HELLO, { headers: { [header]: prefix + TOKEN } });
    assert.equal(reply.status, 200);
    assert.equal(model.calls.at(-1)!.headers[header], prefix + model.key);
    assert.ok(!JSON.stringify(model.calls.at(-1)!.headers).includes(TOKEN));
  }
});

Deno.test("only inference calls with a live token leave the daemon", async () => {
  const seen: string[] = [];
  await using provider = await listen((request, response) => {
    seen.push(request.url!);
    response.end("{}");
  });
  const env = { ANTHROPIC_API_KEY: "made-up-key", ANTHROPIC_BASE_URL: provider.url };
  await using turn = await begin(await open("claude", env));
  for (
    const path of [
      "/v1/files",
      "/v1/messages/batches",
      "/v1/messages%2F..%2Ffiles",
      "/responses/r1",
    ]
  ) {
    assert.equal((await turn.call(path, HELLO)).status, 404, path);
  }
  assert.equal((await turn.call("/v1/messages", HELLO, { method: "DELETE" })).status, 404);
  assert.equal(
    (await turn.call("/v1/messages", HELLO, { headers: { "x-api-key": "x" } })).status,
    401,
  );
  assert.equal((await turn.call("/v1/messages?beta=true", HELLO)).status, 200);
  assert.equal((await turn.call("/v1/messages?key=other", HELLO)).status, 200);
  turn.end();
  assert.equal((await turn.call("/v1/messages", HELLO)).status, 401);
  assert.deepEqual(seen, ["/v1/messages?beta=true", "/v1/messages"]);
});

Deno.test("one base URL serves both of a provider's formats", () => {
  const base = "https://router.test/api/v1/";
  assert.equal(inferenceUrl(base, "/v1/messages"), "https://router.test/api/v1/messages");
  assert.equal(
    inferenceUrl(base, "/chat/completions"),
    "https://router.test/api/v1/chat/completions",
  );
  assert.equal(inferenceUrl(base, "/v1/messages/../../keys"), undefined);
});

Deno.test("usage, cost and the answering model are read from every format", async () => {
  await using model = await startModel(() => ({ text: "Hi", model: "priced-2027-01-01" }));
  const result = { type: "tool_result", content: "ok" };
  const calls: Record<string, object> = {
    "/v1/messages": { messages: [{ role: "user", content: [result] }] },
    "/responses": { input: [{ type: "function_call_output", output: "ok" }] },
    "/chat/completions": { messages: [{ role: "tool", content: "ok" }] },
    "/models/m:streamGenerateContent?alt=sse": {
      contents: [{ role: "user", parts: [{ functionResponse: { response: {} } }] }],
    },
  };
  const prices = { priced: { input: 3, output: 20, cacheRead: 1 } };
  for (const [path, body] of Object.entries(calls)) {
    await using turn = await begin(await open("codex", model.env, { prices, model: "asked" }));
    assert.equal(turn.run.model(), "asked");
    await turn.call(path, body);
    const { input, cached, output } = model.calls.at(-1)!.usage!;
    assert.deepEqual(turn.run.usage(), {
      inputTokens: input,
      outputTokens: output,
      cachedTokens: cached,
      costMicroUsd: input * 3 + output * 20 + cached,
    }, path);
    assert.equal(turn.run.model(), "priced-2027-01-01");
  }
});

Deno.test("a turn that has used up its tokens or its money gets no further call", async () => {
  await using model = await startModel(hi);
  for (const limit of [{ tokens: 10 }, { costMicroUsd: 10 }]) {
    await using turn = await begin(await open("claude", model.env), { ...AMPLE, ...limit });
    model.calls.length = 0;
    assert.equal((await turn.call("/v1/messages", HELLO)).status, 200);
    assert.equal(turn.run.failure(), undefined);
    assert.match((await turn.call("/v1/messages", HELLO)).text, /used up its budget/);
    assert.equal((await turn.run.stopped).kind, "budget");
    assert.equal(model.calls.length, 1);
  }
});

Deno.test("a reply streams as it comes, and hanging up before the counts is still charged", async () => {
  let closed = false;
  await using provider = await listen((_, response) => {
    response.on("close", () => closed = true).write("data: {}\n\n");
  });
  const env = { CODEX_API_KEY: "made-up-key", OPENAI_BASE_URL: provider.url };
  await using turn = await begin(await open("codex", env));
  const reply = await fetch(`${turn.url}/model/responses`, {
    method: "POST",
    headers: { authorization: `Bearer ${TOKEN}` },
    body: JSON.stringify({ input: "x".repeat(3988) }),
  });
  const reader = reply.body!.getReader();
  assert.equal(new TextDecoder().decode((await reader.read()).value), "data: {}\n\n");
  await reader.cancel();
  await until(() => closed && turn.run.usage().inputTokens === 1000, { timeoutMs: 20_000 });
});

Deno.test("a refused key stops the turn, and is removed from the provider's reply", async () => {
  await using model = await startModel(hi);
  await using turn = await begin(
    await open("claude", { ...model.env, ANTHROPIC_API_KEY: "a-wrong-key" }),
  );
  const reply = await turn.call("/v1/messages", HELLO);
  assert.equal(reply.status, 401);
  assert.match(reply.text, /Invalid API key \[redacted\]/);
  assert.deepEqual(await turn.run.stopped, {
    kind: "credential",
    message: "the model provider refused the credential: 401 authentication_error " +
      "Invalid API key [redacted]",
  });
});

Deno.test("a long or lasting limit stops the turn at once", async () => {
  await using model = await startModel();
  const harness = await open("claude", model.env);
  const stopsAfter = async (reply: { status: number }) => {
    await using turn = await begin(harness);
    let stopped = false;
    let calls = 0;
    turn.run.stopped.then(() => stopped = true);
    model.script = () => reply;
    for (; !stopped && calls < 10; calls++) await turn.call("/v1/messages", HELLO);
    return { calls, ...turn.run.failure() };
  };
  assert.equal((await stopsAfter({ status: 429, code: "insufficient_quota" })).calls, 1);
  const long = await stopsAfter({ status: 429, retryAfter: 3600 });
  assert.deepEqual([long.calls, long.kind], [1, "quota"]);
  assert.ok(Math.abs(long.retryAt! - Date.now() - 3_600_000) < 60_000);
  const spent = await stopsAfter({ status: 400, message: "Your credit balance is too low" });
  assert.deepEqual([spent.calls, spent.kind], [1, "quota"]);
  const invalid = await stopsAfter({ status: 400 });
  assert.deepEqual([invalid.calls, invalid.kind], [10, "error"]);
});

Deno.test("a provider that is down is named, and open calls are bounded and end with the turn", async () => {
  await using model = await startModel(() => ({ hang: true }));
  const harness = await open("claude", model.env);
  await using turn = await begin(harness);
  const calls = Array.from({ length: MAX_OPEN_CALLS }, () => turn.call("/v1/messages", HELLO));
  await until(() => model.calls.length === MAX_OPEN_CALLS);
  assert.equal((await turn.call("/v1/messages", HELLO)).status, 503);
  turn.end();
  assert.ok((await Promise.allSettled(calls)).every(({ status }) => status === "rejected"));

  await model.close();
  await using next = await begin(harness);
  assert.equal((await next.call("/v1/messages", HELLO)).status, 502);
  assert.match(next.run.failure()!.message, /could not reach http:\/\/127\.0\.0\.1/);
});

Deno.test("a call that is given up is charged for what was sent and what had come", async () => {
  let begun = false;
  await using provider = await listen((request, response) => {
    begun = true;
    if (!request.url!.endsWith("/messages")) return;
    const start = { message: { usage: { input_tokens: 7, output_tokens: 1 } } };
    const events = [start, { delta: { type: "text_delta", text: "word".repeat(500) } }];
    response.write(events.map((event) => `data: ${JSON.stringify(event)}\n\n`).join(""));
  });
  const env = { ANTHROPIC_API_KEY: "made-up-key", ANTHROPIC_BASE_URL: provider.url };
  await using turn = await begin(await open("claude", env));
  const giveUp = async (path: string, when: () => unknown) => {
    const caller = new AbortController();
    const call = turn.call(path, HELLO, { signal: caller.signal });
    await until(when);
    caller.abort();
    await assert.rejects(call);
  };
  const soon = { timeoutMs: 10_000 };
  await giveUp("/responses", () => begun);
  const { inputTokens } = await until(
    () => turn.run.usage().costMicroUsd && turn.run.usage(),
    soon,
  );
  await giveUp("/v1/messages", () => turn.run.usage().inputTokens === inputTokens + 7);
  await until(() => turn.run.usage().outputTokens === 501, soon);
});

Deno.test("a call cannot run on unmetered, or draw on what the provider has stored", async () => {
  await using model = await startModel(hi);
  await using turn = await begin(await open("codex", model.env));
  const call = (more: object) => turn.call("/responses", { input: [], ...more });
  for (const more of [{ background: true }, { previous_response_id: "r" }, { conversation: "c" }]) {
    assert.equal((await call(more)).status, 400);
  }
  assert.equal((await turn.call("/responses", {}, { body: "not JSON" })).status, 400);
  assert.equal(model.calls.length, 0);
  assert.equal((await call({ background: false, previous_response_id: null })).status, 200);
});

Deno.test("a turn's own words cannot set how long its profile pauses", async () => {
  await using model = await startModel(({ model }) => ({
    status: 404,
    message: `model: ${model}`,
  }));
  await using turn = await begin(await open("claude", model.env));
  const tomorrow = Math.round(Date.now() / 1000) + 86_400;
  const result = `Claude AI usage limit reached|${tomorrow}`;
  turn.run.read(JSON.stringify({ type: "result", result }));
  assert.deepEqual([turn.run.failure()!.kind, turn.run.failure()!.retryAt], ["quota", undefined]);
  for (const name of ["usage limit", "authentication"]) {
    await turn.call("/v1/messages", { ...HELLO, model: name });
    assert.equal(turn.run.failure()!.kind, "error");
  }
});
