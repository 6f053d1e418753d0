import assert from "node:assert/strict";
import { createRepository } from "../../rig/git.ts";
import { commit, operator, startTurn } from "./setup.ts";

const TRAILER = "Radial-Agent: builder (did:plc:agent)";
const install = (path: string, body: string) =>
  `mkdir -p "$(dirname ${path})"; printf '#!/bin/sh\\n%s\\n' '${body}' > ${path}; chmod +x ${path}`;

Deno.test("a turn's git", async (t) => {
  const remote = await createRepository({ ".gitignore": ".husky\n" });
  await using op = operator([remote.path]);
  await using turn = await startTurn(await op.open());
  const message = () => turn.ok("git log -1 --format=%B");

  await t.step("runs hooks in .git/hooks, and adds the trailer", async () => {
    await turn.ok(install(".git/hooks/prepare-commit-msg", 'sed -i "1s/^/[app] /" "$1"'));
    await turn.ok(commit("a"));
    assert.equal(await message(), `[app] Change a\n\n${TRAILER}`);
  });

  await t.step("runs hooks that core.hooksPath names, and still adds the trailer", async () => {
    await turn.ok(
      install(".husky/_/pre-commit", 'test ! -f bad || { echo "no bad files"; exit 1; }'),
    );
    await turn.ok("git config core.hooksPath .husky/_");
    assert.match(await turn.fails(commit("bad")), /no bad files/);
    await turn.ok("git rm -qf bad; mkdir sub; cd sub; touch b; git add b; git commit -qm Good");
    assert.equal(await message(), `Good\n\n${TRAILER}`);
    await turn.ok("git commit -q --no-verify --allow-empty -m Unchecked");
    assert.equal(await message(), `Unchecked\n\n${TRAILER}`);
  });

  await t.step("gives pre-push its refs, and obeys it", async () => {
    await turn.ok(install(".husky/_/pre-push", 'read from id to old; echo "not to $to"; exit 1'));
    assert.match(await turn.fails("git push origin HEAD"), /not to refs\/heads\/radial\/impl-1/);
  });

  await t.step("leaves other repositories alone", async () => {
    const made = "git init -q ~/other; cd ~/other; git commit -q --allow-empty -m Plain";
    assert.equal(await turn.ok(`${made}; git log -1 --format=%B`), "Plain");
  });

  await t.step("opens no editor or pager, and makes no commit without a message", async () => {
    const waiting = "export EDITOR=false VISUAL=false PAGER=false TERM=xterm";
    await turn.ok(`${waiting}; git revert HEAD~; git rebase -q -i HEAD~; git -p log`);
    assert.match(await turn.fails(`${waiting}; git commit --allow-empty`), /empty commit message/);
  });
});
