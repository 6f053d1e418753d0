import assert from "node:assert/strict";
import { existsSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import process from "node:process";
import { branchObserver } from "../../daemon/forge/plain.ts";
import { GitStore } from "../../daemon/git/store.ts";
import { operatorRemote } from "../../daemon/git/remote.ts";
import { parseGitUrl } from "../../core/git/url.ts";
import { createRepository, git } from "../../rig/git.ts";
import { tempDir } from "../../rig/temp.ts";
import { artifact, BRANCH, commit, implementation, operator, signal, startTurn } from "./setup.ts";

const DELIVERY = { title: "", body: "" };
const LINES = Array.from({ length: 30 }, (_, n) => `line ${n}\n`).join("");

/** A working copy on `main`. */
async function workingCopy() {
  const { workDir: path } = await createRepository({ a: LINES, b: LINES });
  await git(path, "remote", "remove", "origin");
  const here = (...args: string[]) => git(path, ...args);
  return {
    path,
    git: here,
    async save(files: Record<string, string>) {
      for (const [name, text] of Object.entries(files)) writeFileSync(join(path, name), text);
      await here("add", "--all");
      await here("commit", "-m", `Change ${Object.keys(files)}`);
      return await here("rev-parse", "HEAD");
    },
    async forget(branch: string) {
      await here("branch", "-D", branch);
      await here("reflog", "expire", "--expire=now", "--all");
      await here("gc", "--prune=now");
    },
  };
}

Deno.test("a turn keeps to its request's base", async (t) => {
  const copy = await workingCopy();
  await copy.git("switch", "-c", "feat/x");
  const feature = await copy.save({ feature: "x" });
  await copy.git("switch", "main");
  await using op = operator([copy.path]);
  const repository = await op.open();
  const at = { base: "feat/x", baseCommit: feature };
  const has = ({ dir }, file: string) => existsSync(join(dir, file));
  let first;

  await t.step("it goes on while that branch is squashed into main and deleted", async () => {
    await using turn = await startTurn(repository, implementation(), { at });
    assert.deepEqual([turn.checkout.base, turn.checkout.commit], ["feat/x", feature]);
    // This has the mirror made, as it soon is without a fetch.
    await turn.ok("git fetch -q origin");
    await copy.git("merge", "--squash", "feat/x");
    await copy.git("commit", "-m", "Feature");
    await copy.forget("feat/x");
    await turn.ok(`${commit("work")}; git push origin HEAD`);
    first = await turn.forge.deliver(DELIVERY, signal);
    assert.deepEqual([first.base, first.baseCommit], ["main", feature]);
  });

  await t.step("a base that was merged gives way to main, and any other is refused", async () => {
    const { base, notes } = await repository.checkout(at, signal);
    assert.deepEqual([base, notes.length], ["main", 1]);
    await copy.git("switch", "-c", "abandoned");
    const baseCommit = await copy.save({ idea: "y" });
    await copy.git("switch", "main");
    await copy.git("branch", "-D", "abandoned");
    for (const wanted of [{ base: "abandoned", baseCommit }, { base: "mian" }]) {
      await assert.rejects(repository.checkout(wanted, signal), /no branch "\w+", the base of/);
    }
    const detached = await repository.checkout({ baseCommit }, signal);
    assert.deepEqual([detached.commit, has(detached, "idea")], [baseCommit, true]);
  });

  await t.step("a revision has the earlier code, though its branch is gone for good", async () => {
    await copy.forget(BRANCH);
    await using turn = await startTurn(repository, implementation({ previous: artifact(first) }));
    assert.equal(turn.checkout.commit, first.commit);
    await turn.ok(`${commit("more")}; git push origin HEAD`);
    await copy.git("cat-file", "-e", `${BRANCH}:work`);
  });

  await t.step("a person's version is what a revision starts from", async () => {
    await copy.git("switch", "-c", "mine");
    const mine = await copy.save({ byHand: "z" });
    await copy.git("switch", "main");
    for (const previous of [{ branch: "mine" }, { branch: "mine", commit: mine }]) {
      const checkout = await repository.checkout({ branch: "radial/impl-2", previous }, signal);
      assert.equal(checkout.commit, mine);
    }
    const previous = artifact({ branch: "mine", commit: mine });
    await using turn = await startTurn(repository, implementation({ previous }));
    const [, advice] = /`(git merge .*)`/.exec(turn.checkout.notes.join())!;
    await turn.ok(`${advice}; git push origin HEAD; test -f byHand; ! test -f work`);
  });

  await t.step("a revision of merged work starts from the base", async () => {
    await copy.git("merge", "--squash", "mine");
    const head = await copy.save({});
    const previous = { branch: "mine", commit: await copy.git("rev-parse", "mine") };
    const checkout = await repository.checkout({ branch: "radial/impl-2", previous }, signal);
    assert.equal(checkout.commit, head);
  });

  await t.step("an agent's branch as the base supplies no configuration", async () => {
    const { atBase, trusted, baseCommit } = await repository.checkout({ base: BRANCH }, signal);
    assert.equal(baseCommit, await copy.git("rev-parse", BRANCH));
    assert.deepEqual([atBase, trusted], [false, await copy.git("merge-base", "main", BRANCH)]);
  });
});

Deno.test("work is merged when its base has it, by any route", async (t) => {
  const copy = await workingCopy();
  const start = await copy.git("rev-parse", "HEAD");
  await copy.git("switch", "-c", BRANCH);
  const edit = (line: number, text: string, from = LINES) => from.replace(`line ${line}\n`, text);
  await copy.save({ a: edit(10, "first\n") });
  const work = await copy.save({ a: edit(10, "second\n"), new: "new" });
  const store = new GitStore({ dataDir: tempDir(), owner: undefined, log: assert.fail });
  await using _ = { [Symbol.asyncDispose]: () => store.close() };
  const remote = operatorRemote(parseGitUrl(copy.path), { PATH: process.env.PATH });
  const mirror = await store.mirror("key", () => Promise.resolve(remote));
  const state = async (fields = {}) =>
    (await branchObserver(0)(
      artifact({ commit: work, base: "main", ...fields }),
      { mirror },
      signal,
    ))
      ?.state;
  const squash = async () => (await copy.git("merge", "--squash", BRANCH), copy.save({}));

  const routes: [string, string, () => Promise<unknown>][] = [
    ["a merge", "merged", () => copy.git("merge", "-m", "Merge", BRANCH)],
    ["a squash", "merged", squash],
    ["a cherry-pick or rebase", "merged", () => copy.git("cherry-pick", `${start}..${BRANCH}`)],
    ["a squash whose lines have changed since", "merged", async () => {
      await squash();
      await copy.save({ a: "rewritten" });
    }],
    ["only the first commit", "open", () => copy.git("cherry-pick", `${BRANCH}~`)],
    [
      "the same lines in another place",
      "open",
      () => copy.save({ a: edit(20, "second\n"), new: "new" }),
    ],
    ["trying it on another branch", "open", () => copy.git("switch", "-c", "try", BRANCH)],
  ];
  for (const [route, expected, take] of routes) {
    await t.step(`${route}: ${expected}`, async () => {
      await copy.git("switch", "-C", "main", start);
      await copy.save({ a: edit(12, "nearby\n"), b: route });
      assert.equal(await state(), "open");
      await take();
      assert.equal(await state(), expected);
    });
  }

  await t.step("what is checked out never stands in for an unknown or deleted base", async () => {
    for (const base of [undefined, "gone"]) assert.equal(await state({ base }), "open");
    assert.equal(await state({ base: "try" }), "merged");
  });

  await t.step("a squash is seen after the branch is deleted", async () => {
    await copy.git("switch", "main");
    await squash();
    await copy.git("branch", "-D", "try");
    await copy.forget(BRANCH);
    assert.equal(await state(), "merged");
  });
});
