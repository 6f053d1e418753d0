import assert from "node:assert/strict";
import { cpSync, existsSync, readFileSync, utimesSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { checkOut } from "../../daemon/kept/checkout.ts";
import { KeptStore } from "../../daemon/kept/store.ts";
import { tempDir } from "../../rig/temp.ts";

const open = (dataDir) => new KeptStore({ dataDir, days: 7, totalMb: 1, log: assert.fail });

async function leave(store, turn, request, kilobytes, daysAgo) {
  const kept = await store.add({ turn, request });
  writeFileSync(kept.bundles.work, new Uint8Array(kilobytes * 1024));
  const then = new Date(Date.now() - daysAgo * 86_400_000);
  utimesSync(kept.directory, then, then);
  return kept;
}

Deno.test("kept work goes with age, and for room a request's latest goes last", async () => {
  const dataDir = tempDir();
  const store = open(dataDir);
  const expired = await leave(store, 1, "a", 1, 8);
  await leave(store, 2, "b", 400, 6);
  await leave(store, 3, "c", 400, 2);
  await leave(store, 4, "c", 400, 1);
  await store.sweep();
  await store.close();
  assert.deepEqual(open(dataDir).turns().map(({ turn }) => turn), [4, 2]);
  assert.ok(!existsSync(expired.directory));
});

Deno.test("a turn that has saved nothing yet has the work that it started from", async () => {
  const store = open(tempDir());
  const first = await leave(store, 1, "a", 1, 0);
  const second = await store.add({ turn: 2, request: "a" }, first);
  await store.remove(first);
  assert.equal(readFileSync(second.bundles.work).length, 1024);
});

Deno.test("a store from a newer Radial is refused untouched", () => {
  const dataDir = tempDir({ "kept/turn-1/turn.json": '{"version":2}' });
  assert.throws(() => open(dataDir), /newer Radial/);
  assert.ok(existsSync(join(dataDir, "kept/turn-1/turn.json")));
});

Deno.test("a store of version 1 opens, and its work can be checked out", async () => {
  const dataDir = tempDir();
  cpSync(new URL("../fixtures/kept-1", import.meta.url), dataDir, { recursive: true });
  const { directory } = await checkOut(open(dataDir).get(7), join(dataDir, "out"));
  assert.equal(readFileSync(join(directory, "artifact.md"), "utf8"), "Half a plan\n");
});
