import assert from "node:assert/strict";
import { scenario } from "../daemon/team.ts";
import { commit, implementation, signal, startTurn } from "../forge/setup.ts";
import { git } from "../../rig/git.ts";
import { applied, pullsOn } from "../../rig/tangled/maintainer.ts";
import { startTangled } from "../../rig/tangled/server.ts";
import { createAgent, MODELS } from "./setup.ts";

const FILES = {
  "notes.txt": "A line of text.\n".repeat(40),
  "old name.txt": "Some other text.\n".repeat(40),
  "long.txt": "More than git reads to tell text from binary.\n".repeat(400),
  "dos [1] *\\é.txt": "one\r\ntwo\r\n",
};

const BINARY = String.raw`
head -c 3000 /dev/urandom > logo.bin; git add -A; git commit -qm Binary
printf 'nul\0byte\n' >> notes.txt; git commit -qam 'NUL byte'
git mv 'old name.txt' 'new name.txt'; git commit -qm Rename`;

const AWKWARD = String.raw`
printf 'late\0nul\n' >> long.txt; git commit -qam 'A NUL that git does not notice'
printf 'three\r\n' >> dos*; printf 'new\r\n' > 'new dos.bat'; git add -A; git commit -qm CRLF
printf 'caf\351\n' > latin1.txt; printf 'no newline' > bare; chmod +x bare; ln -s bare link
git add -A; git commit -qm 'Odd files' -m 'From here on
---
more'`;

scenario("a pull on Tangled holds the whole branch or is refused", async (t) => {
  await using tangled = await startTangled();
  const agent = await createAgent(tangled);
  async function repository(model: typeof MODELS[number]) {
    const hosted = await tangled.createRepository(model, FILES);
    hosted.collaborators.push(agent.did);
    return hosted;
  }

  for (const model of MODELS) {
    await t.step(`${model}: binary files, NUL bytes and renames apply with git am`, async () => {
      const repo = await repository(model);
      const script = model === "sh.tangled" ? BINARY + AWKWARD : BINARY;
      const delivered = await agent.implement(repo, script);
      const [pull] = await pullsOn(repo, [agent]);
      assert.equal(
        await git(await applied(repo, pull), "rev-parse", "HEAD^{tree}"),
        await git(repo.git.path, "rev-parse", `${delivered.commit}^{tree}`),
      );
      const patch = String(await pull.rounds[0].patch());
      assert.match(patch, /^rename from old name.txt$/m);
      if (model === "sh.tangled") assert.match(patch, /^\+no newline$/m);
    });

    await t.step(
      `${model}: a merge commit is refused, and the rebase it asks for is not`,
      async () => {
        const repo = await repository(model);
        await using side = agent.start(repo.url);
        await using turn = await startTurn(await side.open(), implementation(), agent);
        assert.match(
          turn.forge.instructions,
          /git rebase origin\/trunk.*Never make a merge commit/,
        );
        assert.match(turn.forge.instructions, /public on Tangled/);
        await repo.git.commit({ "other.txt": "Newer\n" });
        await turn.ok(
          `${commit("a")}; git fetch origin; git merge origin/trunk; git push origin HEAD`,
        );
        const submit = () => turn.forge.deliver({ title: "Greet", body: "Hello" }, signal);
        const { message } = await submit().then(() => assert.fail("it was accepted"), (e) => e);
        assert.match(message, /is a merge commit/);
        assert.deepEqual(await pullsOn(repo, [agent]), []);

        await turn.ok(message.match(/(?<=`)git [^`]+/g).join("; "));
        turn.state.holds = false;
        await assert.rejects(submit(), /no longer holds/);
        turn.state.holds = true;
        await submit();
        assert.equal((await pullsOn(repo, [agent])).length, 1);
      },
    );
  }

  const repo = await repository("sh.tangled");
  await using side = agent.start(repo.url);
  await using turn = await startTurn(await side.open(), implementation(), agent);
  const quoting = (text: string) => `echo x > x; git add x; git commit -qm Title -m '${text}'`;
  const refusals: [string, string, RegExp][] = [
    [
      "an empty commit",
      `git commit -q --allow-empty -m Nothing; ${commit("a")}`,
      /changes nothing|is empty/,
    ],
    ["a message that starts another patch", quoting(`From ${"a".repeat(40)} Mon`), /would split/],
    [
      "a message that holds a diff",
      quoting(
        "diff --git a/y b/y\nnew file mode 100644\n--- /dev/null\n+++ b/y\n@@ -0,0 +1 @@\n+y",
      ),
      /other files than the branch has/,
    ],
    [
      "a patch too large for a PDS",
      "head -c 5500000 /dev/urandom > big; git add big; git commit -qm Big",
      /over 5 MiB when compressed/,
    ],
    [
      "too many commits",
      "c=HEAD; for i in $(seq 251); do c=$(git commit-tree -p $c -m $i HEAD^{tree}); done; git reset -q $c",
      /over 250 commits/,
    ],
  ];
  for (const [name, script, reason] of refusals) {
    await t.step(`sh.tangled: ${name} is refused`, async () => {
      await turn.ok(`git reset -q --hard origin/trunk; ${script}; git push --force origin HEAD`);
      await assert.rejects(turn.forge.deliver({ title: "Greet", body: "Hello" }, signal), reason);
      assert.deepEqual(await pullsOn(repo, [agent]), []);
    });
  }
});
