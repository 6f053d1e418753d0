import assert from "node:assert/strict";
import { rmSync } from "node:fs";
import { join } from "node:path";
import { git } from "../../rig/git.ts";
import { Machine } from "../../rig/machine.ts";
import { shell, startModel, submitFor } from "../../rig/model.ts";
import { tempDir, writeFiles } from "../../rig/temp.ts";
import { until } from "../../rig/until.ts";
import { commit, credential, makeCheckout, refused, startUp } from "./desk.ts";

Deno.test("what someone does in their checkout changes no work that they asked for", async (t) => {
  await using model = await startModel(shell(({ type }) => [`touch work.txt; ${submitFor(type)}`]));
  const machine = new Machine();
  const cwd = await makeCheckout("app");
  const json = (...args: string[]) => machine.json(args, { cwd });
  const config = join(tempDir({ "my.json": '{"run": {"observeMs": 200}}' }), "my.json");
  await using _ = await startUp(machine, cwd, credential(model), ["--config", config]);
  let work;

  await t.step("a plan asked for on a branch is implemented there", async () => {
    await git(cwd, "switch", "-c", "feat/x");
    const feature = await commit(cwd, { "feature.txt": "x" });
    const { artifact: plan } = await json("run", "Extend the feature");
    assert.deepEqual([plan.base, plan.baseCommit], ["feat/x", feature]);
    await git(cwd, "switch", "main");
    ({ artifact: work } = await json("run", "--implement", plan.id));
    assert.deepEqual([work.base, work.baseCommit], ["feat/x", feature]);
    assert.equal(await git(cwd, "rev-parse", `${work.commit}~`), feature);
  });

  await t.step("a mistyped --base files nothing", async () => {
    refused(await machine.radial(["run", "--base", "mian", "More"], { cwd }), /no branch "mian"/);
    assert.equal((await json("goal", "list")).length, 1);
  });

  await t.step("a squash into that branch is a merge", async () => {
    await git(cwd, "switch", "feat/x");
    await git(cwd, "merge", "--squash", work.branch);
    await git(cwd, "commit", "--message", "Extend the feature");
    await until(async () => (await json("artifact", "show", work.id)).pull?.state === "merged");
  });

  await t.step("another repository at the same path gets a space of its own", async () => {
    const old = await json("space", "show");
    rmSync(cwd, { recursive: true });
    writeFiles(cwd, { "unrelated.txt": "new" });
    await git(cwd, "init", "--initial-branch", "main");
    const first = await commit(cwd, {});
    refused(await machine.radial(["run", "Anything"], { cwd }), /no project is set up/);
    const { code, stderr } = await machine.radiald(["up", "--config", config], {
      cwd,
      env: credential(model),
    });
    assert.equal(code, 0, stderr);
    assert.notEqual((await json("space", "show")).uri, old.uri);
    assert.equal((await json("run", "Anything")).artifact.baseCommit, first);
  });
});
