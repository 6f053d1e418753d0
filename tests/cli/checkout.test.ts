import assert from "node:assert/strict";
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { git, startGitServer } from "../../rig/git.ts";
import { tempDir } from "../../rig/temp.ts";
import { foundTeam, words } from "./team.ts";

const BRANCH = "radial/impl-example";

Deno.test("`artifact checkout` puts an implementation in a working copy", async (t) => {
  await using server = await startGitServer();
  const { url } = await server.createRepository({ "file.txt": "base\n" });
  const { alice, bob, goal } = await foundTeam(url);
  const [cwd, theirs] = [tempDir(), tempDir()];
  await git(cwd, "clone", "--origin", "upstream", url, ".");
  await git(theirs, "clone", url, ".");
  const base = await git(cwd, "branch", "--show-current");
  const baseCommit = await git(cwd, "rev-parse", "HEAD");
  const content = () => readFileSync(join(cwd, "file.txt"), "utf8");

  async function implement(request: string, text: string, branch = BRANCH) {
    writeFileSync(join(theirs, "file.txt"), text);
    await git(theirs, "commit", "--all", "--message", text);
    await git(theirs, "push", "origin", `HEAD:refs/heads/${BRANCH}`);
    const commit = await git(theirs, "rev-parse", "HEAD");
    return bob
      .ok`artifact post --request ${request} --title It --body Done --branch ${branch} --commit ${commit}`;
  }
  const checkout = (...args: string[]) =>
    alice.machine.ok(["artifact", "checkout", ...args], { cwd });
  const v1 = await implement(
    await alice.ok`request create --goal ${goal} --type implementation`,
    "one",
  );
  const v2 = await implement(await alice.ok`request revise ${v1}`, "two");

  await t.step("it takes the recorded commit, not the branch's head", async () => {
    await checkout(v1);
    assert.equal(content(), "one");
    assert.equal(await git(cwd, "rev-parse", "--abbrev-ref", "@{upstream}"), `upstream/${BRANCH}`);
  });

  await t.step("uncommitted work is never overwritten", async () => {
    writeFileSync(join(cwd, "file.txt"), "mine");
    await alice.refused(/commit|overwritten/, words`artifact checkout ${v2}`, { cwd });
    assert.equal(content(), "mine");
    await git(cwd, "restore", "file.txt");
  });

  await t.step("a branch moves forward, and never back", async () => {
    await checkout(v2);
    assert.deepEqual([content(), await git(cwd, "branch", "--show-current")], ["two", BRANCH]);
    await alice.refused(/--detach/, words`artifact checkout ${v1}`, { cwd });
    await checkout(v1, "--detach");
    assert.equal(content(), "one");
  });

  await t.step("a record that names the base branch does not move it", async () => {
    await checkout(await implement(await alice.ok`request revise ${v2}`, "three", base));
    assert.deepEqual([content(), await git(cwd, "rev-parse", base)], ["three", baseCommit]);
  });

  await t.step("it needs a clone of the project's repository", async () => {
    const elsewhere = tempDir();
    await alice.refused(/not a git working copy/, words`artifact checkout ${v1}`, {
      cwd: elsewhere,
    });
    await git(elsewhere, "init");
    await alice.refused(/--remote/, words`artifact checkout ${v1}`, { cwd: elsewhere });
  });

  await t.step(
    "`project create` takes the working copy's origin, less its credentials",
    async () => {
      await git(
        theirs,
        "remote",
        "set-url",
        "origin",
        "https://me:token@example.com/acme/widgets.git",
      );
      const { name, gitUrl } = await alice.record(
        await alice.machine.ok(words`project create`, { cwd: theirs }),
      );
      assert.deepEqual([name, gitUrl], ["widgets", "https://example.com/acme/widgets.git"]);
    },
  );
});
