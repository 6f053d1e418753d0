import assert from "node:assert/strict";
import { scenario } from "../daemon/team.ts";
import { commit, signal } from "../forge/setup.ts";
import { createAccount } from "../../rig/accounts.ts";
import { git } from "../../rig/git.ts";
import { pullsOn, setState } from "../../rig/tangled/maintainer.ts";
import { startTangled } from "../../rig/tangled/server.ts";
import { asArtifact, createAgent, MODELS } from "./setup.ts";

scenario("a pull's state on Tangled is observed", async (t) => {
  await using tangled = await startTangled();
  const { bobbin } = tangled;
  const agent = await createAgent(tangled);

  for (const model of MODELS) {
    const [repo, other] = [
      await tangled.createRepository(model, { "README.md": "Hello\n" }),
      await tangled.createRepository(model, { "README.md": "Another\n" }),
    ];
    repo.collaborators.push(agent.did);
    const delivered = await agent.implement(repo, commit("a"));
    const artifact = asArtifact(delivered);
    const [pull] = await pullsOn(repo, [agent]);
    const state = async (of = artifact, { url } = repo) => {
      await using side = agent.start(url);
      return (await (await side.open()).observe(of, signal))?.state;
    };

    await t.step(`${model}: nobody is asked again before the interval is over`, async () => {
      await using side = agent.start(repo.url, { pollSeconds: 3600 });
      const repository = await side.open();
      const before = bobbin.requests;
      assert.deepEqual(await repository.observe(artifact, signal), { state: "open" });
      assert.equal(await repository.observe(artifact, signal), undefined);
      assert.equal(bobbin.requests - before, 1);
      if (model === "org.tangled") return;
      assert.ok(await repository.observe(asArtifact(delivered, "at://another"), signal));
      assert.equal(bobbin.requests - before, 1);
    });

    await t.step(`${model}: Bobbin is believed when it reports an end`, async () => {
      bobbin.states.set(pull.uri, model === "sh.tangled" ? "merged" : "completed");
      assert.equal(await state(), "merged");
      assert.equal(await state(artifact, other), "open", "it is no pull of that repository");
      bobbin.states.clear();
    });

    await t.step(`${model}: when Bobbin lags or is down, the source answers`, async () => {
      if (model === "sh.tangled") {
        await setState(repo, pull, "merged", await createAccount());
        assert.equal(await state(), "open");
      }
      await setState(repo, pull, "closed");
      assert.equal(await state(), "closed");
      bobbin.down = true;
      assert.equal(await state(), "closed");
      await setState(repo, pull, "open", agent);
      assert.equal(await state(), "open");
      bobbin.down = false;
    });

    await t.step(`${model}: its spindle's latest runs are its CI`, async () => {
      const ran = (status: string, more = {}) =>
        repo.pipelines.push({
          commit: delivered.commit,
          event: "push",
          workflows: { "lint.yml": { status: "success" }, "test.yml": { status, error: "exit 1" } },
          ...more,
        });
      const seen = async (of = artifact) => {
        await using side = agent.start(repo.url);
        return await (await side.open()).observe(of, signal);
      };
      const failed = { state: "open", ci: "failed", ciDetail: "test.yml: failed\n  exit 1" };
      ran("failed");
      ran("success", { event: "pullRequest" });
      assert.deepEqual(await seen(), failed);
      ran("blocked");
      assert.equal((await seen())!.ci, "pending");
      ran("success");
      ran("failed", { commit: "a".repeat(40) });
      assert.equal((await seen())!.ci, "passed");
      tangled.faults.spindleDown = true;
      assert.deepEqual(await seen({ ...artifact, pull: failed }), failed);
      tangled.faults.spindleDown = false;
    });

    await t.step(`${model}: a merge made with git alone is seen`, async () => {
      await git(repo.git.path, "update-ref", "refs/heads/trunk", delivered.commit);
      assert.equal(await state(), "merged");
    });
  }
});
