import assert from "node:assert/strict";
import { createAttempts, pickAttempt } from "../../core/actions/attempts.ts";
import { reviseArtifact } from "../../core/actions/request.ts";
import { postReview } from "../../core/actions/review.ts";
import { writeOne } from "../../core/actions/write.ts";
import { attemptsIn } from "../../core/fold/attempts.ts";
import { git } from "../../rig/git.ts";
import { startGitea } from "../../rig/gitea.ts";
import { submit } from "../../rig/model.ts";
import { scenario, startTeam } from "../daemon/team.ts";
import { onGitea } from "../forge/subjects.ts";

scenario("rival and recurring work, on a real Gitea", async (t) => {
  await using gitea = await startGitea();
  const forge = await onGitea(gitea);
  await using team = await startTeam({ gitUrl: forge.url });
  const { alice, goal, index, machine, sees } = team;
  const run = { observeMs: 300, forges: forge.forges };
  await (await team.operator({ repos: [forge.url], env: forge.env, run })).start();
  team.hold();
  const type = "implementation";
  const turn = async (request, commands) => {
    (await team.cue(request)).run(`${commands}; ${submit.implementation("Work", "Done.")}`);
    const { result } = await team.reaches(request, "done");
    return () => index.unit(result.uri).versions.at(-1);
  };
  const approve = (head) => postReview(alice, { subject: head(), verdict: "approve" });
  const pullOf = (head) => forge.api("GET", `/pulls/${head().pr.split("/").at(-1)}`);
  const env = { ...forge.env, GITEA_TOKEN: gitea.owner.token };
  const withToken = forge.url.replace("//", `//acme:${gitea.owner.token}@`);
  await git(
    machine.home,
    "config",
    "--file",
    ".gitconfig",
    `url.${withToken}.insteadOf`,
    forge.url,
  );
  const merge = (head, ...flags) =>
    machine.ok(["artifact", "merge", head().uri, "--squash", "--profile", "alice", ...flags], {
      env,
    });

  await t.step("a pick closes the other attempt's pull, and deletes its branch", async () => {
    const { uri } = await createAttempts(alice, { target: goal, type, attempts: 2 });
    const rivals = attemptsIn(index.target(goal), uri);
    const [lost, kept] = await Promise.all(rivals.map((it) => turn(it, `touch ${it.id}`)));
    await pickAttempt(alice, { request: rivals[1].uri });
    await sees(() => lost().pull?.state === "closed");
    assert.deepEqual([(await pullOf(lost)).state, (await pullOf(kept)).state], ["closed", "open"]);
    const left = await git(forge.workDir, "ls-remote", "origin", lost().branch, kept().branch);
    assert.equal(left.split("\t").at(-1), `refs/heads/${kept().branch}`);
    assert.equal(left.split("\n").length, 1);
  });

  await t.step("merging a scheduled run leaves its goal open", async () => {
    // Daily, twelve hours from now, and signed three days ago.
    const cron = `0 ${(new Date().getUTCHours() + 12) % 24} * * *`;
    const createdAt = new Date(Date.now() - 3 * 86_400_000).toISOString();
    await writeOne(alice, "schedule", { goal, type, cron, timezone: "UTC", runs: 9, createdAt });
    const { uri } = await sees(() => index.schedules()[0]?.last);
    const head = await turn(index.request(uri), "touch tidy");
    await approve(head);
    await merge(head, "--close-goal");
    await sees(() => head().pull?.state === "merged");
    assert.deepEqual([index.target(goal).goal.state, index.schedules()[0].state], [
      "live",
      "active",
    ]);
  });

  await t.step("work on two predecessors that conflict reaches main", async () => {
    const before = [await team.ask({ type }), await team.ask({ type })];
    const last = await team.ask({ type, after: before.map(({ uri }) => uri) });
    const [left, right] = await Promise.all(
      before.map((it, at) => turn(it, `echo ${at} > routes`)),
    );
    await approve(left);
    await approve(right);
    const joined = await turn(last, `git merge ${right().commit}; echo both > routes`);
    await sees(() => joined().stack.state === "current");
    await approve(joined);
    assert.equal(joined().base, left().branch);
    await assert.rejects(merge(joined), /stands on/);

    const update = async (head, commands) => {
      const { unit } = head();
      const asked = () => index.requests({ states: ["open"] }).find((it) => it.unit === unit);
      await turn(await sees(asked), commands);
      await sees(() => (head().stack?.state ?? "current") === "current");
      assert.equal(head().approval, "unreviewed");
      await approve(head);
    };
    await merge(left);
    // It follows nothing, so it has no allowance of updates.
    await reviseArtifact(alice, { artifact: right(), body: "Take in main." });
    await update(right, "git merge origin/main; echo 01 > routes");
    await update(joined, `git merge ${right().commit}; echo both > routes`);
    await merge(right);
    await sees(() => joined().base === "main" && joined().stack.state === "current");
    await merge(joined);
    await git(forge.workDir, "fetch", "origin");
    assert.equal(await git(forge.workDir, "show", "origin/main:routes"), "both");
  });
});
