import assert from "node:assert/strict";
import { LiveSpace } from "../../core/live-space.ts";
import { target } from "../../core/operations/pages/work.ts";
import { Cursors } from "../../core/pds/cursors.ts";
import { ingestRepo } from "../../core/pds/ingest.ts";
import { shortId } from "../../core/records/id.ts";
import { indexDigest } from "../../core/replica/digest.ts";
import { createAccount } from "../../rig/accounts.ts";
import { until } from "../../rig/until.ts";
import { generateCorpus, publishCorpus, storeCorpus } from "../../scripts/bench/corpus.ts";
import {
  assertMirrors,
  foundSpace,
  interceptFetch,
  openWorkspace,
  put,
  remove,
  say,
} from "./team.ts";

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

Deno.test("a watched first sync ends as a plain one would", async (t) => {
  const member = await createAccount("b");
  const { founder, space } = await foundSpace(member);
  await say(member, space, "first");
  /** Holds back an account's next export, as it was when asked for. */
  function holdExport({ did }) {
    const [asked, release] = [Promise.withResolvers(), Promise.withResolvers()];
    let held = false;
    const net = interceptFetch(async (url, send) => {
      const holds = !held && url.pathname.endsWith("getRepo") &&
        url.searchParams.get("did") === did;
      held ||= holds;
      const reply = await send();
      if (!holds) return reply;
      const body = await reply.arrayBuffer();
      asked.resolve();
      await release.promise;
      return new Response(body, reply);
    });
    return { ...net, asked: asked.promise, release: release.resolve };
  }

  await t.step("if a repo that it passed over arrives late", async () => {
    await using workspace = openWorkspace();
    const bus = await workspace.bus(space);
    new Cursors(bus.replica).note(member.did, "silent_at", Date.now());
    using slow = holdExport(member);
    const { failures } = await bus.sync({ onUsable() {} });
    assert.deepEqual(failures.map(({ did }) => did), [member.did]);
    slow.release();
    await until(() => bus.unread().length === 0);
    await assertMirrors(workspace, bus.replica, member.did);
  });

  await t.step("if another process stores an older commit meanwhile", async () => {
    await using workspace = openWorkspace();
    await using other = openWorkspace(workspace.directory);
    const bus = await workspace.bus(space);
    const { replica } = await other.bus(space);
    const { signal } = new AbortController();
    using early = holdExport(founder);
    const rival = { home: other, replica, cursors: new Cursors(replica), signal };
    const older = ingestRepo(rival, founder.did);
    await early.asked;
    await say(founder, space, "second");
    using slow = holdExport(member);
    const watched = bus.sync({ onUsable() {} });
    await slow.asked;
    early.release();
    await older;
    slow.release();
    await watched;
    await assertMirrors(workspace, bus.replica, founder.did);
  });
});
