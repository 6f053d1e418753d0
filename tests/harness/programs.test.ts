import assert from "node:assert/strict";
import { rig } from "../../rig/state.ts";
import { shell, startModel, submit, submitFor } from "../../rig/model.ts";
import { openWorkshop } from "../turn/workshop.ts";
import { startChatGpt } from "./chatgpt.ts";
import { AMPLE, open as openProfile, reported, searchFor } from "./site.ts";

const PROGRAMS = ["claude", "codex", "pi"];
const FILES = { "CLAUDE.md": "House rule: indent with tabs.\n" };

Deno.test("the real harnesses", async (t) => {
  await using shop = await openWorkshop(FILES);
  await using model = await startModel();
  // Whatever a harness tries to send to another host stops at the daemon.
  const strays: string[] = [];
  const { turn } = shop;
  shop.turn = async (...args) => {
    const result = await turn(...args);
    strays.push(...result.outcome.refused.map(({ host }) => host));
    return result;
  };
  // Operators behind a proxy named it here. It must not replace the sandbox's own.
  const proxied = { HTTPS_PROXY: "http://127.0.0.1:9", http_proxy: "http://127.0.0.1:9" };
  const open: typeof openProfile = (name, env, run) =>
    openProfile(name, { ...env, ...proxied }, { ...run, modelEnv: Object.keys(proxied) });
  const step = (name: string, test: () => Promise<void>) =>
    t.step(name, async () => {
      model.calls.length = strays.length = 0;
      await test();
      assert.deepEqual(strays, []);
    });

  for (const name of PROGRAMS) {
    const harness = await open(name, model.env);

    await step(
      `${name} plans from a 300 KB bundle, with no secret in its sandbox`,
      async () => {
        const input = await shop.artifact("plan", {
          body: `${"A long input.\n".repeat(22_000)}Its end.`,
        });
        const request = await shop.request("glossary", {
          target: shop.project.uri,
          basedOn: [input],
        });
        model.script = shell(() => [
          `${searchFor(model.key)}; touch file; ` +
          'echo "bytes=$(wc -c < "$RADIAL_BUNDLE")"',
          submit.artifact("Terms", "A widget is…"),
        ]);
        const { outcome, describe } = await shop.turn(request, harness);
        assert.equal(outcome.kind, "submitted", describe);
        const [first, { results: [seen] }] = model.calls;
        assert.ok(first.prompt.length > 300_000 && first.prompt.includes("> Its end."));
        assert.ok(first.body.includes("House rule: indent with tabs."));
        assert.match(
          seen,
          /keys=0 tokens=[1-9][^]*Read-only file[^]*bytes=3\d{5}/,
        );
        const artifact = shop.index.artifact(shop.resultOf(request).uri)!;
        assert.deepEqual([artifact.title, artifact.model], ["Terms", first.model]);
        assert.partialDeepStrictEqual(outcome.usage, reported(model, 3));
        assert.ok(artifact.usage!.costMicroUsd! > 0);
      },
    );

    await step(`${name} completes a plan, a review of it and an answer`, async () => {
      model.script = shell(({ type }) => [submitFor(type)]);
      const finish = async (type: string, input = {}) => {
        const request = await shop.request(type, input);
        const { outcome, describe, log } = await shop.turn(request, harness);
        assert.equal(outcome.kind, "submitted", describe);
        assert.match(log, /^tool .*radial \w+ submit/m);
        return shop.resultOf(request);
      };
      const plan = await finish("plan");
      const [review, answer] = await Promise.all([
        finish("review", { subject: plan }),
        finish("answer", { body: "Why?" }),
      ]);
      assert.equal(shop.index.artifact(plan.uri)!.reviews[0].uri, review.uri);
      assert.equal(shop.index.message(answer.uri)!.body, "A scripted answer.");
    });

    await step(`${name} fails with the provider's reason, or at its budget`, async () => {
      const request = await shop.request("plan");
      model.script = ({ prompt }) =>
        prompt.includes("> Spend.")
          ? { run: "true" }
          : { status: 429, code: "usage_limit_reached", retryAfter: 600 };
      const budget = { ...AMPLE, tokens: 100 };
      const [limited, spent] = await Promise.all([
        shop.turn(request, harness),
        shop.turn(await shop.request("plan", { body: "Spend." }), harness, { limits: { budget } }),
      ]);
      assert.partialDeepStrictEqual(limited.outcome, {
        kind: "failed",
        failure: { kind: "quota" },
      });
      assert.match(limited.outcome.cause, /limit is reached: 429 usage_limit_reached/);
      assert.partialDeepStrictEqual(spent.outcome, { kind: "failed", failure: { kind: "budget" } });
    });
  }

  const others: [string, string, string, string?][] = [
    ["claude", "CLAUDE_CODE_OAUTH_TOKEN", "messages"],
    ["pi", "OPENAI_API_KEY", "responses"],
    ["pi", "GEMINI_API_KEY", "gemini"],
    ["pi", "MISTRAL_API_KEY", "chat"],
    ["pi", "OPENROUTER_API_KEY", "chat", "openrouter/openai/gpt-5.5"],
  ];
  for (const [name, variable, wire, id] of others) {
    await step(`${name} works through the broker on ${variable}`, async () => {
      model.script = shell(({ type }) => [submitFor(type)]);
      const providers = ["anthropic", "openai", "google", "mistral", "openrouter"];
      const modelUrls = Object.fromEntries(providers.map((provider) => [provider, model.url]));
      const harness = await open(name, { [variable]: model.key }, { modelUrls, model: id });
      const { outcome, describe } = await shop.turn(await shop.request("plan"), harness);
      assert.equal(outcome.kind, "submitted", describe);
      assert.equal(model.calls[0].wire, wire);
      assert.partialDeepStrictEqual(outcome.usage, reported(model, 2));
    });
  }

  await step(
    "codex runs commands and searches the web from a script, on its default model",
    async () => {
      const search = 'text(await tools.web__run({ search_query: [{ q: "widgets" }] }))';
      model.script = (call) =>
        call.step === 0
          ? { tool: { name: "exec", input: search } }
          : shell(() => ["", submitFor("plan")])(call);
      const harness = await open("codex", model.env);
      const { outcome, describe, log } = await shop.turn(await shop.request("plan"), harness);
      assert.equal(outcome.kind, "submitted", describe);
      // The scripted model refuses such a call if it names no version.
      assert.ok(model.calls[0].headers["x-openai-internal-codex-responses-lite"]);
      assert.match(model.calls[1].results[0], /Found for widgets/);
      assert.match(model.calls[2].results[1], /^Script completed/);
      assert.match(log, /^tool search widgets$/m);
    },
  );

  for (const [name, cloud] of [["claude", "bedrock"], ["claude", "vertex"], ["gemini", "vertex"]]) {
    await step(`${name} works on ${cloud}, whose credentials stay outside`, async () => {
      const harness = await open(name, model.clouds[cloud]());
      const secrets = [model.key, ...model.clouds.tokens];
      model.script = shell(() => [secrets.map(searchFor).join("; "), submitFor("plan")]);
      const { outcome, describe } = await shop.turn(await shop.request("plan"), harness);
      assert.equal(outcome.kind, "submitted", describe);
      assert.match(model.calls[1].results[0], /keys=0 tokens=[1-9]/);
      assert.doesNotMatch(model.calls[1].results[0], /keys=[1-9]/);
      assert.partialDeepStrictEqual(outcome.usage, reported(model, 3));
      assert.ok(outcome.usage.costMicroUsd > 0);
    });
  }

  await using reachable = await startModel(undefined, rig().gateway);

  for (const name of PROGRAMS) {
    await step(
      `${name} with a forwarded key: the key stays out of records, and a 401 is seen`,
      async () => {
        const settings = { credentials: "forward" };
        const variable = name === "codex" ? "CODEX_API_KEY" : "ANTHROPIC_API_KEY";
        const harness = await open(name, reachable.env, settings);
        reachable.calls.length = 0;
        reachable.script = shell(() => [
          `echo "$${variable}"; radial artifact submit --title Key --body "It is $${variable}"`,
        ]);
        const request = await shop.request("plan");
        const { outcome, log, describe } = await shop.turn(request, harness);
        assert.equal(outcome.kind, "submitted", describe);
        assert.equal(shop.index.artifact(shop.resultOf(request).uri)!.body, "It is [redacted]");
        assert.ok(log.includes("[redacted]") && !log.includes(reachable.key));
        assert.partialDeepStrictEqual(outcome.usage, reported(reachable, 2));

        const wrong = await open(name, { ...reachable.env, [variable]: "a-wrong-key" }, settings);
        const refused = await shop.turn(await shop.request("plan"), wrong);
        assert.equal(refused.outcome.failure?.kind, "credential", refused.describe);
        assert.ok(!refused.describe.includes("a-wrong-key"));
      },
    );
  }

  await step("codex turns share a ChatGPT session, brokered or forwarded", async () => {
    reachable.script = shell(({ type }) => [submitFor(type)]);
    await using chatgpt = await startChatGpt(reachable, 10);
    await Promise.all(["broker", "broker", "forward"].map(async (credentials) => {
      const harness = await open("codex", chatgpt.env, { ...chatgpt.settings, credentials });
      const { outcome, describe } = await shop.turn(await shop.request("plan"), harness);
      assert.equal(outcome.kind, "submitted", describe);
    }));
    assert.equal(chatgpt.state.refreshes, 1);
  });
});
