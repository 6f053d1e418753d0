import assert from "node:assert/strict";
import { chmodSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import process from "node:process";
import { output } from "../../rig/child.ts";
import { git } from "../../rig/git.ts";
import { startGitHub } from "../../rig/github/server.ts";
import { tempDir } from "../../rig/temp.ts";
import { allowed, BRANCH, commit, operator, startTurn } from "./setup.ts";

const EMAIL = "operator@example.test";
const ROOT = join(import.meta.dirname!, "../..");

Deno.test("commits are signed with a key that the turn never has", async (t) => {
  await using github = await startGitHub();
  const repo = await github.createRepository("acme/app", { a: "a" });
  repo.requiresSignatures = true;
  const HOME = tempDir({
    ".gitconfig": `[user]\nemail = ${EMAIL}\nsigningKey = ~/key\n[gpg]\nformat = ssh\n`,
    radial: `#!/bin/sh\nHOME='${process.env.HOME}' DENO_DIR='${process.env.DENO_DIR ?? ""}' ` +
      `exec '${Deno.execPath()}' run -A -c '${ROOT}/deno.json' '${ROOT}/sidecar/main.ts' "$@"`,
  });
  const [key, signers] = [join(HOME, "key"), join(HOME, "signers")];
  chmodSync(join(HOME, "radial"), 0o755);
  await output(["ssh-keygen", "-t", "ed25519", "-N", "", "-f", key]);
  writeFileSync(signers, `${EMAIL} ${readFileSync(`${key}.pub`, "utf8")}`);
  const path = `${HOME}:${process.env.PATH}`;
  const start = (sign?: true | string, env: object = { HOME }) =>
    operator([repo.url], {
      repos: [allowed(repo.url, { sign })],
      forges: github.forges,
      env: { ...github.env, ...env },
    });
  const onRemote = (format: string) =>
    git(repo.git.path, "-c", `gpg.ssh.allowedSignersFile=${signers}`, "log", "-1", format, BRANCH);

  await t.step("no turn starts that could not sign where it must", async () => {
    for (
      const [side, refusal] of [
        [start(), /only signed commits.*--sign/],
        [start(join(HOME, "absent")), /ssh-keygen could not sign with .*absent/],
        [start(key, {}), /git config --global user\.email/],
      ] as const
    ) {
      await using op = side;
      assert.match((await op.open()).pushRefusal!, refusal);
    }
  });

  await using op = start(true);
  const repository = await op.open();
  await using turn = await startTurn(repository, undefined, { path });

  await t.step("git verifies the signature, and the agent is still the author", async () => {
    await turn.ok(`${commit("b")}; git push -q origin HEAD`);
    assert.equal(await onRemote("--format=%G? %GS %ce %an"), `G ${EMAIL} ${EMAIL} builder`);
    const secret = readFileSync(key, "utf8").split("\n")[2];
    assert.ok(!JSON.stringify([turn.forge.env, turn.forge.files]).includes(secret));
  });

  await t.step("an unsigned commit is refused with a command that mends it", async () => {
    const said = await turn.fails(`${commit("c")} --no-gpg-sign; git push origin HEAD`);
    await turn.ok(`${/is not signed.*`(.*)`/.exec(said)![1]}; git push -q origin HEAD`);
    assert.equal(await onRemote("--format=%G? %s"), "G Change c");
  });

  await t.step("a tag, or a commit under another name, is not signed", async () => {
    for (
      const script of [
        "git tag -s v1 -m v1",
        `export GIT_COMMITTER_NAME=Op; ${commit("d")}`,
        `git commit -m Theirs --author 'Op <${EMAIL}>'`,
        "printf 'caf\\351' | git -c i18n.commitEncoding=latin1 commit -F -",
      ]
    ) assert.match(await turn.fails(script), /failed to sign/);
    assert.match(turn.forge.instructions, /signed for you, unless a person is their author/);
  });

  await t.step("a later turn may rewrite the agent's commits, but not the operator's", async () => {
    await using next = await startTurn(repository, undefined, { path });
    await next.ok("git commit -q --amend -m Reworded; git push -qf origin HEAD");
    const { workDir } = repo.git;
    await git(workDir, "pull", "-q", "origin", BRANCH);
    await output(["git", "-c", "user.name=Op", "commit", "--amend", "-m", "Mine"], {
      cwd: workDir,
      env: { PATH: process.env.PATH, HOME },
    });
    await git(workDir, "push", "-f", "origin", `HEAD:${BRANCH}`);
    assert.match(await next.fails("git fetch -q; git push -f origin HEAD"), /would discard/);
  });
});
