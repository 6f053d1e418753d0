import assert from "node:assert/strict";
import { existsSync, mkdirSync, readdirSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { createRepository, git, startGitServer } from "../../rig/git.ts";
import { tempDir } from "../../rig/temp.ts";
import { until } from "../../rig/until.ts";
import { allowed, artifact, BRANCH, commit, implementation } from "./setup.ts";
import { operator, signal, startTurn } from "./setup.ts";

const PUSH = "git push -q origin HEAD";
const FORCE = "git push -qf origin HEAD";
const WORKFLOW = ".github/workflows/ci.yml";
const delivery = { title: "Title", body: "Body" };

Deno.test("the git broker", async (t) => {
  const auth = { username: "operator", password: "made-up-password" };
  await using server = await startGitServer({ auth });
  const remote = await server.createRepository({ "a.txt": "a", [WORKFLOW]: "on: push" });
  const older = await git(remote.path, "rev-parse", "main");
  await remote.commit({ [WORKFLOW]: "on: pull_request" });
  const helper = `!echo username=${auth.username}; echo password=${auth.password}; :`;
  const HOME = tempDir({ ".gitconfig": `[credential]\nhelper = "${helper}"\n` });
  await using op = operator([remote.url], { env: { HOME } });
  const repository = await op.open();
  await using turn = await startTurn(repository);
  const head = (branch = BRANCH) => git(remote.path, "rev-parse", branch);
  const reset = () => turn.ok(`git fetch -q; git reset -q --hard origin/${BRANCH}`);

  await t.step("nothing is delivered before there is pushed work", async () => {
    await assert.rejects(turn.forge.deliver(delivery, signal), /is not on the remote/);
    await turn.ok(PUSH);
    await assert.rejects(turn.forge.deliver(delivery, signal), /has no commit that main lacks/);
  });

  await t.step("pushes the reserved branch with a credential that the turn lacks", async () => {
    const large = "head -c 3000000 /dev/urandom > large.bin";
    const pushed = await turn.ok(`${large}; ${commit("b.txt")}; git push -q; git rev-parse HEAD`);
    assert.equal(await head(), pushed);
    assert.match(
      await git(remote.path, "log", "-1", "--format=%B", BRANCH),
      /\nRadial-Agent: builder \(did:plc:agent\)$/,
    );
    assert.ok(!JSON.stringify([turn.forge.env, turn.forge.files]).includes(auth.password));
    const delivered = await turn.forge.deliver({ ...delivery, commit: pushed }, signal);
    const base = { base: "main", baseCommit: turn.checkout.commit };
    assert.deepEqual(delivered, { branch: BRANCH, commit: pushed, ...base });
  });

  await t.step("a delivery names the branch's head in full", async () => {
    const deliver = (more: object) => turn.forge.deliver({ ...delivery, ...more }, signal);
    await assert.rejects(deliver({ commit: older }), /is at \w{40} on the remote/);
    await assert.rejects(deliver({ commit: (await head()).slice(0, 12) }), /hex digits/);
    await assert.rejects(deliver({ branch: "main" }), /this turn's branch is/);
  });

  await t.step("a first checkout has the whole history", async () => {
    assert.equal(await turn.ok("git rev-list --count origin/main"), "2");
  });

  await t.step("passes on which of the remote's own rules a push broke", async () => {
    const said =
      "GH013: rule violations\\n\\n  ——————\\n    path: key.txt:1\\n\\nSee more\\n\\n\\n";
    const hook = join(remote.path, "hooks/pre-receive");
    mkdirSync(join(remote.path, "hooks"), { recursive: true });
    writeFileSync(hook, `#!/bin/sh\nprintf '${said}'; exit 1`, { mode: 0o755 });
    const refusal = await turn.fails(`${commit("key.txt")}; ${PUSH}`).finally(() => rmSync(hook));
    assert.match(refusal, /GH013: rule violations; path: key.txt:1; See more/);
    await reset();
  });

  await t.step("refuses every other ref, and keeps refused objects from the mirror", async () => {
    const before = await git(remote.path, "for-each-ref");
    const refused = await turn.ok(`${commit("refused.txt")}; git rev-parse HEAD`);
    for (const refs of ["HEAD:main", "HEAD:refs/tags/v1", `HEAD:${BRANCH}x`, "HEAD HEAD:other"]) {
      assert.match(await turn.fails(`git push origin ${refs}`), /may push only radial\/impl-1/);
    }
    assert.match(await turn.fails(`git push origin :${BRANCH}`), /may not delete/);
    assert.match(await turn.fails(`${commit(WORKFLOW)}; ${PUSH}`), /CI workflow file/);
    assert.equal(await git(remote.path, "for-each-ref"), before);
    const mirror = join(op.dataDir, "mirrors", readdirSync(join(op.dataDir, "mirrors"))[0]);
    await assert.rejects(git(mirror, "cat-file", "-e", refused));
    await reset();
  });

  await t.step("refuses workflows that are removed, linked or taken back in time", async () => {
    const scripts = [
      `git rm -q ${WORKFLOW}; git commit -qm Remove`,
      "git mv .github elsewhere; ln -s elsewhere .github; git add -A; git commit -qm Link",
      `git reset -q --hard ${older}; ${commit("c.txt")}`,
    ];
    for (const script of scripts) {
      assert.match(await turn.fails(`${script}; ${FORCE}`), /CI workflow file/);
      await reset();
    }
  });

  await t.step("lets the base's own workflow changes be merged in", async () => {
    await remote.commit({ [WORKFLOW]: "on: [push]" });
    await turn.ok(`git fetch -q; git merge -q --no-edit origin/main; ${PUSH}`);
  });

  await t.step("lets a turn rewrite its own commits, and nobody else's", async () => {
    await turn.ok(`git commit -q --amend -m Reworded; ${FORCE}`);
    const theirs = await remote.commit({ "human.txt": "h" }, { branch: BRANCH });
    assert.match(await turn.fails(`${commit("d.txt")}; ${FORCE}`), /someone else put on the/);
    await reset();
    assert.match(await turn.fails(`git commit -q --amend -m Mine; ${FORCE}`), /someone else/);
    assert.equal(await head(), theirs);
    await reset();
    await turn.ok(`${commit("d.txt")}; ${PUSH}`);
  });

  await t.step("another agent rewrites them only in the version that it revises", async () => {
    const amend = `git commit -q --amend --reset-author -m Again; ${FORCE}`;
    const rival = { did: "did:plc:rival" };
    await using stranger = await startTurn(repository, implementation(), rival);
    assert.match(await stranger.fails(amend), /someone else/);
    const previous = artifact({ commit: await head() });
    await using reviser = await startTurn(repository, implementation({ previous }), rival);
    await reviser.ok(amend);
    assert.match(await reviser.fails(`git reset -q --hard HEAD~2; ${FORCE}`), /someone else/);
    await reset();
  });

  await t.step("a review fetches but cannot push, and other turns have no remote", async () => {
    await using review = await startTurn(repository, { kind: "review" });
    assert.match(await review.fails(`git fetch -q; git push origin HEAD:${BRANCH}`), /only reads/);
    await using plan = await startTurn(repository, { kind: "none" });
    await plan.fails("git fetch origin");
    const headers = { authorization: `Bearer ${plan.site.token}` };
    const url = `${plan.site.endpoint.url}/git/origin.git/info/refs?service=git-upload-pack`;
    const reply = await fetch(url, { headers });
    assert.deepEqual([reply.status, await reply.text()], [404, ""]);
  });

  await t.step("pushes workflows where the operator allows it", async () => {
    op.settings.repos = [allowed(remote.url, { workflows: true })];
    await using trusted = await startTurn(await op.open());
    await trusted.ok(`${commit(WORKFLOW)}; ${PUSH}`);
    await reset();
  });

  await t.step("stops with the claim, and the token dies with the turn", async () => {
    const before = await head();
    turn.state.holds = false;
    assert.match(await turn.fails(`${commit("e.txt")}; ${PUSH}`), /no longer holds/);
    turn.state.holds = true;
    turn.end();
    assert.match(await turn.fails(PUSH), /not the token of a running turn/);
    assert.match(await turn.fails("git fetch"), /not the token of a running turn/);
    assert.equal(await head(), before);
  });
});

Deno.test("a working copy receives a branch with its files untouched, and sees it merged", async () => {
  const { workDir } = await createRepository({ "a.txt": "a" });
  await git(workDir, "config", "receive.denyCurrentBranch", "updateInstead");
  await using op = operator([workDir]);
  const repository = await op.open(`file://${workDir}/.git`);
  await using turn = await startTurn(repository);
  const head = await turn.ok(`${commit("b.txt")}; ${PUSH}; git rev-parse HEAD`);
  assert.equal(await git(workDir, "rev-parse", BRANCH), head);
  assert.ok(!existsSync(join(workDir, "b.txt")));

  await git(workDir, "checkout", BRANCH);
  assert.match(await turn.fails(`${commit("c.txt")}; ${PUSH}`), /checked out/);
  assert.ok(!existsSync(join(workDir, "c.txt")));
  const observe = () => repository.observe(artifact({ commit: head }), signal);
  assert.deepEqual(await observe(), { state: "open" });
  assert.equal(await observe(), undefined);

  await git(workDir, "checkout", "main");
  await git(workDir, "merge", "--no-ff", "--no-edit", BRANCH);
  await until(async () => (await observe())?.state === "merged");
});
