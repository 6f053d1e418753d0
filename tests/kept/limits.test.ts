// The endings that need a real harness or a clock, one after another on one request.
import assert from "node:assert/strict";
import { KeptStore } from "../../daemon/kept/store.ts";
import { git } from "../../rig/git.ts";
import { shellHarness } from "../../rig/model-harness.ts";
import { startModel, submit } from "../../rig/model.ts";
import { AMPLE, open } from "../harness/site.ts";
import { openWorkshop } from "../turn/workshop.ts";
import { find, leave } from "./marks.ts";

Deno.test("work that a limit or a provider cut short", async (t) => {
  await using shop = await openWorkshop();
  await using model = await startModel();
  const claude = await open("claude", model.env);
  const { dataDir } = shop.place.runner;
  const store = new KeptStore({ dataDir, days: 7, totalMb: 100, log: assert.fail });
  let turns = 0;
  const attempt = (request, harness, options = {}) =>
    shop.turn(request, harness, { kept: { store, turn: ++turns, profile: "bot" }, ...options });
  const request = await shop.request("implementation");
  const isFound = async (name: string) => {
    const { log } = await attempt(request, shellHarness(find(name)));
    assert.match(log, new RegExp(`text found ${name}`));
  };

  await t.step("the time limit", async () => {
    const script = `${leave("time")}; sleep 600`;
    let outcome, log = "";
    for (let timeoutMs = 2000; !log.includes("left time"); timeoutMs *= 2) {
      ({ outcome, log } = await attempt(request, shellHarness(script), { limits: { timeoutMs } }));
    }
    assert.match(outcome.cause, /time limit/);
    await isFound("time");
  });

  await t.step("the token limit", async () => {
    model.script = ({ step }) => ({ run: step === 0 ? leave("tokens") : "true" });
    const limits = { budget: { ...AMPLE, tokens: 1 } };
    const { outcome, describe } = await attempt(request, claude, { limits });
    assert.equal(outcome.failure?.kind, "budget", describe);
    await isFound("tokens");
  });

  await t.step("a provider that goes on refusing", async () => {
    const refusal = { status: 429, retryAfter: 86_400 };
    model.script = ({ step }) => step === 0 ? { run: leave("refused") } : refusal;
    const { outcome, describe } = await attempt(request, claude);
    assert.equal(outcome.failure?.kind, "quota", describe);
    await isFound("refused");
  });

  await t.step("the next attempt is told when the base has moved, even by a rewrite", async () => {
    const moved = await git(shop.remote.path, "commit-tree", "-m", "Anew", "main^{tree}");
    await git(shop.remote.path, "update-ref", "refs/heads/main", moved);
    const { log } = await attempt(request, shellHarness(`cat; ${find("refused")}`));
    assert.match(log, /back in your working directory[^]*newer commits[^]*found refused/);
  });

  await t.step("work that was pushed or undone is not put back", async () => {
    await attempt(request, shellHarness("git reset -q --hard origin/main; git clean -qfd"));
    const { log } = await attempt(request, shellHarness("git status --short | wc -l; ls"));
    assert.match(log, /text 0\ntext README.md$/m);
  });

  await t.step("a document's draft is kept for that request alone", async () => {
    const [plan, other] = [await shop.request("plan"), await shop.request("plan")];
    await attempt(plan, shellHarness("echo Half a plan > /work/notes/artifact.md; exit 1"));
    const reading = shellHarness(`cat /work/notes/*; ${submit.artifact("Plan", "Whole")}`);
    assert.doesNotMatch((await attempt(other, reading)).log, /Half a plan/);
    assert.match((await attempt(plan, reading)).log, /text Half a plan/);
  });
  await store.close();
});
