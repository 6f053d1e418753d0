import assert from "node:assert/strict";
import { LiveSpace } from "../../core/live-space.ts";
import { target } from "../../core/operations/pages/work.ts";
import { shortId } from "../../core/records/id.ts";
import { indexDigest } from "../../core/replica/digest.ts";
import { createAccount } from "../../rig/accounts.ts";
import { generateCorpus, publishCorpus, storeCorpus } from "../../scripts/bench/corpus.ts";
import { interceptFetch, openWorkspace, put, remove } from "./team.ts";

const plain = (value) => JSON.parse(JSON.stringify(value));

Deno.test("a first sync that somebody watches", async (t) => {
  const accounts = await Promise.all(["a", "b", "a"].map((host) => createAccount(host)));
  const corpus = generateCorpus({ records: 5000, members: accounts.map(({ did }) => did) });
  // With none closed, fewer records fill the first page.
  corpus.records = corpus.records.filter(({ kind }) => kind !== "closeGoal").slice(0, 2600);
  await publishCorpus(corpus, accounts);
  const { space, records } = corpus;
  const goals = records.filter(({ kind }) => kind === "goal");
  await using direct = openWorkspace();
  storeCorpus(direct.directory, corpus);
  const { index: whole } = await direct.replica(space);

  await t.step("shows the latest goals whole, and finds an older one once it comes", async () => {
    await using workspace = openWorkspace();
    const bus = await workspace.bus(space);
    const { index } = bus.replica;
    const stop = new AbortController();
    using net = interceptFetch();
    const names = { identities: workspace.identities, learnNames: async () => {} };
    const live = new LiveSpace(bus, names, { signal: stop.signal, warn: assert.fail });
    const second = bus.sync();
    await live.usable;
    const shown = index.goals();
    assert.ok(live.partial && shown.length >= 50 && shown.length < goals.length);
    assert.deepEqual(shown, whole.goals({ limit: shown.length }));
    assert.equal(bus.unread().length, 3, "a daemon would still wait");
    assert.equal(net.calls.filter((call) => call === "getRepo").length, 3);

    const context = { index, ...names, nameOf: String };
    const oldest = { kind: "goal", id: shortId(goals[0].uri) };
    assert.throws(() => target.run(context, oldest), /no such goal/);
    assert.equal((await live.read(() => target.run(context, oldest))).uri, goals[0].uri);
    await second;
    stop.abort();
    assert.deepEqual([live.partial, bus.unread()], [false, []]);
    assert.equal(indexDigest(index), indexDigest(whole));
  });

  await t.step("brings a goal that a shown one waits on", async () => {
    const old = records.find(({ kind }) => kind === "artifactRequest");
    const goal = goals.at(-1).uri;
    const waitsOn = [{ request: old.uri, target: old.value.goal }];
    const createdAt = "2026-06-01T00:00:00.000Z";
    const fields = { space, goal, type: "plan", waitsOn, createdAt };
    const { uri } = await put(accounts[0], "artifactRequest", "3lbq5xmpl2k2a", fields);
    await using workspace = openWorkspace();
    const bus = await workspace.bus(space);
    let early;
    await bus.sync({ onUsable: () => early = plain(bus.replica.index.request(uri)) });
    assert.equal(early.waitsOn.length, 1);
    assert.deepEqual(early, plain(bus.replica.index.request(uri)));
  });

  await t.step("keeps nothing that was deleted after it was cut short", async () => {
    await using workspace = openWorkspace();
    const bus = await workspace.bus(space);
    const gone = records.findLast(({ kind }) => kind === "message");
    await assert.rejects(bus.sync({ onUsable: () => assert.fail("cut short") }), /cut short/);
    assert.ok(bus.replica.record(gone.uri));
    await remove(accounts.find(({ did }) => did === gone.did), "message", gone.rkey);
    assert.deepEqual(await bus.sync(), { failures: [] });
    assert.equal(bus.replica.record(gone.uri), undefined);
    assert.equal(bus.replica.index.countGoals(), goals.length);
  });
});
