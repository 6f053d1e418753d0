import assert from "node:assert/strict";
import { recordRestack } from "../../core/actions/observation.ts";
import { reviseArtifact } from "../../core/actions/request.ts";
import { postReview } from "../../core/actions/review.ts";
import { addMember } from "../../core/actions/member.ts";
import { git } from "../../rig/git.ts";
import { startGitea } from "../../rig/gitea.ts";
import { submit } from "../../rig/model.ts";
import { scenario, signIn, startTeam } from "../daemon/team.ts";
import { onGitea } from "../forge/subjects.ts";

scenario("a stacked pull request follows the one below it, on a real Gitea", async (t) => {
  await using gitea = await startGitea();
  const forge = await onGitea(gitea);
  await using team = await startTeam({ gitUrl: forge.url });
  const { alice, index, prompter, sees } = team;
  const run = { observeMs: 200, forges: forge.forges };
  await (await team.operator({ repos: [forge.url], env: forge.env, run })).start();
  const turn = async (request, commands) => {
    (await team.cue(request)).run(`${commands}; ${submit.implementation("Work", "Done.")}`);
    const { result } = await team.reaches(request, "done");
    await postReview(alice, { subject: result, verdict: "approve" });
    return () => index.artifact(result.uri);
  };
  const movedFrom = (commit) =>
    sees(() => upper().commit !== commit && upper().stack.state === "current");
  const upperPull = async () => {
    const { base, head } = await forge.api("GET", "/pulls/2");
    await git(forge.workDir, "fetch", "origin");
    const files = await git(
      forge.workDir,
      "diff",
      "--name-only",
      `origin/${base.ref}...${head.sha}`,
    );
    return [base.ref, files];
  };
  team.hold();
  const first = await team.ask({ type: "implementation" });
  const second = await team.ask({ type: "implementation", after: first.uri });
  let lower = await turn(first, "seq 20 > numbers");
  // It edits the lower one's own lines, which a plain merge would find in conflict after a squash.
  const upper = await turn(second, "sed -i 's/^20$/twenty/' numbers; echo upper > upper");
  const outdated = upper().commit;

  await t.step("it is opened against that one's branch", async () => {
    assert.deepEqual(await upperPull(), [lower().branch, "numbers\nupper"]);
  });

  await t.step("it takes in a revision, with no turn", async () => {
    const { commit } = upper();
    const revision = await reviseArtifact(alice, { artifact: lower() });
    lower = await turn(revision, "sed -i 's/^1$/one/' numbers; echo lower > lower");
    await movedFrom(commit);
    assert.equal(upper().baseCommit, lower().commit);
    assert.deepEqual(await upperPull(), [lower().branch, "numbers\nupper"]);
  });

  await t.step("it moves onto main after a squash, and stays approved", async () => {
    const { commit } = upper();
    await forge.squash(lower());
    await movedFrom(commit);
    assert.deepEqual(await upperPull(), ["main", "numbers\nupper"]);
    assert.deepEqual([upper().approval, prompter.cues.length], ["approved", 3]);
  });

  await t.step(
    "the merger refuses a move that changed the work, and takes a true one",
    async () => {
      const env = { ...forge.env, GITEA_TOKEN: gitea.owner.token };
      const merge = ["artifact", "merge", upper().uri, "--squash", "--profile", "alice"];
      const agent = { bus: alice.bus, actor: await signIn(team.workspace, "other") };
      await addMember(alice, { did: agent.actor.did, kind: "agent", role: "member" });
      await alice.bus.sync();
      const { commit, base, baseCommit, stack: { key: onto } } = upper();
      const genuine = { artifact: upper(), onto, commit, base, baseCommit };
      // Not a commit that has landed, which the daemon would then see as merged.
      await recordRestack(agent, { ...genuine, commit: outdated });
      await sees(() => upper().commit === outdated);
      await git(
        team.machine.home,
        "config",
        "--file",
        ".gitconfig",
        `url.${forge.url.replace("//", `//acme:${gitea.owner.token}@`)}.insteadOf`,
        forge.url,
      );
      assert.match(
        (await team.machine.radial(merge, { env })).stderr,
        /more in it than the change/,
      );
      await recordRestack(agent, genuine);
      await team.machine.ok(merge, { env });
      await git(forge.workDir, "fetch", "origin");
      assert.match(
        await git(forge.workDir, "show", "origin/main:numbers"),
        /^one\n2\n[^]*\ntwenty$/,
      );
    },
  );
});
