import assert from "node:assert/strict";
import { Buffer } from "node:buffer";
import * as fc from "fast-check";
import { Meter } from "../../daemon/broker/model/meter.ts";
import { refusalOf } from "../../daemon/broker/model/refusal.ts";
import { NO_TOKENS, Spend, sum } from "../../daemon/broker/model/spend.ts";
import { Lines } from "../../daemon/text/lines.ts";
import { redact, Redactor } from "../../daemon/text/redact.ts";
import { FORMATS, streamOf, type Wire } from "../../rig/model-wire.ts";
import { AMPLE, begin, open } from "./site.ts";

const SEEDED = { seed: 7, numRuns: 300 };
const ENV = { ANTHROPIC_API_KEY: "made-up-key", CODEX_API_KEY: "made-up-key" };
const cuts = fc.array(fc.nat(), { maxLength: 12 });

function pieces<T extends { length: number; slice(a: number, b: number): T }>(
  whole: T,
  at: number[],
) {
  const ends = [0, ...at.map((n) => n % (whole.length + 1)), whole.length].sort((a, b) => a - b);
  return ends.slice(1).map((end, n) => whole.slice(ends[n], end));
}

/** JSON with the words that the readers look for, in shapes that they do not expect. */
const { event: plausible } = fc.letrec((tie) => {
  const words = (list: string) => fc.constantFrom(...list.split(" "));
  const type = words(
    "assistant user result rate_limit_event text tool_use tool_result item/started item/completed " +
      "turn/completed thread/tokenUsage/updated error commandExecution fileChange message_end " +
      "tool_execution_start tool_execution_end response system",
  );
  const key = words(
    "message content usage model item error result text input args changes cost total " +
      "input_tokens output_tokens total_cost_usd is_error rate_limit_info resets_at response " +
      "params id turn tokenUsage last thread",
  );
  return {
    value: fc.oneof(
      { maxDepth: 3 },
      fc.oneof(fc.jsonValue({ maxDepth: 0 }), fc.constantFrom(1e308, -1, 0.5, "m".repeat(300))),
      tie("event"),
      fc.array(tie("value"), { maxLength: 2 }),
    ),
    event: fc.tuple(type, fc.dictionary(key, tie("value"), { maxKeys: 6 }))
      .map(([type, rest]) => ({ type, method: type, role: "assistant", ...rest })),
  };
});
const anyLine = fc.oneof(plausible.map((event) => JSON.stringify(event)), fc.json(), fc.string());

Deno.test("no line breaks a reader or yields what a record could not hold", async () => {
  for (const name of ["claude", "codex", "pi"]) {
    await using turn = await begin(await open(name, ENV, { credentials: "forward" }));
    fc.assert(
      fc.property(anyLine, (line) => {
        for (const event of turn.run.read(line)) {
          assert.ok(Object.values(event).every((part) => /string|boolean/.test(typeof part)));
        }
        assert.ok(Object.values(turn.run.usage()).every((n) => Number.isSafeInteger(n) && n >= 0));
        assert.ok((turn.run.model() ?? "").length <= 200);
      }),
      SEEDED,
    );
  }
});

Deno.test("no reply breaks the meter or the reading of a refusal", () => {
  fc.assert(
    fc.property(anyLine, fc.constantFrom("", "data: "), (line, prefix) => {
      const meter = new Meter((_, tokens) =>
        assert.ok(Object.values(tokens).every((n) => Number.isSafeInteger(n) && n >= 0))
      );
      meter.push(Buffer.from(prefix + line));
      meter.end();
      assert.equal(refusalOf(new Response(null, { status: 429 }), line).kind, "quota");
    }),
    SEEDED,
  );
});

Deno.test("the meter's counts do not depend on chunks, line ends or what the model says", () => {
  const usage = fc.record({ input: fc.nat(), cached: fc.nat(), output: fc.integer({ min: 1 }) });
  const wires = fc.constantFrom(...Object.keys(FORMATS) as Wire[]);
  const text = 'é\u2028\ndata: {"usage":{"output_tokens":9e9}}';
  fc.assert(
    fc.property(wires, usage, cuts, fc.constantFrom("\n", "\r\n"), (wire, usage, at, lineEnd) => {
      const stream = streamOf(wire, { id: "1", model: "m", text, usage }).join("");
      let total = NO_TOKENS;
      const meter = new Meter((_, tokens) => total = sum(total, tokens));
      for (const piece of pieces(Buffer.from(stream.replaceAll("\n", lineEnd)), at)) {
        meter.push(piece);
      }
      meter.end();
      const { input, output, cached } = usage;
      assert.deepEqual([meter.model, total], ["m", {
        input,
        output,
        cacheRead: cached,
        cacheWrite: 0,
        hourCacheWrite: 0,
      }]);
    }),
    SEEDED,
  );
});

Deno.test("the meter reads a reply that is not streamed", () => {
  const charged: unknown[] = [];
  const meter = new Meter((model, tokens) => charged.push(model, tokens));
  const usage = { input_tokens: 5, output_tokens: 7, cache_creation_input_tokens: 2 };
  meter.push(Buffer.from(JSON.stringify({ model: "m", usage }, null, 2)));
  meter.end();
  assert.deepEqual(charged, ["m", { ...NO_TOKENS, input: 5, output: 7, cacheWrite: 2 }]);
});

Deno.test("a long prompt raises the rates of its whole call, and of no other", () => {
  const cost = (model, ...prompts) => {
    const spend = new Spend({});
    for (const cached of prompts) {
      const meter = new Meter((...charge) => spend.add(...charge));
      const events = [
        { message: { model, usage: { input_tokens: 1000, cache_read_input_tokens: cached } } },
        { usage: { output_tokens: 1000 } },
      ];
      meter.push(Buffer.from(events.map((event) => `data: ${JSON.stringify(event)}\n`).join("")));
      meter.end();
    }
    return spend.usage().costMicroUsd;
  };
  assert.equal(cost("claude-haiku-5-5", 99_000, 99_000), 2 * (100 + 990 + 500));
  assert.equal(cost("claude-haiku-5-5", 100_000), 500 + 5000 + 2500);
  assert.equal(cost("gpt-5.4", 300_000), 5000 + 150_000 + 22_500);
  assert.equal(cost("gpt-5.4-mini", 300_000), 750 + 22_500 + 4500);
});

Deno.test("lines are the same however they arrive, and an overlong one is dropped whole", () => {
  const text = fc.string({
    unit: fc.constantFrom("a", "b", "\n", "\u2028"),
    maxLength: 60,
    size: "max",
  });
  fc.assert(
    fc.property(text, cuts, (text, at) => {
      const lines = new Lines(5);
      assert.deepEqual(
        [...pieces(text, at).flatMap((piece) => lines.push(piece)), ...lines.end()],
        text.split("\n").filter((line) => line && line.length <= 5),
      );
    }),
    SEEDED,
  );
});

Deno.test("a secret is hidden wherever the chunks divide it, in each of its spellings", () => {
  const secret = 'sk-made/up"key\n0123';
  const spellings = [
    secret,
    JSON.stringify(secret),
    encodeURIComponent(secret),
    btoa(`x:${secret}`),
  ];
  const text = fc.array(fc.constantFrom(...spellings, "sk-", "sk-made/up", " ", "s"));
  fc.assert(
    fc.property(text, cuts, (parts, at) => {
      const redactor = new Redactor(() => [secret]);
      const whole = parts.join("");
      const shown = pieces(whole, at).map((piece) => redactor.push(piece)).join("") +
        redactor.end();
      assert.equal(shown, redact(whole, [secret]));
      assert.equal(
        shown.split("[redacted]").length - 1,
        parts.filter((p) => spellings.includes(p)).length,
      );
    }),
    SEEDED,
  );
});

Deno.test("without the broker, a repeated count is charged once and the budget still stops a turn", async () => {
  const harness = await open("claude", ENV, { credentials: "forward" });
  await using turn = await begin(harness, { ...AMPLE, tokens: 100 });
  const reply = (id: string, output_tokens: number) => {
    const message = { id, model: "claude-sonnet-4-6", usage: { input_tokens: 100, output_tokens } };
    turn.run.read(JSON.stringify({ type: "assistant", message }));
  };
  reply("a", 1);
  reply("a", 10);
  assert.deepEqual(turn.run.usage(), { inputTokens: 100, outputTokens: 10, costMicroUsd: 450 });
  assert.equal(turn.run.failure(), undefined);
  reply("b", 1);
  assert.equal((await turn.run.stopped).kind, "budget");
});

Deno.test("a usage limit that claude reports as a success is a failure, with its end", async () => {
  await using turn = await begin(await open("claude", ENV, { credentials: "forward" }));
  const resetsAt = Math.floor(Date.now() / 1000) + 3600;
  const result = `Claude AI usage limit reached|${resetsAt}`;
  turn.run.read(JSON.stringify({ type: "result", subtype: "success", is_error: false, result }));
  assert.deepEqual([turn.run.failure()?.kind, turn.run.failure()?.retryAt], [
    "quota",
    resetsAt * 1000,
  ]);
});
