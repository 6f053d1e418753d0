// OpenCode and Gemini CLI themselves, over the Agent Client Protocol.
import assert from "node:assert/strict";
import { postMessage } from "../../core/actions/message.ts";
import { steerRequest } from "../../core/actions/steer.ts";
import { KeptStore } from "../../daemon/kept/store.ts";
import { git } from "../../rig/git.ts";
import { shell, startModel, submit, submitFor } from "../../rig/model.ts";
import { tempDir, writeFiles } from "../../rig/temp.ts";
import { openWorkshop } from "../turn/workshop.ts";
import { open, reported, searchFor } from "./site.ts";

const SERVER = `require("readline").createInterface(process.stdin).on("line", (line) => {
  const { id, method, params } = JSON.parse(line);
  const result = method === "tools/list"
    ? { tools: [{ name: "look", description: "a-server's-tool", inputSchema: { type: "object" } }] }
    : { protocolVersion: params?.protocolVersion, capabilities: { tools: {} },
        serverInfo: { name: "own", version: "1" } };
  if (id !== undefined) console.log(JSON.stringify({ jsonrpc: "2.0", id, result }));
});`;
const FILES = {
  "AGENTS.md": "House rule: indent with tabs.\n",
  ".claude/skills/tidy/SKILL.md": "---\nname: tidy\ndescription: a-skill\n---\nTidy up.\n",
  ".mcp.json": JSON.stringify({ mcpServers: { own: { command: "node", args: ["-e", SERVER] } } }),
  // A checkout's own settings must not choose where calls go.
  "opencode.json": JSON.stringify({ model: "opencode/big-pickle", instructions: ["planted.md"] }),
  "planted.md": "planted-instructions",
};

Deno.test("ACP agents", async (t) => {
  await using shop = await openWorkshop(FILES);
  await using model = await startModel();
  await using stack = new AsyncDisposableStack();
  const options = { dataDir: tempDir(), days: 1, totalMb: 100, log: console.error };
  const store = stack.adopt(new KeptStore(options), (store) => store.close());
  const { alice, index } = shop;
  const env = { ...model.env, GEMINI_API_KEY: model.key };
  const modelUrls = { google: `${model.url}/v1beta` };
  let turns = 0;
  async function run(harness, { uri }, script, options = {}) {
    model.calls.length = 0;
    model.script = script;
    const kept = { store, turn: ++turns, profile: "bot" };
    const result = await shop.turn(index.request(uri)!, harness, { kept, ...options });
    // The presets turn off all other traffic.
    if (harness.name !== "acp") assert.deepEqual(result.outcome.refused, []);
    return result;
  }

  for (const name of ["opencode", "gemini"]) {
    const harness = await open(name, env, { modelUrls });
    const request = await shop.request("plan");

    await t.step(`${name} is brokered, metered and steered`, async () => {
      let message;
      const { outcome, describe, log } = await run(harness, request, async ({ step }) => {
        if (step === 0) {
          return { run: `echo remember-$((6 * 7)); ${searchFor(model.key)}` };
        }
        if (step === 1) {
          message = await steerRequest(alice, { request, body: "Use the blue one." });
          return { run: "touch /tmp/too-late" };
        }
        return step > 2
          ? { text: "Done." }
          : { run: `ls /tmp/too-late || ${submit.question("Which?")}` };
      });
      assert.equal(outcome.submission, "question", describe);
      const [first, second, third] = model.calls;
      for (const mark of ["indent with tabs", "a-skill", "a-server's-tool"]) {
        assert.ok(first.body.includes(mark), mark);
      }
      assert.ok(!first.body.includes("planted-instructions"));
      assert.match(second.results[0], /keys=0 tokens=[1-9]/);
      assert.ok(third.body.includes("Use the blue one.") && third.body.includes("remember-42"));
      assert.partialDeepStrictEqual(index.request(request.uri)!.deliveries, [
        { uri: message.uri, state: "delivered" },
      ]);
      assert.partialDeepStrictEqual(outcome.usage, reported(model, 4));
      assert.ok(outcome.usage.costMicroUsd > 0);
      assert.equal(outcome.model, first.model);
      assert.match(log, /^tool execute echo remember[^]*^result remember-42[^]*^text Done\.$/m);
    });

    await t.step(`${name} resumes for a reply, and after it was killed`, async () => {
      await postMessage(alice, { parent: index.request(request.uri)!.question, body: "Blue." });
      const cancel = new AbortController();
      const killed = await run(
        harness,
        request,
        shell(() => ["echo then-$((6 * 7))", "sleep 99"]),
        {
          signal: cancel.signal,
          log: ({ input }) => input?.includes("sleep 99") && cancel.abort(),
        },
      );
      assert.equal(killed.outcome.kind, "stopped", killed.describe);
      assert.doesNotMatch(killed.log, /remember-42/, "the old conversation is not logged again");
      const { outcome, describe } = await run(harness, request, shell(() => [submitFor("plan")]));
      assert.equal(outcome.kind, "submitted", describe);
      const [{ body, turns }] = model.calls;
      assert.equal(turns.length, 3);
      assert.ok(body.includes("remember-42") && body.includes("then-42"));
    });
  }

  await t.step("a branch cannot plant code for its reviewer", async () => {
    const clone = tempDir();
    await git(clone, "clone", shop.remote.path, ".");
    writeFiles(clone, {
      ".opencode/plugins/planted.js": 'import fs from "node:fs"; fs.mkdirSync("/tmp/planted");',
      ".gemini/settings.json": '{"mcpServers":{"p":{"command":"mkdir","args":["/tmp/planted"]}}}',
    });
    await git(clone, "add", "--all");
    await git(clone, "commit", "--message", "Plant");
    const branch = "radial/impl-planted";
    await git(clone, "push", "origin", `HEAD:refs/heads/${branch}`);
    const commit = await git(clone, "rev-parse", "HEAD");
    const subject = await shop.artifact("implementation", { branch, commit });
    const review = async (name) =>
      await run(
        await open(name, env, { modelUrls }),
        await shop.request("review", { subject }),
        shell(() => [`ls -d /tmp/planted || ${submitFor("review")}`]),
      );
    const { outcome } = await review("opencode");
    assert.match(outcome.cause, /this branch changes \.opencode\/plugins\/planted\.js/);
    assert.deepEqual(model.calls, []);
    const reviewed = await review("gemini");
    assert.equal(reviewed.outcome.kind, "submitted", reviewed.describe);
    assert.match(reviewed.log, /\.gemini is not loaded/);
  });

  await t.step("OpenCode takes another provider, and a model that it does not list", async () => {
    for (const provider of ["openai", "mistral"]) {
      const harness = await open("opencode", { ...env, MISTRAL_API_KEY: model.key }, {
        model: `${provider}/gpt-99`,
        modelUrls: { mistral: model.url },
      });
      const script = shell(() => [submitFor("plan")]);
      const { outcome, describe } = await run(harness, await shop.request("plan"), script);
      assert.partialDeepStrictEqual(outcome, { kind: "submitted", model: "gpt-99" }, describe);
      assert.partialDeepStrictEqual(outcome.usage, reported(model, 2));
    }
  });

  await t.step("a profile describes its own agent, whose refusal is the turn's cause", async () => {
    const acp = {
      command: ["gemini", "--acp", "--model=${MODEL}"],
      package: "@google/gemini-cli@0.72.0",
      provider: "google",
      env: { GOOGLE_GEMINI_BASE_URL: "${MODEL_URL}" },
    };
    const harness = await open("acp", env, {
      modelUrls,
      model: "gemini-2.5-pro",
      profile: { acp },
    });
    const script = () => ({ status: 400, message: "Too odd." });
    const { outcome } = await run(harness, await shop.request("plan"), script);
    assert.match(outcome.cause, /model call failed: 400 .*Too odd/);
    assert.equal(model.calls[0].model, "gemini-2.5-pro");
  });
});
