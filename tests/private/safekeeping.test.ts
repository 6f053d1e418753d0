import assert from "node:assert/strict";
import { readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { createImage } from "../../core/actions/image.ts";
import { newSeed, signingKey } from "../../core/identity/did-key.ts";
import { exportArchive } from "../../core/private/archive/export.ts";
import { importArchive } from "../../core/private/archive/import.ts";
import { unreadMembers } from "../../core/private/bus.ts";
import { Endpoint } from "../../core/private/endpoint/endpoint.ts";
import { chooseRelays, endpointIdOf } from "../../core/private/endpoint/identity.ts";
import { admit } from "../../core/private/gate.ts";
import { bareTicket } from "../../core/private/invite.ts";
import { MAX_QUARANTINED_ENVELOPES } from "../../core/private/quarantine.ts";
import { recordUri } from "../../core/records/uri.ts";
import { exchange, NEVER, Person, PNG, scenario } from "./people.ts";

async function withPicture() {
  const alice = await (await Person.create()).found();
  const context = await alice.acting();
  const blob = await context.bus.putBlob(alice.actor, PNG, "image/png");
  await createImage(context, { blob, alt: "A dot" });
  return { alice, cid: blob.ref.$link, file: join(alice.machine.home, "backup.jsonl") };
}

scenario("an export never replaces an archive that holds more", async () => {
  const { alice, file } = await withPicture();
  await exportArchive(alice.space, file);
  const good = readFileSync(file, "utf8");
  const bob = await (await Person.create()).join(bareTicket(alice.space));
  await assert.rejects(exportArchive(bob.space, file), /this replica lacks; import it first/);
  bob.take(alice.envelopes());
  await assert.rejects(exportArchive(bob.space, file), /holds 0 envelopes and 1 blob that/);
  assert.equal(readFileSync(file, "utf8"), good);
  await importArchive(bob.space, file, NEVER);
  assert.equal((await exportArchive(bob.space, file)).blobs, 1);
});

scenario("a solo user's blob comes back from its spare, damaged or deleted", async () => {
  const { alice, cid, file } = await withPicture();
  const { bus } = await alice.acting();
  const blobs = join(alice.space.replica.directory, "blobs");
  writeFileSync(join(blobs, cid), "rot");
  assert.equal((await exportArchive(alice.space, file)).blobs, 1);
  rmSync(blobs, { recursive: true });
  assert.deepEqual([...await bus.getBlob(alice.did, cid)], [...PNG]);
});

scenario("a damaged blob does not stop a backup, and is fetched again", async () => {
  const { alice, cid, file } = await withPicture();
  const bob = await alice.recruit();
  await exchange(bob, alice);
  for (const folder of ["blobs", "snapshots/blobs"]) {
    writeFileSync(join(alice.space.replica.directory, folder, cid), "rot");
  }
  assert.deepEqual(await exportArchive(alice.space, file), {
    envelopes: alice.count(),
    blobs: 0,
    wanted: [cid],
  });
  const restored = await (await Person.create()).join(bareTicket(alice.space));
  assert.deepEqual((await importArchive(restored.space, file, NEVER)).wanted, [cid]);
  assert.match(await restored.machine.ok(["private", "blob", "list"]), RegExp(`^${cid}\t.*wanted`));
  await exchange(alice, bob);
  assert.deepEqual([...await (await alice.acting()).bus.getBlob(alice.did, cid)], [...PNG]);
});

scenario("an import says how many envelopes the quarantine had no room for", async () => {
  const { alice, file } = await withPicture();
  const sealed = await alice.sealer();
  const unchecked = { ...signingKey(newSeed()), sign: () => new Uint8Array(64) };
  const flood = Array.from(
    { length: MAX_QUARANTINED_ENVELOPES + 2 },
    () => sealed("message", {}, { device: "0".repeat(24) }, unchecked),
  );
  admit(alice.space, flood, { waiting: "keep" });
  await exportArchive(alice.space, file);
  const bob = await (await Person.create()).join(bareTicket(alice.space));
  const { waiting, dropped } = await importArchive(bob.space, file, NEVER);
  assert.deepEqual([waiting, dropped], [MAX_QUARANTINED_ENVELOPES, 2]);
});

scenario("a new replica that is part of the way through its first catch-up is unread", async () => {
  const alice = await (await Person.create()).found();
  await alice.goal("Finished in a later batch");
  const hints = [{ endpoint: endpointIdOf(newSeed()), relays: [], addresses: ["127.0.0.1:1"] }];
  const bob = await (await Person.create()).join({ ...bareTicket(alice.space), hints });
  bob.take(alice.envelopes().slice(0, -1));
  assert.ok(bob.space.replica.record(alice.space.uri));
  assert.deepEqual(unreadMembers(bob.space), [alice.did]);
});

scenario("a relay mode is remembered even if no port was opened under it", async () => {
  const alice = await (await Person.create()).found();
  const relays = ["http://127.0.0.1:1/"];
  await (await Endpoint.open(alice.workspace, { serving: true, relays }))[Symbol.asyncDispose]();
  const variable = Deno.env.get("RADIAL_RELAYS");
  Deno.env.delete("RADIAL_RELAYS");
  try {
    assert.deepEqual(chooseRelays(alice.machine.dataDir), relays);
  } finally {
    if (variable) Deno.env.set("RADIAL_RELAYS", variable);
  }
});

scenario("no PDS is asked for a record that may be a private one yet to arrive", async () => {
  const alice = await (await Person.create()).found();
  const bob = await Person.signIn();
  await alice.grant(bob.did);
  await assert.rejects(
    alice.workspace.locate([recordUri(bob.did, "goal", "3lbqaaaaaaaaa")]),
    /may be private.*radial private sync/,
  );
});
