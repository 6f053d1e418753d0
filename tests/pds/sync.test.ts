import assert from "node:assert/strict";
import * as fc from "fast-check";
import { nextTid } from "../../core/records/tid.ts";
import { collectionOf } from "../../core/records/uri.ts";
import { indexDigest } from "../../core/replica/digest.ts";
import { generateCorpus, publishCorpus, storeCorpus } from "../../scripts/bench/corpus.ts";
import { createAccount } from "../../rig/accounts.ts";
import { run } from "../../rig/child.ts";
import {
  asClient,
  assertMirrors,
  foundSpace,
  grant,
  interceptFetch,
  message,
  openWorkspace,
  put,
  say,
} from "./team.ts";

const nodesOf = (replica) =>
  replica.db.all("SELECT cid FROM pds_node ORDER BY cid").map(({ cid }) => cid);

Deno.test("a sync of a generated space", async (t) => {
  const accounts = await Promise.all(["a", "b", "a", "b"].map((host) => createAccount(host)));
  const corpus = generateCorpus({ records: 300, members: accounts.map(({ did }) => did) });
  await publishCorpus(corpus, accounts);
  const { space } = corpus;
  await using workspace = openWorkspace();
  const bus = await workspace.bus(space);

  await t.step("follows the grants, reports progress, and folds as the records do", async () => {
    assert.deepEqual(bus.unread(), [accounts[0].did]);
    const progress = [];
    assert.deepEqual(await bus.sync({ onProgress: (step) => progress.push(step) }), {
      failures: [],
    });
    assert.deepEqual(progress[0], { done: 0, total: 1, records: 0 });
    assert.deepEqual(progress.at(-1), { done: 4, total: 4, records: 300 });
    assert.deepEqual(bus.unread(), []);
    assert.deepEqual(bus.replica.index.problems(), []);
    await using direct = openWorkspace();
    storeCorpus(direct.directory, corpus);
    assert.equal(indexDigest(bus.replica.index), indexDigest((await direct.replica(space)).index));
  });

  await t.step(
    "costs one request a member and no write when idle, in a new process too",
    async () => {
      await using restarted = openWorkspace(workspace.directory);
      const again = await restarted.bus(space);
      using net = interceptFetch();
      await again.sync();
      assert.deepEqual(net.calls, Array(4).fill("getRepo"));
      assert.equal(again.replica.db.get("SELECT total_changes() AS count").count, 0);
    },
  );

  await t.step("reads a change as a small diff, and only the members asked for", async () => {
    const [wanted, other] = [
      await say(accounts[1], space, "a"),
      await say(accounts[2], space, "b"),
    ];
    let bytes = 0;
    using net = interceptFetch(async (_, send) => {
      const body = await (await send()).bytes();
      bytes += body.length;
      return new Response(body);
    });
    await bus.sync({ only: [accounts[1].did] });
    assert.deepEqual(net.calls, ["getRepo"]);
    assert(bytes < 10_000, `${bytes} bytes`);
    assert(bus.replica.record(wanted.uri) && !bus.replica.record(other.uri));
  });

  await t.step("reads those an admin adds, and no stranger", async () => {
    const [added, stranger] = await Promise.all([createAccount("b"), createAccount("b")]);
    const [theirs, unwanted] = [
      await say(added, space, "hello"),
      await say(stranger, space, "hello"),
    ];
    await grant(accounts[1], space, added.did);
    await grant(accounts[2], space, stranger.did);
    await bus.sync();
    assert(bus.replica.record(theirs.uri) && !bus.replica.record(unwanted.uri));
  });

  await t.step("loses only the record that is malformed", async () => {
    const bad = await put(accounts[1], "message", nextTid(), { ...message(space, "x"), body: 7 });
    const good = await say(accounts[1], space, "fine");
    assert.deepEqual(await bus.sync(), { failures: [] });
    assert(bus.replica.record(good.uri) && !bus.replica.record(bad.uri));
  });

  await t.step(
    "by several processes at once, during writes, ends as a fresh one does",
    async () => {
      await using shared = openWorkspace();
      const script = `
      import { Workspace } from ${JSON.stringify(import.meta.resolve("../../core/workspace.ts"))};
      const bus = await new Workspace(Deno.args[0]).bus(Deno.args[1]);
      for (let i = 0; i < 8; i++) await bus.sync();`;
      let running = true;
      const readers = Promise.all(
        [1, 2, 3].map(() => run([Deno.execPath(), "eval", script, shared.directory, space])),
      )
        .finally(() => running = false);
      for (let i = 0; running; i++) await say(accounts[1], space, `take ${i}`, `k${i % 7}`);
      for (const { code, stderr } of await readers) assert.equal(code, 0, stderr);
      await using fresh = openWorkspace();
      const [a, b] = await Promise.all([shared.bus(space), fresh.bus(space)]);
      await Promise.all([a.sync(), a.sync(), b.sync()]);
      await assertMirrors(shared, a.replica, accounts[1].did);
      assert.equal(indexDigest(a.replica.index), indexDigest(b.replica.index));
    },
  );
});

Deno.test("after any creates, rewrites and deletes, the replica holds what the repo holds", async () => {
  const { founder, space } = await foundSpace();
  await using workspace = openWorkspace();
  const bus = await workspace.bus(space);
  // Collections on both sides of ours move the edges of the kept part of the tree. Few bodies make
  // keys share blocks, which a diff then leaves out.
  const collections = [
    "app.example.like",
    "com.disnetdev.radia.x",
    collectionOf("message"),
    collectionOf("message"),
    "org.example.note",
  ];
  const change = fc.record({
    collection: fc.constantFrom(...collections),
    rkey: fc.nat(40).map((n) => `k${n}`),
    body: fc.constantFrom("a", "b", "elsewhere", null, null),
  });
  const commit = fc.uniqueArray(change, {
    minLength: 1,
    maxLength: 30,
    size: "max",
    selector: (c) => c.collection + c.rkey,
  });
  const present = new Set();

  await fc.assert(
    fc.asyncProperty(fc.array(commit, { minLength: 1, maxLength: 3 }), async (commits) => {
      for (const changes of commits) {
        const writes = changes.flatMap(({ collection, rkey, body }) => {
          const existed = present.delete(collection + rkey);
          if (body !== null) present.add(collection + rkey);
          const verb = body === null ? existed && "delete" : existed ? "update" : "create";
          const value = {
            $type: collection,
            ...message(body === "elsewhere" ? `${space}x` : space, body),
          };
          return verb
            ? { $type: `com.atproto.repo.applyWrites#${verb}`, collection, rkey, value }
            : [];
        });
        await asClient(founder, "repo.applyWrites", { repo: founder.did, writes });
      }
      assert.deepEqual(await bus.sync(), { failures: [] });
      await assertMirrors(workspace, bus.replica, founder.did);
    }),
    { seed: 20270101, numRuns: 40, endOnFailure: true },
  );

  // No node outlives its place in the tree: the kept ones are all in the repo's current export.
  const CAR = await import("@atcute/car");
  const CID = await import("@atcute/cid");
  const car = await (await fetch(`${founder.pds}/xrpc/com.atproto.sync.getRepo?did=${founder.did}`))
    .bytes();
  const current = [...CAR.fromUint8Array(car)].map(({ cid }) => CID.toString(cid));
  assert(nodesOf(bus.replica).length > 1);
  assert.deepEqual(nodesOf(bus.replica).filter((cid) => !current.includes(cid)), []);
});
