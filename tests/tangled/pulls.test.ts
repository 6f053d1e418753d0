import assert from "node:assert/strict";
import { scenario } from "../daemon/team.ts";
import { ARTIFACT, BRANCH, commit, signal } from "../forge/setup.ts";
import { git } from "../../rig/git.ts";
import { recordsOf } from "../../rig/tangled/atproto.ts";
import { TICKETS } from "../../rig/tangled/knot.ts";
import { merge, pullsOn, setState } from "../../rig/tangled/maintainer.ts";
import { startTangled } from "../../rig/tangled/server.ts";
import { asArtifact, createAgent, MODELS } from "./setup.ts";

scenario("a branch has one pull on Tangled", async (t) => {
  await using tangled = await startTangled();
  const [ann, bob] = await Promise.all([createAgent(tangled), createAgent(tangled)]);
  async function repository(model: typeof MODELS[number]) {
    const hosted = await tangled.createRepository(model, { "README.md": "Hello\n" });
    hosted.collaborators.push(ann.did, bob.did);
    return Object.assign(hosted, { pulls: () => pullsOn(hosted, [ann, bob]) });
  }
  const attestations = async () =>
    (await recordsOf(ann, "org.tangled.graph.attestation")).map(({ value }) => value);

  for (const model of MODELS) {
    const repo = await repository(model);
    const first = await ann.implement(repo, commit("a"));

    await t.step(
      `${model}: a turn that died after opening it is repeated without trace`,
      async () => {
        const before = await repo.pulls();
        assert.deepEqual(before.map(({ uri, title, target }) => [uri, title, target]), [
          [first.pull, "Greet", "trunk"],
        ]);
        assert.ok(before[0].body.includes(`A summary.\n\nRadial artifact: ${ARTIFACT}`));
        assert.equal(first.pr, `${repo.url}/pulls${model === "org.tangled" ? "/1" : ""}`);
        assert.deepEqual(await ann.implement(repo, "true"), first);
        assert.deepEqual((await repo.pulls()).map(({ value }) => value), [before[0].value]);
        assert.equal((await repo.pulls())[0].rounds.length, 1);
      },
    );

    await t.step(`${model}: a rebased revision is a new round, however long its text`, async () => {
      const [{ rounds: [round] }] = await repo.pulls();
      await repo.git.commit({ "other.txt": "Newer\n" });
      const text = { title: "👩‍👩‍👧".repeat(100), body: "語".repeat(160_000) };
      const script = `git fetch origin; git rebase origin/trunk; ${commit("b")}`;
      const second = await ann.implement(repo, script, { ...text, previous: asArtifact(first) });
      const [pull, ...others] = await repo.pulls();
      assert.deepEqual([second.pull, others, pull.rounds.length], [first.pull, [], 2]);
      assert.deepEqual(pull.rounds[0].value, round.value);
      assert.match(pull.title, /^👩/u);
      assert.equal(String(await pull.rounds[1].patch()).match(/^Subject: /gm)!.length, 2);
    });

    await t.step(`${model}: once it is closed, a revision opens one that links to it`, async () => {
      await setState(repo, (await repo.pulls())[0], "closed");
      const next = await ann.implement(repo, commit("c"), { previous: asArtifact(first) });
      await ann.implement(repo, commit("d"), { previous: asArtifact(next) });
      const [, successor, ...others] = await repo.pulls();
      assert.deepEqual([successor.uri, successor.rounds.length, others], [next.pull, 2, []]);
      assert.ok(successor.body.includes(`Continues ${first.pull}`));
    });

    await t.step(`${model}: the daemon changes its base, then closes it`, async () => {
      const { uri } = (await repo.pulls())[1];
      const head = await git(repo.git.path, "rev-parse", BRANCH);
      const pull = { branch: BRANCH, commit: head, pullRecord: uri };
      const actor = { profile: "builder", did: ann.did };
      const closing = { actor, reason: "Not chosen.", deleteBranch: true };
      await using side = ann.start(repo.url);
      const opened = await side.open();
      const another = { ...pull, branch: "radial/impl-2" };
      assert.equal(await opened.closePull(another, closing, signal), undefined);
      assert.equal(await opened.retargetPull(pull, { actor, base: "next" }, signal), "open");
      assert.equal((await repo.pulls())[1].target, "next");
      assert.equal(await opened.closePull(pull, closing, signal), "closed");
      assert.equal(await git(repo.git.path, "branch", "--list", BRANCH), "");
      assert.equal((await opened.observe(asArtifact({ pull: uri }), signal))?.state, "closed");
    });
  }

  for (const model of MODELS) {
    await t.step(
      `${model}: a merged pull is not opened again, nor its commits resent`,
      async () => {
        const repo = await repository(model);
        const first = await ann.implement(repo, commit("a"));
        await merge(repo, (await repo.pulls())[0]);
        assert.deepEqual(await ann.implement(repo, "true"), first);
        const role = { previous: asArtifact(first) };
        await assert.rejects(
          ann.implement(repo, commit("b"), role),
          /trunk already has the change/,
        );
        await ann.implement(repo, "git fetch origin; git rebase origin/trunk", role);
        const pulls = await repo.pulls();
        assert.deepEqual(pulls.map(({ rounds }) => rounds.length), [1, 1]);
        assert.deepEqual(String(await pulls[1].rounds[0].patch()).match(/Change \w/g), [
          "Change b",
        ]);
      },
    );
  }

  for (const [how, known] of [["a revision", true], ["a crash", false]] as const) {
    await t.step(`sh.tangled: another agent, after ${how}, opens one successor`, async () => {
      const repo = await repository("sh.tangled");
      const first = await ann.implement(repo, commit("a"));
      const role = known ? { previous: asArtifact(first) } : {};
      const second = await bob.implement(repo, commit("b"), role);
      assert.equal((await bob.implement(repo, commit("c"), role)).pull, second.pull);
      const [old, successor, ...others] = await repo.pulls();
      assert.deepEqual([old.rounds.length, successor.rounds.length, others], [1, 2, []]);
      assert.ok(successor.uri.startsWith(`at://${bob.did}/`));
      assert.deepEqual(successor.value.references, [first.pull]);
      assert.deepEqual(successor.value.source, { branch: BRANCH });
      assert.ok(successor.body.includes(`Continues ${first.pull}`));
    });
  }

  await t.step("org.tangled: another agent continues the ticket, and no stranger's", async () => {
    const repo = await repository("org.tangled");
    const body = { text: `Radial branch: \`${BRANCH}\`` };
    for (const rkey of ["1", "2"]) {
      const decoy = { title: { text: "Mine" }, body, state: "open", targetBranch: "trunk" };
      repo.store(TICKETS, rkey, decoy, "did:plc:stranger");
    }
    const first = await ann.implement(repo, commit("a"));
    const second = await bob.implement(repo, commit("b"), { title: "Reworded" });
    const pulls = await repo.pulls();
    assert.deepEqual(pulls.map(({ rounds }) => rounds.length), [0, 0, 2]);
    assert.deepEqual([second.pull, pulls[2].title], [first.pull, "Greet"]);
    const base = await git(repo.git.path, "rev-parse", "trunk");
    const { base: from, head, source } = pulls[2].rounds[1].value;
    assert.deepEqual([from.oid, head.oid, source.branch], [base, second.commit, BRANCH]);

    const written = repo.receipts.filter(({ editor }) => editor === ann.did);
    const attested = (await attestations()).filter(({ subject }) => subject.uri.includes(repo.did));
    assert.equal(written.length, 2);
    assert.deepEqual(
      new Set(attested.map(({ subject, change }) => [subject.uri, subject.cid, change].join())),
      new Set(
        written.map((receipt) => [receipt.uri, receipt.cid, receipt["x-tngl-change"]].join()),
      ),
    );

    repo.ownTicketsOnly = true;
    const third = await bob.implement(repo, commit("c"), { previous: asArtifact(second) });
    const again = await bob.implement(repo, "true", { previous: asArtifact(second) });
    const [successor, ...others] = (await repo.pulls()).slice(3);
    assert.deepEqual([third.pull, again.pull, others], [successor.uri, successor.uri, []]);
    assert.ok(successor.body.includes(`Continues ${first.pull}`));
  });

  await t.step("org.tangled: a write whose reply is lost is found and attested", async () => {
    const repo = await repository("org.tangled");
    tangled.faults.lose = "com.atproto.repo.createRecord";
    await assert.rejects(ann.implement(repo, commit("a")), /502/);
    tangled.faults.lose = "org.tangled.review.submitPatch";
    await assert.rejects(ann.implement(repo, "true"), /502/);
    await ann.implement(repo, "true");
    assert.deepEqual((await repo.pulls()).map(({ rounds }) => rounds.length), [1]);
    const attested = (await attestations()).map(({ subject }) => subject.cid);
    const written = repo.receipts.filter(({ editor }) => editor === ann.did);
    assert.deepEqual(written.map(({ cid }) => attested.includes(cid)), [true, true]);
  });

  await t.step(
    "a repository that moves to org.tangled gets a ticket for its old pull",
    async () => {
      const repo = await repository("sh.tangled");
      const first = await ann.implement(repo, commit("a"));
      await tangled.declare(repo);
      const second = await ann.implement(repo, commit("b"), { previous: asArtifact(first) });
      assert.equal(second.pull, `at://${repo.did}/${TICKETS}/1`);
      assert.ok((await repo.pulls())[0].body.includes(`Continues ${first.pull}`));
    },
  );
});
