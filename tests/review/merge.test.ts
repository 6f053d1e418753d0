import assert from "node:assert/strict";
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import process from "node:process";
import { merge } from "../../cli/merge/merge.ts";
import { postReview } from "../../core/actions/review.ts";
import { git, startGitServer } from "../../rig/git.ts";
import { tempDir } from "../../rig/temp.ts";
import { signal } from "../forge/setup.ts";
import { BRANCH, numbers, startReview } from "./setup.ts";

const settings = "[user]\nname = Ann\nemail = ann@example.test\n[merge]\nautoStash = true\n";
process.env.GIT_CONFIG_GLOBAL = join(tempDir({ config: settings }), "config");

const land = (team, { id }, options = {}, name = "ann") =>
  merge(team.as(name), {
    artifact: id,
    deleteBranch: () => false,
    closeGoal: () => false,
    ...options,
  });
const approve = (team, subject) => postReview(team.as("ann"), { subject, verdict: "approve" });

Deno.test("merging into someone's working copy", async (t) => {
  const mine = tempDir();
  await using team = await startReview({ a: numbers(9), b: "b\n" }, () => ({ gitUrl: mine }));
  await team.repo.commit({ dropped: "secret\n" });
  await git(mine, "clone", team.repo.path, ".");
  const more = await team.deliver({ more: "new\n" });
  await git(mine, "fetch", "origin");
  const work = await team.deliver({ a: numbers(9, { 1: "one" }), ".env": "theirs\n" });
  await git(mine, "fetch", "origin", `${BRANCH}:${BRANCH}`);
  const head = () => git(mine, "rev-parse", "main");
  const start = await head();

  await t.step("unapproved work, and an agent, are refused", async () => {
    await assert.rejects(land(team, work), /nobody has approved it.*--force/);
    await assert.rejects(land(team, work, { force: true }, "bot"), /only a person merges/);
    await approve(team, work);
  });

  await t.step("uncommitted and ignored files in its way stop it, and stay", async () => {
    writeFileSync(join(mine, "a"), numbers(9, { 9: "mine" }));
    await assert.rejects(land(team, work), /uncommitted changes to a/);
    assert.equal(readFileSync(join(mine, "a"), "utf8"), numbers(9, { 9: "mine" }));
    await git(mine, "checkout", "a");
    writeFileSync(join(mine, ".git/info/exclude"), ".env\n");
    writeFileSync(join(mine, ".env"), "mine\n");
    await assert.rejects(land(team, work), /uncommitted changes to .env/);
    assert.equal(await head(), start);
    await git(mine, "clean", "-fx");
  });

  await t.step("a commit that was dropped from the base does not come back", async () => {
    await git(mine, "reset", "--hard", "HEAD^");
    await assert.rejects(land(team, work), /commits that its diff does not show/);
    await git(mine, "reset", "--hard", start);
  });

  await t.step("a branch that is being rebased is left alone", async () => {
    await git(mine, "-c", "sequence.editor=echo break >", "rebase", "--interactive", "HEAD");
    await assert.rejects(land(team, work), /refusing to fetch into branch/);
    assert.equal(await head(), start);
    await git(mine, "rebase", "--abort");
  });

  await t.step("it takes the reviewed commit alone, and keeps other edits", async () => {
    await team.repo.commit({ sneaked: "in\n" }, { branch: BRANCH });
    await git(mine, "fetch", "origin", `${BRANCH}:${BRANCH}`);
    writeFileSync(join(mine, "b"), "unsaved\n");
    await git(mine, "config", "branch.main.mergeOptions", "--squash");
    const result = await land(team, work, { deleteBranch: () => true, closeGoal: () => true });
    assert.equal(await git(mine, "log", "-1", "--format=%an %P"), `Ann ${start} ${work.commit}`);
    assert.equal(await git(mine, "status", "--short"), "M b");
    assert.match(result.warnings.join(), /Could not delete/);
    assert.equal(team.index.artifact(work.uri).pull.state, "merged");
    assert.equal(team.index.target(team.goal).goal.state, "ended");
    await land(team, work);
    assert.equal(await head(), result.commit);
    assert.equal((await git(mine, "worktree", "list")).split("\n").length, 1);
  });

  await t.step("a base that is not checked out moves by itself", async () => {
    await git(mine, "switch", "--create", "elsewhere");
    const { commit } = await land(team, more, { force: true });
    assert.equal(await head(), commit);
    assert.equal(await git(mine, "status", "--short"), "M b");
  });
});

Deno.test("merging into a remote, with no clone", async (t) => {
  await using server = await startGitServer();
  const remote = await server.createRepository({});
  await using team = await startReview({ a: numbers(20) }, () => ({ gitUrl: remote.url }));
  const publish = () => git(team.repo.path, "push", "--force", "--all", remote.path);
  const there = (...args) => git(remote.path, ...args);

  for (const [method, subject] of [["squash", "The work"], ["rebase", "Work"]]) {
    await t.step(`${method} adds one commit on a base that has moved`, async () => {
      const work = await team.deliver({ [method]: "new\n" });
      const tip = await team.repo.commit({ [`before-${method}`]: "x\n" });
      await Promise.all([publish(), approve(team, work)]);
      await land(team, work, { method, deleteBranch: () => true });
      assert.equal(await there("log", "-1", "--format=%s %P", "main"), `${subject} ${tip}`);
      assert.equal(await there("diff", "--name-only", tip, "main"), method);
      assert.equal(await there("branch", "--list", BRANCH), "");
    });
  }

  await t.step("a rebase that would lose an edit made in a merge commit is refused", async () => {
    const first = await team.deliver({ feature: "draft\n" });
    const tip = await team.repo.commit({ moved: "x\n" });
    const prepare = () => team.git("merge", "--no-commit", "origin/main");
    const work = await team.deliver({ fix: "reviewed\n" }, { prev: first, prepare });
    await Promise.all([publish(), approve(team, work)]);
    await assert.rejects(land(team, work, { method: "rebase" }), /use --squash/);
    assert.equal(await there("rev-parse", "main"), tip);
  });

  await t.step("a clone whose remote pushes to a fork still merges into the project", async () => {
    const work = await team.deliver({ upstream: "new\n" });
    await Promise.all([publish(), approve(team, work)]);
    const [clone, fork, cwd] = [tempDir(), tempDir(), process.cwd()];
    await git(fork, "init", "--bare");
    await git(clone, "clone", remote.url, ".");
    await git(clone, "config", "remote.origin.pushurl", fork);
    process.chdir(clone);
    const { commit } = await land(team, work).finally(() => process.chdir(cwd));
    assert.equal(await there("rev-parse", "main"), commit);
  });

  await t.step("a base that was only reworded takes the work", async () => {
    await team.repo.commit({ reworded: "x\n" });
    const work = await team.deliver({ later: "new\n" });
    await Promise.all([publish(), approve(team, work)]);
    const tip = await there("commit-tree", "main^{tree}", "-p", "main^", "-m", "Reworded");
    await there("update-ref", "refs/heads/main", tip);
    await land(team, work, { method: "squash" });
    assert.equal(await there("diff", "--name-only", tip, "main"), "later");
  });

  await t.step("a conflict is seen by the daemon, and a merge changes nothing", async () => {
    const work = await team.deliver({ a: numbers(20, { 5: "ours" }) });
    assert.equal(await team.code.conflicts(work, signal), false);
    const tip = await team.repo.commit({ a: numbers(20, { 5: "theirs" }) });
    assert.equal(await (await team.side.open()).code.conflicts(work, signal), true);
    await publish();
    await assert.rejects(
      land(team, work, { force: true }),
      /cleanly into main \(a\).*run --revise/,
    );
    assert.equal(await there("rev-parse", "main"), tip);
  });
});
