import assert from "node:assert/strict";
import { existsSync, readdirSync, readFileSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import process from "node:process";
import { pushObstacle } from "../../daemon/forge/allow.ts";
import { PREPARED_PER_REPOSITORY } from "../../daemon/git/checkouts.ts";
import { MAX_PACKS } from "../../daemon/git/packs.ts";
import { GitStore } from "../../daemon/git/store.ts";
import { operatorRemote } from "../../daemon/git/remote.ts";
import { parseGitUrl } from "../../core/git/url.ts";
import { createRepository, git, startGitServer } from "../../rig/git.ts";
import { tempDir } from "../../rig/temp.ts";
import { until } from "../../rig/until.ts";
import { BRANCH, commit, operator, signal, startTurn } from "./setup.ts";

const inside = (dir: string, ...args: string[]) => git(dir, `--git-dir=${dir}/.git`, ...args);
const read = (dir: string, file: string) => readFileSync(join(dir, file), "utf8");

function trees(dataDir: string): string[] {
  const work = join(dataDir, "work", "checkouts");
  return readdirSync(work).flatMap((run) =>
    readdirSync(join(work, run)).filter((name) => name.startsWith("tree-"))
      .map((name) => join(work, run, name))
  );
}

Deno.test("checkouts follow the remote", async (t) => {
  const files = { "a.txt": "one", "dir/b.txt": "b", "run.sh": "#!/bin/sh" };
  const remote = await createRepository(files, { branch: "release/tr'unk" });
  const owner = process.getuid!() === 0 ? { uid: 1000, gid: 1000 } : undefined;
  await using op = operator([remote.path], { owner });
  const repository = await op.open();
  const taken: string[] = [];
  const checkout = async (at = {}) => {
    const result = await repository.checkout(at, signal);
    taken.push(result.dir);
    assert.equal(await inside(result.dir, "rev-parse", "HEAD"), result.commit);
    for (const name of readdirSync(result.dir, { recursive: true })) {
      const { uid, nlink, mode } = statSync(join(result.dir, String(name)));
      assert.equal(uid, owner?.uid ?? process.getuid!(), String(name));
      assert.ok(nlink === 1 || mode & 0o40000, `${name} is shared`);
    }
    assert.equal(await inside(result.dir, "status", "--porcelain"), "");
    return result;
  };
  const spare = () => trees(op.dataDir).filter((dir) => !taken.includes(dir));

  await t.step("the first is on the discovered default branch", async () => {
    const { dir, base } = await checkout();
    assert.equal(base, "release/tr'unk");
    assert.equal(await inside(dir, "branch", "--show-current"), base);
    assert.ok(statSync(join(dir, "run.sh")).mode & 0o100);
  });

  await t.step("a prepared one is moved to a commit made after it", async () => {
    await until(() => spare().length === PREPARED_PER_REPOSITORY);
    const prepared = spare();
    await git(remote.workDir, "rm", "-r", "dir");
    const head = await remote.commit({ "a.txt": "two", "new/c.txt": "c" });
    const { dir, commit } = await checkout();
    assert.ok(prepared.includes(dir));
    assert.deepEqual([commit, read(dir, "a.txt")], [head, "two"]);
    assert.ok(!existsSync(join(dir, "dir")));
    assert.equal(await inside(dir, "rev-list", "--count", "HEAD"), "2");
    assert.ok(!existsSync(join(dir, ".git/objects/info/alternates")));
    await inside(dir, "fsck", "--full");
  });

  await t.step("a branch starts from the base, or goes on from the remote's", async () => {
    const fresh = await checkout({ branch: BRANCH });
    assert.equal(await inside(fresh.dir, "branch", "--show-current"), BRANCH);
    assert.equal(fresh.commit, await git(remote.path, "rev-parse", "HEAD"));
    const head = await remote.commit({ "work.txt": "w" }, { branch: BRANCH });
    assert.equal((await checkout({ branch: BRANCH })).commit, head);
  });

  await t.step("a commit is found even when no branch holds it", async () => {
    const lost = await remote.commit({ "lost.txt": "l" }, { branch: "gone" });
    await git(remote.path, "update-ref", "-m", "keep", "refs/pull/1/head", lost);
    await git(remote.path, "branch", "-D", "gone");
    assert.equal(read((await checkout({ commit: lost })).dir, "lost.txt"), "l");
    await assert.rejects(checkout({ commit: "1".repeat(40) }), /has no commit 1111/);
  });

  await t.step("turns at once get a checkout each, and the spares stay bounded", async () => {
    const all = await Promise.all([1, 2, 3, 4].map(() => checkout()));
    assert.equal(new Set(all.map(({ dir }) => dir)).size, 4);
    await until(() => spare().length === PREPARED_PER_REPOSITORY);
  });

  await t.step("a change of default branch is noticed, and a project's own wins", async () => {
    const head = await remote.commit({ "next.txt": "n" }, { branch: "next" });
    await git(remote.path, "symbolic-ref", "HEAD", "refs/heads/next");
    const moved = await checkout();
    assert.deepEqual([moved.base, moved.commit], ["next", head]);
    const chosen = await op.open(remote.path, remote.branch);
    assert.equal((await chosen.checkout({}, signal)).base, remote.branch);
    const missing = await op.open(remote.path, "absent");
    await assert.rejects(missing.checkout({}, signal), /has no branch "absent"/);
  });

  await t.step("options are refused as branches and commits", async () => {
    await assert.rejects(checkout({ branch: "--upload-pack=x" }), /option/);
    await assert.rejects(checkout({ commit: "--all" }), /hex digits/);
    assert.deepEqual(op.logged.filter((line) => !line.includes("absent")), []);
  });
});

Deno.test("an empty repository is explained, and works once it has a SHA-256 commit", async () => {
  const path = tempDir();
  await git(path, "init", "--object-format=sha256", "--initial-branch=main");
  await using op = operator([path]);
  const repository = await op.open();
  await assert.rejects(repository.checkout({}, signal), /has no commits; push a first commit/);
  await git(path, "commit", "--allow-empty", "-m", "First");
  for (const file of ["first.txt", "second.txt"]) {
    await using turn = await startTurn(repository);
    const head = await turn.ok(`${commit(file)}; git push -q origin HEAD; git rev-parse HEAD`);
    assert.equal(head.length, 64);
    assert.equal((await turn.forge.deliver({ title: "", body: "" }, signal)).commit, head);
  }
});

Deno.test("a dangling HEAD means the only branch, and is an error among several", async () => {
  const remote = await createRepository({ a: "a" }, { branch: "only" });
  await git(remote.path, "symbolic-ref", "HEAD", "refs/heads/master");
  await using one = operator([remote.path]);
  assert.equal((await (await one.open()).checkout({}, signal)).base, "only");
  await remote.commit({ b: "b" }, { branch: "other" });
  await using two = operator([remote.path]);
  await assert.rejects((await two.open()).checkout({}, signal), /names no default branch/);
});

Deno.test("a shallow clone with a submodule serves as a remote", async () => {
  const upstream = await createRepository({ a: "a" });
  const link = `160000,${"1".repeat(40)},vendor/library`;
  await git(upstream.workDir, "update-index", "--add", "--cacheinfo", link);
  await git(upstream.workDir, "commit", "-m", "Add a submodule");
  const path = tempDir();
  await git(path, "clone", "--depth=1", `file://${upstream.workDir}`, ".");
  await using op = operator([path]);
  for (const count of ["2", "3"]) {
    await using turn = await startTurn(await op.open());
    await turn.ok(`${commit("b.txt")}; git push -q origin HEAD; test -d vendor/library`);
    assert.equal(await turn.ok("git rev-list --count HEAD"), count);
  }
});

Deno.test("an implementation can fetch a public submodule from where it lives", async () => {
  await using server = await startGitServer();
  const library = await server.createRepository({ "lib.txt": "library" });
  const remote = await createRepository({ a: "a" });
  await git(remote.workDir, "submodule", "add", library.url, "vendor");
  await remote.commit({ a: "b" });
  await using op = operator([remote.path]);
  await using turn = await startTurn(await op.open());
  assert.equal(await turn.ok("git submodule -q update --init; cat vendor/lib.txt"), "library");
  assert.equal(await turn.ok("git -C vendor remote get-url origin"), library.url);
  await turn.ok("git worktree add -q --detach ~/other; git -C ~/other fetch -q origin");
});

Deno.test("a branch named radial refuses implementations before any turn begins", async () => {
  const remote = await createRepository({ a: "a" });
  const refusalWith = async (branch: string) => {
    await git(remote.path, "branch", branch, "main");
    await using op = operator([remote.path]);
    const { pushRefusal } = await op.open();
    assert.equal(await pushObstacle(remote.path, op, signal), pushRefusal);
    return pushRefusal;
  };
  assert.equal(await refusalWith("topic/radial"), undefined);
  assert.match(await refusalWith("radial") ?? "", /has a branch named radial.*; rename/);
});

Deno.test("what a crash left behind is cleared", async () => {
  const remote = await createRepository({ a: "a" });
  const dataDir = tempDir({ "work/checkouts/run-old/tree-1/file": "left" });
  const first = await remote.commit({ a: "b" });
  {
    await using op = operator([remote.path], { dataDir });
    await (await op.open()).checkout({ commit: first }, signal);
  }
  assert.deepEqual(readdirSync(join(dataDir, "work/checkouts")), []);
  const [mirror] = readdirSync(join(dataDir, "mirrors"));
  writeFileSync(join(dataDir, "mirrors", mirror, "packed-refs.lock"), "");
  const second = await remote.commit({ a: "c" });
  await using op = operator([remote.path], { dataDir });
  assert.equal((await (await op.open()).checkout({}, signal)).commit, second);
});

Deno.test("a mirror's packs are merged, and its history survives", async () => {
  const path = tempDir();
  await git(path, "init");
  const store = new GitStore({ dataDir: tempDir(), owner: undefined, log: assert.fail });
  const remote = operatorRemote(parseGitUrl(path), { PATH: process.env.PATH });
  const mirror = await store.mirror("key", () => Promise.resolve(remote));
  for (let n = 0; n <= MAX_PACKS; n++) {
    await git(path, "commit", "--allow-empty", "-m", `Commit ${n}`);
    await mirror.refresh(signal);
  }
  await mirror.compact();
  const { dir } = await store.checkouts.take(mirror, {}, signal);
  assert.ok(readdirSync(join(dir, ".git/objects/pack")).length < MAX_PACKS);
  assert.equal(await git(dir, "rev-list", "--count", "HEAD"), String(MAX_PACKS + 1));
  await store.close();
});
