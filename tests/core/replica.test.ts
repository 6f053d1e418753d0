import assert from "node:assert/strict";
import { readFileSync, statSync } from "node:fs";
import { join } from "node:path";
import { createGoal } from "../../core/actions/goal.ts";
import { problemWith } from "../../core/records/validate.ts";
import { indexDigest } from "../../core/replica/digest.ts";
import { openReplica } from "../../core/replica/file.ts";
import { tempDir } from "../../rig/temp.ts";
import { scratchReplica, SPACE, startTeam } from "./team.ts";

Deno.test("a second reader of a replica is woken by a write, and sees it", async () => {
  using team = await startTeam();
  const other = openReplica(team.replica.directory, SPACE);
  const seq = other.seq();
  assert.equal(other.index.goals().length, 1);
  const watching = new AbortController();
  const woken = new Promise((resolve) => other.watch(watching.signal, resolve));
  const { uri } = await createGoal(team.as("ann"), { project: team.project, title: "Second" });
  await woken;
  watching.abort();
  assert.equal(other.index.goals().length, 2);
  assert.deepEqual(other.changes(seq).map(({ target }) => target), [uri]);
  other.close();
});

Deno.test("an invalid record is listed with its reason, and one of another space is not kept", async () => {
  using team = await startTeam();
  const goal = { project: team.project, title: "Bad", body: "" };
  const reasons = [
    [{ createdAt: "2026-02-30T00:00:00Z" }, /not a real date/],
    [{ createdAt: "2026-02-03T00:00:00" }, /createdAt/],
    [{ title: "é".repeat(301) }, /title has 301 characters, over the limit of 300/],
    [{ project: team.goal }, /project is unknown/],
  ];
  for (const [fields, reason] of reasons) {
    const { uri } = team.put("ann", "goal", { ...goal, ...fields });
    assert.match(team.index.problems().find((problem) => problem.uri === uri).reason, reason);
  }
  const foreign = team.put("ann", "goal", { ...goal, space: SPACE.slice(0, -1) + "b" });
  assert.equal(team.replica.record(foreign.uri), undefined);
  assert.equal(team.index.goals().length, 1);
});

Deno.test("a transaction that fails leaves nothing behind", async () => {
  using team = await startTeam();
  const before = indexDigest(team.index);
  assert.throws(() =>
    team.replica.db.transaction(() => {
      team.put("ann", "goal", { project: team.project, title: "Lost", body: "" });
      throw new Error("disk full");
    }), /disk full/);
  assert.equal(indexDigest(team.index), before);
});

Deno.test("a late copy of a deleted record does not bring it back", async () => {
  using team = await startTeam();
  const { uri, cid, value } = team.replica.record(team.goal);
  team.replica.apply({ deletes: [{ uri, rev: "3zzzzzzzzzzzz" }] }, problemWith);
  team.replica.apply({ puts: [{ uri, cid, value, rev: "3yyyyyyyyyyyy" }] }, problemWith);
  assert.deepEqual(team.index.goals(), []);
});

Deno.test("a replica is owner-only, and one from a newer version is refused untouched", () => {
  using replica = scratchReplica();
  const path = join(replica.directory, "replica.db");
  assert.equal(statSync(path).mode & 0o777, 0o600);
  replica.db.exec("PRAGMA user_version = 99; PRAGMA wal_checkpoint(TRUNCATE)");
  const bytes = readFileSync(path);
  assert.throws(() => openReplica(replica.directory, SPACE), /format 99.*upgrade Radial/);
  assert.deepEqual(readFileSync(path), bytes);
});

Deno.test("a replica of format 1 opens whole, and folds afresh under new rules", () => {
  const directory = tempDir({
    "replica.db": readFileSync(new URL("../fixtures/replica-1/replica.db", import.meta.url)),
  });
  const replica = openReplica(directory, SPACE);
  replica.db.exec("UPDATE space SET fold = 0; DELETE FROM heads");
  assert.equal(replica.index.space().members.length, 5);
  assert.deepEqual(replica.index.artifacts().map(({ title, approval }) => [title, approval]), [
    ["Plan", "approved"],
  ]);
  assert.deepEqual(replica.index.problems(), []);
  replica.close();
});
