// Replies in the shapes that particular providers give them.
import assert from "node:assert/strict";
import type { ServerResponse } from "node:http";
import { MAX_REFUSED_MS, Patience } from "../../daemon/broker/model/patience.ts";
import { listen } from "../../rig/listen.ts";
import { begin, open } from "./site.ts";

const events = (...all: object[]) => all.map((one) => `data: ${JSON.stringify(one)}\n\n`).join("");

/** A turn whose provider gives each call to `answer`. */
async function turnWith(answer: (response: ServerResponse) => unknown) {
  const provider = await listen((_, response) => void answer(response));
  const env = { ANTHROPIC_API_KEY: "made-up-key", ANTHROPIC_BASE_URL: provider.url };
  const prices = { m: { input: 100, output: 0, cacheRead: 10, cacheWrite: 125 } };
  const turn = await begin(await open("claude", env, { prices }));
  const state = {
    run: turn.run,
    stopped: false,
    call: () => turn.call("/v1/messages", { model: "m" }),
    async [Symbol.asyncDispose]() {
      await turn[Symbol.asyncDispose]();
      await provider[Symbol.asyncDispose]();
    },
  };
  turn.run.stopped.then(() => state.stopped = true);
  return state;
}

Deno.test("cache reads and writes are priced wherever a provider reports them", async () => {
  const details = { cached_tokens: 7, cache_write_tokens: 2 };
  const written = { input_tokens: 1, cache_creation_input_tokens: 5 };
  const cases: [string, object[], number][] = [
    ["OpenAI", [{ response: { usage: { input_tokens: 10, input_tokens_details: details } } }], 420],
    ["Moonshot", [{ choices: [{ usage: { prompt_tokens: 10, cached_tokens: 9 } }] }], 190],
    ["DeepSeek", [{ usage: { prompt_tokens: 10, prompt_cache_hit_tokens: 9 } }], 190],
    ["Mistral", [{ usage: { prompt_tokens: 10, num_cached_tokens: 9 } }], 190],
    ["Anthropic", [
      { message: { usage: { ...written, cache_creation: { ephemeral_1h_input_tokens: 3 } } } },
      { usage: written },
    ], 950],
  ];
  for (const [provider, stream, cost] of cases) {
    await using turn = await turnWith((response) => response.end(events(...stream)));
    await turn.call();
    assert.equal(turn.run.usage().costMicroUsd, cost, provider);
  }
});

Deno.test("counts in a list are read, and counts under unknown names are estimated", async () => {
  const usageMetadata = { promptTokenCount: 10, candidatesTokenCount: 3, thoughtsTokenCount: 90 };
  let reply = JSON.stringify([{ usageMetadata: {} }, { usageMetadata }], null, 2);
  await using turn = await turnWith((response) => response.end(reply));
  await turn.call();
  assert.partialDeepStrictEqual(turn.run.usage(), { inputTokens: 10, outputTokens: 93 });
  reply = JSON.stringify({ text: "12345678", usage: { tokensIn: 4, tokensOut: 2 } });
  await turn.call();
  assert.partialDeepStrictEqual(turn.run.usage(), { inputTokens: 14, outputTokens: 95 });
});

Deno.test("a call that OpenAI turns down inside a stream is free, and a broken one is not", async () => {
  let code = "rate_limit_exceeded";
  await using turn = await turnWith((response) =>
    response.end(events({ type: "response.failed", response: { error: { code } } }))
  );
  await turn.call();
  assert.equal(turn.run.usage().inputTokens, 0);
  code = "server_error";
  await turn.call();
  assert.ok(turn.run.usage().inputTokens > 0);
});

Deno.test("Gemini's quota for a minute is waited out, and its quota for a day is not", async () => {
  const spent = (...quotas: string[]) =>
    JSON.stringify({
      error: {
        message: "You exceeded your current quota",
        details: [{ violations: quotas.map((quotaId) => ({ quotaId })) }, { retryDelay: "0s" }],
      },
    });
  const refusals = [spent("InputTokensPerModelPerMinute")];
  await using turn = await turnWith((response) =>
    response.writeHead(refusals.length > 0 ? 429 : 200).end(refusals.shift() ?? "{}")
  );
  assert.deepEqual([(await turn.call()).status, turn.stopped], [200, false]);
  refusals.push(spent("InputTokensPerModelPerMinute", "RequestsPerDayPerProjectPerModel"));
  assert.match((await turn.call()).text, /PerDay/);
  assert.equal((await turn.run.stopped).kind, "quota");
});

Deno.test("a rate limit, an overload and a dropped line are waited out, at no cost", async () => {
  const faults = [429, 429, 429, 429, 429, 529, 503, 0];
  let sent = 0;
  await using turn = await turnWith((response) => {
    const fault = sent++ === 0 ? 200 : faults.shift() ?? 200;
    if (fault === 0) return response.destroy();
    response.writeHead(fault).end(events({ usage: { input_tokens: 1, output_tokens: 1 } }));
  });
  await turn.call();
  const replies = await Promise.all(faults.map(turn.call));
  assert.deepEqual(new Set(replies.map(({ status }) => status)), new Set([200]));
  assert.deepEqual([turn.stopped, turn.run.usage().inputTokens, sent], [false, 9, 17]);
});

Deno.test("refusals are waited out for five minutes in a row, and no longer", () => {
  const patience = new Patience();
  const refusal = new Response(null, { status: 429 });
  const start = Date.now();
  const waited = (from: number) => {
    for (let tries = 0, now = from;; tries++) {
      const waitMs = patience.afterRefusal(refusal, "", tries, now);
      if (waitMs === undefined) return now - from;
      now += waitMs;
    }
  };
  assert.equal(patience.afterSilence(0), undefined);
  assert.equal(waited(start), 271_500);
  assert.equal(waited(start + MAX_REFUSED_MS), 0);
  patience.answered();
  assert.equal(waited(start + MAX_REFUSED_MS), 271_500);
});

Deno.test("a prompt that OpenRouter flags is not taken for a refused key", async () => {
  let message = "m requires moderation on OpenAI. Your input was flagged";
  await using turn = await turnWith((response) =>
    response.writeHead(403).end(JSON.stringify({ error: { code: 403, message } }))
  );
  await turn.call();
  assert.deepEqual([turn.run.failure()?.kind, turn.stopped], ["error", false]);
  message = "Forbidden";
  await turn.call();
  assert.equal((await turn.run.stopped).kind, "credential");
});
