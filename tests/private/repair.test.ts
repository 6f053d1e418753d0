import assert from "node:assert/strict";
import * as fs from "node:fs";
import { join } from "node:path";
import * as fc from "fast-check";
import { postArtifact } from "../../core/actions/artifact.ts";
import { createRequest } from "../../core/actions/request.ts";
import { postReview } from "../../core/actions/review.ts";
import { unreadMembers } from "../../core/private/bus.ts";
import { readRepos } from "../../core/private/directory/repos.ts";
import { admit } from "../../core/private/gate.ts";
import { bareTicket } from "../../core/private/invite.ts";
import { replicaDirectory } from "../../core/private/pins.ts";
import { KEPT_SNAPSHOTS, takeSnapshot } from "../../core/private/snapshots.ts";
import { PrivateSpace } from "../../core/private/space.ts";
import type { Kind } from "../../core/records/types.ts";
import { output } from "../../rig/child.ts";
import { exchange, NEVER, Person, scenario } from "./people.ts";

scenario("damage stays in its space", async (t) => {
  const { machine } = await Person.create();
  const found = async (name: string) => {
    const [uri] = (await machine.ok(["space", "create", "--private", name])).split("#");
    await machine.ok(["project", "create", "--git-url", "https://example.com/app.git"]);
    await machine.ok(["goal", "create", "--title", `${name}'s goal`]);
    return uri;
  };
  const uri = await found("Hurt");
  const archive = join(machine.home, "backup.jsonl");
  await machine.ok(["private", "export", "--out", archive]);
  await found("Well");
  const folder = replicaDirectory(machine.dataDir, uri);
  const file = join(folder, "replica.db");
  const setAside = () => fs.readdirSync(folder).filter((name) => /\.damaged-\w+$/.test(name));
  const goals = () => machine.radial(["goal", "list", "--space", uri]);
  const checkpoint = () => {
    using space = PrivateSpace.open(new Person(machine).workspace, uri);
    space.replica.db.exec("PRAGMA wal_checkpoint(TRUNCATE)");
  };

  for (const size of [20_000, 50, 0]) {
    await t.step(`a replica cut to ${size} bytes is set aside, and loses nothing`, async () => {
      const before = setAside().length;
      checkpoint();
      fs.truncateSync(file, size);
      const { stdout, stderr } = await machine.radial(["space", "list"]);
      assert.match(stderr, /was damaged, and is kept as .* restored from this machine's snapshots/);
      assert.match(stdout, /Hurt[^]*Well/);
      assert.match((await goals()).stdout, /Hurt's goal/);
      assert.equal(setAside().length, before + 1);
    });
  }

  await t.step("damage that only a query meets is repaired by the next command", async () => {
    checkpoint();
    const bytes = fs.readFileSync(file);
    fs.writeFileSync(file, bytes.fill(0xff, 3 * 8192));
    assert.match(await machine.ok(["goal", "list", "--space", "Well"]), /Well's goal/);
    assert.match((await goals()).stdout, /Hurt's goal/);
    assert.equal(await machine.ok(["private", "repair"]), "Hurt: sound\nWell: sound");
  });

  await t.step("with no snapshot, an archive restores it", async () => {
    checkpoint();
    fs.rmSync(join(folder, "snapshots"), { recursive: true });
    fs.truncateSync(file, 20_000);
    await machine.ok(["private", "import", "--file", archive]);
    assert.match((await goals()).stdout, /Hurt's goal/);
  });
});

scenario("a process that has the replica open", async (t) => {
  const alice = await (await Person.create()).found();
  const { replica, uri } = alice.space;
  const file = join(replica.directory, "replica.db");
  /** By another process, since closing a file would drop this one's locks on it. */
  const cut = async () => {
    replica.db.exec("PRAGMA wal_checkpoint(TRUNCATE)");
    await output(["truncate", "--size=20000", file]);
  };
  takeSnapshot(alice.space);
  await alice.goal("Before");

  await t.step("follows a repair, and writes nothing to the file that was set aside", async () => {
    const seen = replica.seq();
    await cut();
    await alice.machine.ok(["goal", "create", "--title", "Elsewhere", "--space", uri]);
    await alice.goal("After");
    assert.deepEqual(alice.titles(), ["After", "Before", "Elsewhere"]);
    assert.equal(replica.changes(seen).filter(({ kind }) => kind === "goal").length, 3);
    assert.match(await alice.machine.ok(["goal", "list", "--space", uri]), /After/);
  });

  await t.step("repairs damage that it meets itself", async () => {
    await cut();
    replica.db.exec("PRAGMA shrink_memory");
    assert.throws(() => alice.envelopes(), /is damaged/);
    assert.deepEqual(alice.titles(), ["After", "Before", "Elsewhere"]);
  });

  await t.step("does not let back in someone whose removal came in a large batch", async () => {
    const bob = await alice.recruit();
    const [{ uri: grant }] = alice.index.member(bob.did)!.grants;
    const sealed = await alice.sealer();
    const filler = Array.from({ length: 1000 }, () => sealed("milestone" as Kind, {}));
    const batch = [...filler, sealed("removeMember", { subject: bob.did, grant, unsettled: [] })];
    admit(alice.space, batch, { verified: new Set(batch.map(({ id }) => id)) });
    assert.equal(alice.index.member(bob.did), undefined);
    await cut();
    await alice.machine.ok(["private", "repair"]);
    await alice.goal("Secret");
    assert.equal(alice.index.member(bob.did), undefined);
  });
});

scenario("snapshots rotate, and only when there is something new", async () => {
  const { space } = await (await Person.create()).found();
  const folder = join(space.replica.directory, "snapshots");
  const days = Array.from({ length: KEPT_SNAPSHOTS + 2 }, (_, n) => `2999-01-0${n + 1}`);
  for (const day of days) {
    fs.writeFileSync(join(folder, `${day}.journal`), "");
    takeSnapshot(space, { day });
  }
  takeSnapshot(space, { day: "2999-02-01" });
  assert.deepEqual(
    fs.readdirSync(folder).sort(),
    days.slice(2).flatMap((day) => [`${day}.db`, `${day}.journal`]),
  );
});

scenario("a copied data directory", async (t) => {
  const agent = await (await Person.create()).found();
  const reviewer = await agent.recruit();
  const { uri: goal } = await agent.goal("Fly");
  const request = await createRequest(await agent.acting(), { target: goal, type: "plan" });
  const copy = new Person();
  await agent.machine.ok(["space", "use", "Skunkworks"]);
  await output(["cp", "-a", agent.machine.dataDir, copy.machine.dataDir]);
  Object.assign(copy, {
    actor: agent.actor,
    space: PrivateSpace.open(copy.workspace, agent.space.uri),
  });
  const plan = async (person: Person, title: string) =>
    await postArtifact(await person.acting(), { request, title, body: title });
  const plans = ({ index }: Person) =>
    index.target(goal)!.units.flatMap((unit) => [...unit.versions, ...unit.duplicates])
      .map(({ title, approval, duplicate }) => [title, approval, duplicate]);

  await plan(copy, "First");
  const subject = await plan(agent, "Second");
  await exchange(reviewer, agent);
  await postReview(await reviewer.acting(), { subject, verdict: "approve" });
  await exchange(agent, reviewer);
  await exchange(agent, copy);

  await t.step("keeps both results and the review, in any order", async () => {
    const both = [["Second", "approved", false], ["First", "unreviewed", true]];
    assert.deepEqual([plans(agent), plans(copy)], [both, both]);
    const all = agent.envelopes();
    await fc.assert(
      fc.asyncProperty(fc.shuffledSubarray(all, { minLength: all.length }), async (order) => {
        const replica = await (await Person.create()).join(bareTicket(agent.space));
        replica.space.replica.db.exec("PRAGMA synchronous = OFF");
        for (const bytes of order) replica.take([bytes]);
        assert.equal(replica.digest(), agent.digest());
      }),
      { seed: 20270102, numRuns: 15 },
    );
  });

  await t.step("is noticed, until it has keys of its own", async () => {
    const said = async ({ machine }: Person) => (await machine.radial(["goal", "list"])).stderr;
    assert.match(await said(copy), /data directory was copied or restored/);
    assert.doesNotMatch(await said(reviewer), /copied/);
    await copy.machine.ok(["device", "separate"]);
    assert.doesNotMatch(await said(copy), /copied/);
  });
});

scenario("a daemon does not wait for an account that is gone", async () => {
  const alice = await (await Person.create()).found();
  const gone = `did:plc:${"a".repeat(24)}`;
  await alice.grant(gone);
  assert.deepEqual(unreadMembers(alice.space), [gone]);
  const [failure] = await readRepos(alice.space, [gone], NEVER);
  assert.match(failure.reason, /has no account/);
  assert.deepEqual(unreadMembers(alice.space), []);
});

scenario("a record that an older release stored unread counts, even offline", async () => {
  const alice = await (await Person.create()).found();
  const named = (await alice.sealer())("memberName", { subject: alice.did, name: "Alice" });
  const { replica, store } = alice.space;
  replica.db.transaction(() => {
    store.add([named]);
    replica.apply({ puts: [named] }, (kind) => `this version does not know ${kind} records`);
  });
  assert.deepEqual(alice.index.space().names, {});
  assert.match(await alice.machine.ok(["member", "list", "--offline"]), /\tAlice\t/);
});
