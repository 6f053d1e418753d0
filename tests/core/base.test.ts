import assert from "node:assert/strict";
import { postArtifact } from "../../core/actions/artifact.ts";
import { editProject } from "../../core/actions/project.ts";
import { createRequest, reviseArtifact } from "../../core/actions/request.ts";
import { createRepository, git } from "../../rig/git.ts";
import { startTeam } from "./team.ts";

Deno.test("a request records its base when it is filed", async (t) => {
  const { workDir, commit } = await createRepository({ a: "a" });
  const main = await git(workDir, "rev-parse", "HEAD");
  const feature = await commit({ b: "b" }, { branch: "feat/x" });
  using team = await startTeam({ gitUrl: workDir });
  const ask = (input = {}) =>
    createRequest(team.as("ann"), { target: team.goal, type: "plan", ...input });
  const baseOf = async (filed) => {
    const { base, baseCommit } = team.index.request((await filed).uri)!;
    return [base, baseCommit];
  };
  const deliver = (request, more = {}) =>
    postArtifact(team.as("bot"), { request, title: "Plan", body: "text", ...more });
  const first = await ask();

  await t.step("it is the branch that is checked out, unless one is named", async () => {
    assert.deepEqual(await baseOf(first), ["feat/x", feature]);
    assert.deepEqual(await baseOf(ask({ base: " main " })), ["main", main]);
    await assert.rejects(ask({ base: "mian" }), /has no branch "mian"/);
    await assert.rejects(ask({ base: "--all" }), /option/);
  });

  await t.step("work that goes on from other work keeps that base", async () => {
    await git(workDir, "switch", "main");
    const plan = await deliver(first);
    for (
      const filed of [
        () => ask({ type: "implementation", after: first.uri }),
        () => ask({ type: "implementation", basedOn: [plan] }),
        () => ask({ type: "review", subject: plan }),
        () => reviseArtifact(team.as("ann"), { artifact: plan }),
      ]
    ) assert.deepEqual(await baseOf(filed()), ["feat/x", feature]);
    const moved = await reviseArtifact(team.as("ann"), { artifact: plan, base: "main" });
    assert.deepEqual(await baseOf(moved), ["main", main]);
  });

  await t.step("a result's own base wins over its request's", async () => {
    const plan = await deliver(await ask({ base: "feat/x" }), { base: "main", baseCommit: main });
    assert.deepEqual(await baseOf(ask({ basedOn: [plan] })), ["main", main]);
    await assert.rejects(deliver(await ask(), { baseCommit: "z".repeat(40) }), /baseCommit must/);
  });

  await t.step("trying an agent's branch does not make it the base", async () => {
    const work = await git(workDir, "commit-tree", "-p", main, "-m", "Work", "HEAD^{tree}");
    await git(workDir, "switch", "-c", "radial/impl-1", work);
    assert.deepEqual(await baseOf(ask()), ["main", main]);
    await git(workDir, "switch", "--detach");
    assert.deepEqual(await baseOf(ask()), ["main", main]);
  });

  await t.step("a detached HEAD is a commit, and a project's default branch wins", async () => {
    await git(workDir, "switch", "--detach", feature);
    assert.deepEqual(await baseOf(ask()), [undefined, feature]);
    await editProject(team.as("founder"), { project: team.project, defaultBranch: "main" });
    assert.deepEqual(await baseOf(ask()), ["main", main]);
  });
});
