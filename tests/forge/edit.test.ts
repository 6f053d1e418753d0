import assert from "node:assert/strict";
import { git } from "../../rig/git.ts";
import { startGitHub } from "../../rig/github/server.ts";
import { operator, signal } from "./setup.ts";

const actor = { profile: "builder", did: "did:plc:agent" };
const closing = { actor, reason: "Another attempt was chosen.", deleteBranch: true };

Deno.test("the daemon closes a pull request, or changes its base", async (t) => {
  await using github = await startGitHub();
  const repo = await github.createRepository("acme/app", { "a.txt": "a" });
  await using op = operator([repo.url], { forges: github.forges, env: github.env });
  const repository = await op.open();
  async function propose(branch: string) {
    const commit = await git(
      repo.git.path,
      "commit-tree",
      "main^{tree}",
      "-p",
      "main",
      "-m",
      branch,
    );
    await git(repo.git.path, "branch", branch, commit);
    const pull = repo.openPull({ head: branch, title: branch });
    const exists = async () => (await repo.heads()).has(branch);
    return { pull, exists, of: { branch, commit, pr: pull.url } };
  }

  await t.step("it says why once, and deletes the branch", async () => {
    const { pull, exists, of } = await propose("radial/impl-1");
    for (const _ of [1, 2]) assert.equal(await repository.closePull(of, closing, signal), "closed");
    assert.deepEqual([pull.state, pull.comments], ["closed", [closing.reason]]);
    assert.equal(await exists(), false);
  });

  await t.step("a branch that has moved on stays", async () => {
    const { pull, exists, of } = await propose("radial/impl-2");
    await git(repo.git.path, "branch", "-f", of.branch, "main");
    await repository.closePull(of, closing, signal);
    assert.deepEqual([pull.state, await exists()], ["closed", true]);
  });

  await t.step("merged work, and a person's own, are left alone", async () => {
    const [merged, theirs] = [await propose("radial/impl-3"), await propose("feature")];
    await repo.merge(merged.pull);
    assert.equal(await repository.closePull(merged.of, closing, signal), "merged");
    for (const pull of [theirs.of, { branch: "radial/impl-9", pr: theirs.pull.url }]) {
      assert.equal(await repository.closePull(pull, closing, signal), undefined);
    }
    assert.deepEqual([await merged.exists(), await theirs.exists()], [true, true]);
    assert.deepEqual([theirs.pull.state, theirs.pull.comments], ["open", []]);
  });

  await t.step("an open one gets a new base", async () => {
    const { pull, of } = await propose("radial/impl-4");
    assert.equal(await repository.retargetPull(of, { actor, base: "feature" }, signal), "open");
    assert.equal(pull.base, "feature");
  });
});
