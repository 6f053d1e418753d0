// Steering, warnings and resuming, with the real harnesses.
import assert from "node:assert/strict";
import { editGoal } from "../../core/actions/goal.ts";
import { postMessage } from "../../core/actions/message.ts";
import { reviseArtifact } from "../../core/actions/request.ts";
import { postReview } from "../../core/actions/review.ts";
import { steerRequest } from "../../core/actions/steer.ts";
import { KeptStore } from "../../daemon/kept/store.ts";
import { shell, startModel, submit, submitFor } from "../../rig/model.ts";
import { tempDir } from "../../rig/temp.ts";
import { openWorkshop } from "../turn/workshop.ts";
import { AMPLE, open } from "./site.ts";

Deno.test("talking to the real harnesses", async (t) => {
  await using shop = await openWorkshop();
  await using model = await startModel();
  await using stack = new AsyncDisposableStack();
  const options = { dataDir: tempDir(), days: 1, totalMb: 100, log: console.error };
  const store = stack.adopt(new KeptStore(options), (store) => store.close());
  const { alice, index } = shop;
  let turns = 0;
  const callAt = (step) => model.calls.findLast((call) => call.step === step)!;

  for (const name of ["claude", "codex", "pi"]) {
    const harness = await open(name, model.env);
    const run = async ({ uri }, script, options = {}) => {
      model.calls.length = 0;
      model.script = script;
      const kept = { store, turn: ++turns, profile: "bot" };
      const result = await shop.turn(index.request(uri)!, harness, { kept, ...options });
      assert.equal(result.outcome.kind, "submitted", result.describe);
      return result;
    };
    const request = await shop.request("plan");

    await t.step(`${name} is steered, and cannot submit past a message`, async () => {
      const early = await steerRequest(alice, { request, body: `Early for ${name}.` });
      let edited, late;
      // This one is written just as the submission arrives.
      const catchUp = async () =>
        late ??= await steerRequest(alice, { request, body: `Late for ${name}.` });
      await run(request, async ({ step, results }) => {
        edited ??= await editGoal(alice, { goal: shop.goal, body: `Edited for ${name}.` });
        if (step === 0) return { run: "echo remember-$((6 * 7))" };
        // A busy harness can read its input a step late, so this submits until it gets through.
        const done = step > 5 || /question is recorded/.test(results.at(-1));
        return done ? { text: "Done." } : { run: submit.question("Which?") };
      }, { catchUp });
      const last = Math.max(...model.calls.map(({ step }) => step));
      const [first, second, accepted, final] = [0, 1, last - 1, last].map(callAt);
      assert.match(first.prompt, new RegExp(`## Steering[^]*> Early for ${name}`));
      assert.match(first.prompt, /stopped after 3 minutes/);
      assert.ok(second.body.includes(`Edited for ${name}.`));
      assert.ok(accepted.body.includes(`Late for ${name}.`));
      assert.match(accepted.results[1], /nothing was handed in/);
      assert.match(final.results.at(-1), /question is recorded/);
      assert.deepEqual(
        index.request(request.uri)!.deliveries!.map(({ uri, state }) => [uri, state]),
        [early.uri, shop.goal, late.uri].map((uri) => [uri, "delivered"]),
      );
    });

    await t.step(`${name} resumes for a reply, and is warned of its budget`, async () => {
      await postMessage(alice, { parent: index.request(request.uri)!.question, body: "Blue." });
      const budget = { ...AMPLE, tokens: 1_000_000 };
      await run(request, ({ step, body }) => {
        // Enough output to use up four fifths of the budget would take too long to stream.
        if (step === 0) budget.tokens = Math.ceil(body.length / 4 / 0.85);
        else budget.tokens = 1_000_000;
        return step < 2 ? { run: step ? submitFor("plan") : "sleep 0.2" } : { text: "Done." };
      }, { limits: { budget } });
      const [{ body, turns: [, prompt] }, second] = [0, 1].map(callAt);
      assert.ok(body.includes("remember-42"));
      assert.match(prompt, /^# Radial turn: plan\n[^]*> Blue\./m);
      assert.ok(!prompt.includes(`Early for ${name}`), "what it has had is not sent again");
      assert.ok(second.body.includes("The budget is running out"));
    });

    await t.step(`${name} resumes after it was killed in the middle of a command`, async () => {
      const request = await shop.request("plan");
      const cancel = new AbortController();
      model.script = shell(() => ["echo before-$((6 * 7))", "sleep 600"]);
      const { outcome } = await shop.turn(request, harness, {
        kept: { store, turn: ++turns, profile: "bot" },
        signal: cancel.signal,
        // Claude Code writes its transcript a moment after the event.
        log: ({ input }) => input?.includes("sleep 600") && setTimeout(() => cancel.abort(), 500),
      });
      assert.equal(outcome.kind, "stopped");
      await run(request, shell(() => [submitFor("plan")]));
      assert.equal(callAt(0).turns.length, 2);
      assert.ok(callAt(0).body.includes("before-42"));
    });

    const plan = () => shop.resultOf(request);
    await t.step(`${name} resumes for a revision, and a review starts afresh`, async () => {
      await run(
        await shop.request("review", { subject: plan() }),
        shell(() => [submitFor("review")]),
      );
      assert.ok(!model.calls[0].body.includes("remember-42"));
      let further;
      await run(await reviseArtifact(alice, { artifact: plan() }), async ({ step }) => {
        const review = { subject: plan(), verdict: "request_changes", body: "One more thing." };
        further ??= await postReview(alice, review);
        return step < 2 ? { run: submitFor("plan") } : { text: "Done." };
      });
      const [first, second] = [0, 1].map(callAt);
      assert.deepEqual([first.turns.length, first.body.includes("remember-42")], [3, true]);
      assert.match(first.turns[2], /A scripted review/);
      assert.ok(second.body.includes("One more thing."));
    });

    await t.step(
      `${name} starts from the bundle if the provider refuses the conversation`,
      async () => {
        const fresh = shell(() => [submitFor("plan")]);
        const { log } = await run(
          await reviseArtifact(alice, { artifact: plan() }),
          (call) => call.turns.length > 1 ? { status: 400, message: "Bad signature" } : fresh(call),
        );
        assert.match(log, /earlier conversation cannot go on.*Bad signature/);
        assert.match(model.calls.at(-1)!.prompt, /# Bundle/);
      },
    );
  }
});
