import assert from "node:assert/strict";
import type { Observation } from "../../daemon/forge/forge.ts";
import { type Reply, startGitHub } from "../../rig/github/server.ts";
import { artifact, operator, signal } from "./setup.ts";

const HOURLY_QUOTA = 5000;
const MINUTE = 60_000;
const TICK_MS = 10_000;

Deno.test("observing GitHub", async (t) => {
  await using github = await startGitHub();
  const repo = await github.createRepository("acme/app", { a: "a" });
  await using op = operator([repo.url], { forges: github.forges, env: github.env });
  const repository = await op.open();
  const watched = Array.from({ length: 50 }, (_, n) => {
    const commit = n.toString(16).padStart(40, "a");
    repo.checkRuns.set(commit, [{ name: "unit", conclusion: "success" }]);
    const pull = repo.openPull({ head: `radial/impl-${n}`, title: `Change ${n}` });
    return { pull, commit, summary: artifact({ uri: `at://${n}`, pr: pull.url, commit }) };
  });

  const realNow = Date.now;
  let skipped = 0;
  Date.now = () => realNow() + skipped;
  using _ = { [Symbol.dispose]: () => void (Date.now = realNow) };
  const seen: Observation[] = [];
  /** Ticks as a daemon does, and returns the calls that this made. */
  async function pass(ms: number, count = watched.length) {
    const before = github.calls.length;
    for (let ticked = 0; ticked < ms; ticked += TICK_MS) {
      skipped += TICK_MS;
      for (const [n, { summary }] of watched.slice(0, count).entries()) {
        seen[n] = await repository.observe(summary, signal) ?? seen[n];
      }
    }
    return github.calls.slice(before);
  }

  await t.step("50 open pull requests spend under a tenth of the quota in an hour", async () => {
    const first = await pass(60 * MINUTE);
    assert.deepEqual(seen, watched.map(() => ({ state: "open", ci: "passed" })));
    assert.ok(first.filter(({ status }) => status !== 304).length <= HOURLY_QUOTA / 10);
    const second = await pass(60 * MINUTE);
    assert.ok(second.every(({ status }) => status === 304));
    assert.ok(second.length <= HOURLY_QUOTA / 10, `${second.length} calls`);
  });

  await t.step("a merge and a closure show within a minute", async () => {
    repo.update(watched[0].pull, { state: "merged" });
    repo.update(watched[1].pull, { state: "closed" });
    await pass(MINUTE, 3);
    assert.deepEqual(seen.slice(0, 3).map(({ state }) => state), ["merged", "closed", "open"]);
  });

  await t.step("a failure is the base's if each failed job failed there too", async () => {
    const runs = (...names) => names.map((name) => ({ name, conclusion: "failure" }));
    const baseCommit = "b".repeat(40);
    repo.checkRuns.set(baseCommit, runs("lint", "docs"));
    for (const [digit, names, expected] of [["c", ["lint"], true], ["d", ["lint", "unit"]]]) {
      const commit = digit.repeat(40);
      repo.checkRuns.set(commit, runs(...names));
      const summary = { ...watched[49].summary, commit, baseCommit, fixUp: { round: 0, turns: 1 } };
      const { ci, baseFails } = await repository.observe(summary, signal);
      assert.deepEqual([ci, baseFails], ["failed", expected]);
    }
  });

  await t.step("a late failure shows from either list, on any page", async () => {
    const passing = Array.from({ length: 100 }, () => ({ name: "ok", conclusion: "skipped" }));
    const failed = { name: "lint", conclusion: "failure", summary: "2 problems" };
    repo.checkRuns.set(watched[2].commit, [...passing, failed]);
    repo.statuses.set(watched[3].commit, [{ context: "deploy", state: "error" }]);
    repo.checkRuns.set(watched[4].commit, [{ name: "unit", conclusion: null }]);
    await pass(31 * MINUTE, 5);
    assert.deepEqual(seen.slice(2, 5), [
      { state: "open", ci: "failed", ciDetail: "lint: failure\n  2 problems" },
      { state: "open", ci: "failed", ciDetail: "deploy: error" },
      { state: "open", ci: "pending" },
    ]);
  });

  await t.step("a workflow's later run on a commit replaces its earlier one", async () => {
    const job = (id: number, conclusion: string, workflow_id = 1, event = "pull_request") => (
      { name: "test", conclusion, run: { id, workflow_id, event } }
    );
    repo.checkRuns.set(watched[5].commit, [job(1, "cancelled"), job(2, "success")]);
    repo.checkRuns.set(watched[6].commit, [job(3, "failure"), job(4, "success", 2)]);
    repo.checkRuns.set(watched[7].commit, [job(5, "failure"), job(6, "success", 1, "push")]);
    repo.checkRuns.set(watched[8].commit, [job(8, "failure"), job(7, "success")]);
    skipped += 31 * MINUTE;
    await pass(TICK_MS, 9);
    assert.deepEqual(seen.slice(5, 9).map(({ ci }) => ci), [
      "passed",
      "failed",
      "failed",
      "failed",
    ]);
  });

  await t.step("a rate limit is obeyed, however it is worded", async () => {
    const reset = () => String(Math.ceil(realNow() / 1000) + 20 * 60);
    const spent = () => ({ "x-ratelimit-remaining": "0", "x-ratelimit-reset": reset() });
    const limits: [() => Reply, number][] = [
      [() => ({ status: 429, headers: { "retry-after": "600" } }), 10 * MINUTE],
      [() => ({ status: 403, headers: spent() }), 20 * MINUTE],
      [
        () => ({ status: 403, body: { message: "You have exceeded a secondary rate limit" } }),
        MINUTE,
      ],
    ];
    for (const [reply, wait] of limits) {
      github.scripted.push(reply());
      while (github.scripted.length > 0) await pass(TICK_MS, 5);
      assert.deepEqual(await pass(wait - 2 * TICK_MS), []);
      assert.ok((await pass(MINUTE, 5)).length > 0);
    }
  });

  await t.step("a pull request too old for the listing is read by itself", async () => {
    const old = repo.update(repo.openPull({ head: "old", title: "Old" }), { state: "merged" });
    for (let n = 0; n < 100; n++) repo.openPull({ head: `busy-${n}`, title: "Busy" });
    skipped += MINUTE;
    assert.deepEqual(await repository.observe(artifact({ pr: old.url }), signal), {
      state: "merged",
    });
  });

  await t.step("a record cannot point the token at another repository", async () => {
    const before = github.calls.length;
    await repository.observe(artifact({ pr: `${github.url}/acme/secret/pull/1` }), signal);
    assert.deepEqual(github.calls.slice(before), []);
  });
});
