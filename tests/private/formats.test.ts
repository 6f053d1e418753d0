import assert from "node:assert/strict";
import { cpSync, mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { gunzipSync } from "node:zlib";
import { restoreIdentity } from "../../core/identity/local.ts";
import { exportArchive } from "../../core/private/archive/export.ts";
import { importArchive } from "../../core/private/archive/import.ts";
import { ensureKey } from "../../core/private/directory/keyring.ts";
import {
  ensureEndpointSeed,
  readEndpointSeed,
  rememberRelays,
} from "../../core/private/endpoint/identity.ts";
import { bareTicket, openByTicket } from "../../core/private/invite.ts";
import { replicaDirectory } from "../../core/private/pins.ts";
import { PrivateSpace } from "../../core/private/space.ts";
import { parseTicket } from "../../core/private/ticket.ts";
import type { Kind } from "../../core/records/types.ts";
import { NAMESPACE } from "../../core/records/uri.ts";
import { problemWith } from "../../core/records/validate.ts";
import { Workspace } from "../../core/workspace.ts";
import { ROOT } from "../../rig/cache.ts";
import { exchange, NEVER, Person, scenario } from "./people.ts";

const FIXTURES = join(ROOT, "tests/fixtures/private-1");
const fixture = (name: string) => join(FIXTURES, name);

scenario("the files of format 1 still open", async () => {
  const ticket = parseTicket(readFileSync(fixture("ticket.txt"), "utf8"));
  const imported = await (await Person.create()).join(ticket);
  assert.deepEqual(await importArchive(imported.space, fixture("archive.jsonl"), NEVER), {
    envelopes: 5,
    blobs: 1,
    waiting: 0,
    dropped: 0,
    wanted: [],
    refused: [],
  });

  const owner = new Person();
  const { dataDir } = owner.machine;
  const directory = replicaDirectory(dataDir, ticket.space);
  mkdirSync(directory, { recursive: true });
  cpSync(fixture("space.json"), join(directory, "space.json"));
  cpSync(fixture("devices.json"), join(dataDir, "devices.json"));
  writeFileSync(join(directory, "replica.db"), gunzipSync(readFileSync(fixture("replica.db.gz"))));
  owner.actor = await restoreIdentity(dataDir, readFileSync(fixture("identity.txt"), "utf8"));
  owner.space = PrivateSpace.open(owner.workspace, ticket.space);
  assert.equal(owner.digest(), imported.digest());
  await owner.goal("Land");
  assert.deepEqual([owner.titles(), owner.space.directory.devices().length], [["Fly", "Land"], 1]);
  assert.equal(readEndpointSeed(fixture("endpoint.key"))?.length, 43);
  const memory = join(dataDir, "private/endpoint.json");
  cpSync(fixture("endpoint.json"), memory);
  await rememberRelays(dataDir, "default");
  assert.equal(JSON.parse(readFileSync(memory, "utf8")).port, 41234);
});

scenario("an invitation of format 2 still reads", () => {
  const text = readFileSync(fixture("../private-2/invitation.txt"), "utf8");
  assert.deepEqual(parseTicket(text).invitation, {
    secret: "0123456789abcdef0123456789abcdef",
    expiresAt: Date.parse("2027-01-01T00:00:00Z"),
  });
});

const RELEASED_KINDS = `addMember agent artifact artifactRequest artifactType blessComment
  checkRun claim closeGoal device deviceAddress editProject goal
  guestComments image join labelGoal message project pullState
  removeMember retractBlessing retractRequest review savedView space`.split(/\s+/);

scenario("a record of each kind, as first defined, is still valid", () => {
  const records = readFileSync(fixture("../records-1.jsonl"), "utf8").trim().split("\n")
    .map((line) => JSON.parse(line));
  assert.deepEqual(
    records.map((value) => {
      const kind = value.$type.slice(NAMESPACE.length);
      return [kind, problemWith(kind, value)];
    }),
    RELEASED_KINDS.map((kind) => [kind, undefined]),
  );
});

scenario(
  "a newer version's records travel whole: a field is ignored, a kind is left out",
  async () => {
    const alice = await (await Person.create()).found();
    const bob = await alice.recruit();
    const sealed = await alice.sealer();
    const project = alice.index.space().projects[0].uri;
    const novel = sealed("milestone" as Kind, { project });
    alice.take([novel.bytes, sealed("goal", { project, title: "Due", body: "", due: 1 }).bytes]);
    await exchange(bob, alice);
    assert.deepEqual([bob.titles(), bob.count()], [["Due"], alice.count()]);
    assert.deepEqual(bob.index.problems().map(({ uri, reason }) => [uri, reason]), [
      [novel.uri, "this version does not know milestone records"],
    ]);
  },
);

scenario("a newer format is refused untouched", async (t) => {
  const alice = await (await Person.create()).found();
  const { dataDir } = alice.machine;
  const { db, directory } = alice.space.replica;
  const ticket = bareTicket(alice.space);
  const archive = join(alice.machine.home, "backup.jsonl");
  const files: [string, () => Promise<unknown>][] = [
    [join(dataDir, "devices.json"), () => ensureKey(dataDir, "did:plc:another")],
    [join(dataDir, "private/endpoint.key"), () => ensureEndpointSeed(dataDir)],
    [join(dataDir, "private/endpoint.json"), () => rememberRelays(dataDir, "disabled")],
    [join(directory, "space.json"), () => openByTicket(alice.workspace, ticket, NEVER)],
    [archive, () => exportArchive(alice.space, archive)],
  ];
  for (const [path, use] of files) {
    await t.step(path.split("/").at(-1)!, async () => {
      await use();
      const current = readFileSync(path, "utf8");
      const newer = current.replace(/"version": ?1/, '"version":2');
      writeFileSync(path, newer);
      await assert.rejects(async () => await use(), /newer Radial/);
      assert.equal(readFileSync(path, "utf8"), newer);
      writeFileSync(path, current);
    });
  }

  await t.step("an identity's backup", async () => {
    const newer = readFileSync(fixture("identity.txt"), "utf8").replace("identity-1", "identity-2");
    await assert.rejects(restoreIdentity(dataDir, newer, "other"), /newer Radial/);
    assert.deepEqual(alice.workspace.profiles.names(), ["me"]);
  });

  await t.step("each of a replica's private tables", () => {
    const state = () => [alice.count(), db.all("SELECT * FROM extensions")];
    for (const name of ["envelopes", "quarantine", "directory", "private_state"]) {
      assert.equal(db.run("UPDATE extensions SET version = version + 1 WHERE name = ?", [name]), 1);
      const before = state();
      assert.throws(
        () => PrivateSpace.open(new Workspace(dataDir), ticket.space),
        /upgrade Radial/,
      );
      assert.deepEqual(state(), before);
      db.run("UPDATE extensions SET version = version - 1 WHERE name = ?", [name]);
    }
  });
});
