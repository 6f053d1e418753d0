import assert from "node:assert/strict";
import { Buffer } from "node:buffer";
import { randomBytes } from "node:crypto";
import { existsSync, readFileSync, rmSync, statSync, truncateSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { backUpIdentity, restoreIdentity } from "../../core/identity/local.ts";
import { MAX_BLOB_BYTES } from "../../core/private/blobs.ts";
import { activeKey } from "../../core/private/directory/keyring.ts";
import { privateSpaces } from "../../core/private/pins.ts";
import { PrivateSpace } from "../../core/private/space.ts";
import type { PrivateStatus } from "../../core/private/status.ts";
import { ROOT } from "../../rig/cache.ts";
import { Child } from "../../rig/child.ts";
import { Machine } from "../../rig/machine.ts";
import { rig } from "../../rig/state.ts";
import { Person, PNG, scenario } from "./people.ts";

scenario("a did:key founder exports, loses everything and imports", async (t) => {
  const machine = new Machine({ packed: true });
  const file = (name: string) => join(machine.home, name);
  const large = randomBytes(900_000);
  writeFileSync(file("dot.png"), PNG);
  writeFileSync(file("large.bin"), large);
  const did = await machine.ok(["identity", "create"]);
  await machine.ok(["space", "create", "--private", "--name", "Skunkworks"]);
  await machine.ok([
    "project",
    "create",
    "--name",
    "app",
    "--git-url",
    "https://example.com/app.git",
  ]);
  await machine.ok([
    "image",
    "create",
    "--alt",
    "A dot",
    "--blob",
    await machine.ok(["private", "blob", "add", "--file", "dot.png"]),
  ]);
  const cid = await machine.ok(["private", "blob", "add", "--file", "large.bin"]);
  const state = async () => [
    (await machine.json<PrivateStatus>(["private", "status"])).digest,
    await machine.ok(["private", "blob", "list"]),
  ];
  const before = await state();
  await machine.ok(["identity", "backup", "--out", "identity.key"]);
  await machine.ok(["private", "export", "--out", "backup.jsonl"]);
  const archive = readFileSync(file("backup.jsonl"), "utf8");
  const input = readFileSync(file("backup.jsonl.ticket"));
  const restore = (text: string) => {
    writeFileSync(file("given.jsonl"), text);
    return machine.radial(["private", "import", "--file", "given.jsonl", "--ticket", "-"], {
      input,
    });
  };

  await t.step("a blob over the limit is refused unread", async () => {
    writeFileSync(file("huge.bin"), "");
    truncateSync(file("huge.bin"), MAX_BLOB_BYTES + 1);
    const { code, stderr } = await machine.radial(["private", "blob", "add", "--file", "huge.bin"]);
    assert.match(stderr, /^radial: oversized blob: /);
    assert.deepEqual([code, await state()], [1, before]);
  });

  await t.step("the replica is filed by founder and key, and its archive has no secret", () => {
    const [space] = privateSpaces(machine.dataDir);
    assert.ok(existsSync(file(`data/private/${did}~${space.split("/").at(-1)}/space.json`)));
    const seed = Buffer.from(activeKey(machine.dataDir, did)!.seed, "base64url");
    const entries = archive.trim().split("\n").map((line) => JSON.parse(line).bytes ?? "");
    const held = Buffer.concat([
      Buffer.from(archive),
      ...entries.map((b) => Buffer.from(b, "base64")),
    ]);
    assert.ok(held.includes(PNG));
    assert.ok(!held.includes(seed) && !held.includes(seed.toString("base64url")));
  });

  await t.step("backups are owner-only, and overwrite nothing else", async () => {
    for (const name of ["identity.key", "backup.jsonl", "data/devices.json"]) {
      assert.equal(statSync(file(name)).mode & 0o777, 0o600);
    }
    assert.match(
      (await machine.radial(["private", "export", "--out", "identity.key"])).stderr,
      /not an archive of this space/,
    );
    rmSync(machine.dataDir, { recursive: true });
  });

  await t.step("a truncated archive, or one with no ticket, stores nothing", async () => {
    const cut = await restore(archive.slice(0, -40));
    assert.match(cut.stderr, /^radial: truncated archive: [^\n]+\n$/);
    const bare = await machine.radial(["private", "import", "--file", "backup.jsonl"]);
    assert.match(bare.stderr, /add --ticket/);
    assert.deepEqual([cut.code, bare.code, privateSpaces(machine.dataDir)], [1, 1, []]);
  });

  await t.step("altered entries are refused by name, and the rest kept", async () => {
    const lines = archive.trim().split("\n").map((line) => JSON.parse(line));
    for (const type of ["envelope", "chunk"]) {
      const entry = lines.findLast(({ t }) => t === type);
      const bytes = Uint8Array.fromBase64(entry.bytes);
      bytes[30] ^= 1;
      entry.bytes = bytes.toBase64();
    }
    const { code, stdout, stderr } = await restore(
      lines.map((line) => JSON.stringify(line)).join("\n"),
    );
    assert.match(stderr, /Refused forged or altered envelope: .*\nRefused blob mismatch: /);
    assert.match(stdout, /Imported \d\d new envelopes and 1 new blob\./);
    assert.equal(code, 1);
  });

  await t.step("the good archive gives the same digest and blobs", async () => {
    rmSync(machine.dataDir, { recursive: true });
    assert.equal((await restore(archive)).code, 0);
    assert.deepEqual(await state(), before);
    await machine.ok(["private", "blob", "get", "--cid", cid, "--out", "again.bin"]);
    assert.ok(readFileSync(file("again.bin")).equals(large));
  });

  await t.step("and the restored key can write again", async () => {
    const resaved = `\ufeff${readFileSync(file("identity.key"), "utf8").replaceAll("\n", " \r\n")}`;
    assert.equal(await machine.ok(["identity", "restore", "--file", "-"], { input: resaved }), did);
    assert.ok(
      (await machine.ok(["goal", "create", "--title", "Back again"])).startsWith(`at://${did}/`),
    );
    assert.match(await machine.ok(["goal", "list"]), /Back again/);
    assert.equal(existsSync(join(machine.dataDir, "private/endpoint.key")), false);
  });
});

scenario("every acknowledged write survives SIGKILL", async () => {
  const alice = await (await Person.create()).found();
  const script = `
    import { Person } from "./tests/private/people.ts";
    import { Machine } from "./rig/machine.ts";
    import { PrivateSpace } from "./core/private/space.ts";
    const alice = new Person(new Machine({ dataDir: Deno.args[0] }));
    alice.actor = alice.workspace.profiles.actor();
    alice.space = PrivateSpace.open(alice.workspace, Deno.args[1]);
    while (true) console.log((await alice.goal("Again")).uri);`;
  const { dataDir } = alice.machine;
  alice.space[Symbol.dispose]();
  await alice.workspace.close();
  const writer = new Child([Deno.execPath(), "eval", script, dataDir, alice.space.uri], {
    cwd: ROOT,
  });
  await writer.waitFor(/(at:.*\n){30}/);
  const { stdout } = await writer.stop("SIGKILL");
  alice.space = PrivateSpace.open(alice.workspace, alice.space.uri);
  for (const uri of stdout.trim().split("\n")) assert.ok(alice.index.target(uri), uri);
  assert.equal((await alice.recruit()).digest(), alice.digest());
});

scenario("the only serving machine is lost, and a new ticket brings a member back", async () => {
  rig();
  const alice = await (await Person.create()).found();
  const bob = await Person.create();
  await alice.grant(bob.did);
  const file = join(alice.machine.home, "backup.jsonl");
  {
    await using _server = await alice.serve();
    await bob.accept(await alice.machine.ok(["ticket", "mint"]));
    await alice.machine.ok(["private", "export", "--out", file]);
  }
  await bob.goal("After the backup");

  const restored = new Person();
  const { machine } = restored;
  await restoreIdentity(machine.dataDir, backUpIdentity(alice.machine.dataDir).text);
  await machine.ok(["private", "import", "--file", file, "--ticket", `${file}.ticket`]);
  await machine.ok(["device", "retire", activeKey(alice.machine.dataDir, alice.did)!.id]);
  await using _server = await restored.serve();
  await bob.accept(await machine.ok(["ticket", "mint"]));
  assert.match(await machine.ok(["goal", "list"]), /After the backup/);
});
