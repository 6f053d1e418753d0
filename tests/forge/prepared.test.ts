import assert from "node:assert/strict";
import { readdirSync, readFileSync, utimesSync } from "node:fs";
import { join } from "node:path";
import process from "node:process";
import { parseGitUrl } from "../../core/git/url.ts";
import { Checkouts, MAX_PREPARED } from "../../daemon/git/checkouts.ts";
import { Mirror } from "../../daemon/git/mirror.ts";
import { STATE_FILE } from "../../daemon/git/packs.ts";
import { operatorRemote } from "../../daemon/git/remote.ts";
import { GitStore, MIRROR_UNUSED_MS } from "../../daemon/git/store.ts";
import { createRepository } from "../../rig/git.ts";
import { tempDir } from "../../rig/temp.ts";
import { until } from "../../rig/until.ts";

async function setUp(idleMs?: number) {
  const repository = await createRepository({ file: "one" });
  const remote = operatorRemote(parseGitUrl(repository.path), { PATH: process.env.PATH });
  const stopped = new AbortController();
  const { signal } = stopped;
  const scratch = tempDir();
  const directory = join(tempDir(), "mirror.git");
  const mirror = new Mirror({ directory, scratch, remote: () => Promise.resolve(remote), signal });
  await mirror.refresh(signal);
  const checkouts = new Checkouts({ owner: undefined, signal, log: assert.fail, idleMs });
  const take = (at = {}) => checkouts.take(mirror, at, signal);
  return {
    repository,
    checkouts,
    take,
    count: () => readdirSync(scratch).length,
    async burst(turns: number) {
      const taken = await Promise.all(Array.from({ length: turns }, () => take()));
      for (const checkout of taken) checkout.giveBack!();
    },
    [Symbol.asyncDispose]: () => (stopped.abort(), checkouts.idle()),
  };
}

Deno.test("a checkout that comes back is moved to the newest commit", async () => {
  await using it = await setUp();
  const first = await it.take();
  await it.checkouts.idle();
  first.giveBack!();
  const head = await it.repository.commit({ file: "two" });
  const { dir, commit } = await it.take();
  assert.deepEqual([dir, commit, readFileSync(join(dir, "file"), "utf8")], [
    first.dir,
    head,
    "two",
  ]);
});

Deno.test("a checkout of unmerged work cannot come back", async () => {
  await using it = await setUp();
  const commit = await it.repository.commit({ file: "two" }, { branch: "work" });
  for (const at of [{ commit }, { branch: "work" }]) {
    const { atBase, giveBack } = await it.take(at);
    assert.deepEqual([atBase, giveBack], [false, undefined]);
  }
});

Deno.test("the checkouts that come back are bounded", async () => {
  await using it = await setUp();
  await it.burst(MAX_PREPARED + 2);
  await it.checkouts.idle();
  assert.equal(it.count(), MAX_PREPARED);
});

Deno.test("an idle repository keeps one prepared checkout", async () => {
  await using it = await setUp(1000);
  await it.burst(4);
  await until(() => it.count() === 1);
});

Deno.test("a mirror that has long been unused is removed", async () => {
  const dataDir = tempDir({
    [`mirrors/old.git/${STATE_FILE}`]: "",
    [`mirrors/recent.git/${STATE_FILE}`]: "",
    "mirrors/other-layout.git/HEAD": "",
  });
  const then = new Date(Date.now() - MIRROR_UNUSED_MS - 1000);
  utimesSync(join(dataDir, "mirrors/old.git"), then, then);
  await new GitStore({ dataDir, owner: undefined, log: assert.fail }).close();
  assert.deepEqual(readdirSync(join(dataDir, "mirrors")), ["recent.git"]);
});
