import assert from "node:assert/strict";
import { Buffer } from "node:buffer";
import { join } from "node:path";
import { zstdCompressSync } from "node:zlib";
import { createImage } from "../../core/actions/image.ts";
import { newSeed } from "../../core/identity/did-key.ts";
import { backUpIdentity, restoreIdentity } from "../../core/identity/local.ts";
import { activeKey } from "../../core/private/directory/keyring.ts";
import { ensureEndpointSeed } from "../../core/private/endpoint/identity.ts";
import type { PrivateStatus } from "../../core/private/status.ts";
import { sayHello } from "../../core/private/sync/hello.ts";
import { parseTicket } from "../../core/private/ticket.ts";
import { Channel } from "../../core/private/wire/channel.ts";
import { MAX_FRAME_BYTES } from "../../core/private/wire/frame.ts";
import { bindTransport } from "../../core/private/wire/iroh.ts";
import type { Message } from "../../core/private/wire/messages.ts";
import type { Connection } from "../../core/private/wire/transport.ts";
import { rig } from "../../rig/state.ts";
import { until } from "../../rig/until.ts";
import { NEVER, Person, PNG, scenario } from "./people.ts";

const EVERYTHING: Message = { t: "ranges", ranges: [{ prefix: "", count: 0, xor: 0n }] };

async function ask(connection: Connection, request: Message) {
  using channel = await Channel.open(connection, { bytes: 0 });
  await channel.send(request);
  return (await channel.receive(["envelopes", "unresolved", "chunk", "done", "absent"])).t;
}

scenario("a replica serves only its members' devices", async (t) => {
  rig();
  const alice = await (await Person.create()).found();
  const context = await alice.acting();
  const blob = await context.bus.putBlob(alice.actor, PNG, "image/png");
  await createImage(context, { blob, alt: "A dot" });
  await using running = new AsyncDisposableStack();
  running.use(await alice.serve());
  const ticket = await alice.machine.ok(["ticket", "mint"]);

  const dial = async (seed: string) => {
    const transport = await bindTransport({ seed, relays: "disabled" });
    running.defer(transport.close);
    return await transport.connect(parseTicket(ticket).hints[0], NEVER);
  };
  /** An authorised connection from a member's machine, which has been served once. */
  const connect = async (person: Person) => {
    const connection = await dial(await ensureEndpointSeed(person.machine.dataDir));
    await sayHello(person.space, connection, [person.did], { bytes: 0 });
    assert.equal(await ask(connection, EVERYTHING), "envelopes");
    return connection;
  };
  const member = async () => {
    const person = await Person.create();
    await alice.grant(person.did);
    return await person.accept(ticket);
  };
  const assertShutOut = async (person: Person, told = /does not serve this device/) => {
    await alice.goal("Secret");
    const { code, stderr } = await person.machine.radial(["private", "sync"]);
    assert.match(stderr, told);
    assert.equal(code, 1);
  };

  await t.step("not a stranger who holds a ticket, of whom it stores nothing", async () => {
    const count = alice.count();
    const stranger = await (await Person.create()).accept(ticket, "--no-sync");
    await assertShutOut(stranger);
    assert.deepEqual([stranger.count(), alice.count(), alice.space.quarantine.size()], [
      0,
      count + 1,
      0,
    ]);
  });

  await t.step("not one who skips the hello, or replays a member's", async () => {
    await assert.rejects(ask(await dial(newSeed()), EVERYTHING));
    const bob = await member();
    const impostor = await dial(newSeed());
    await assert.rejects(sayHello(bob.space, impostor, [bob.did], { bytes: 0 }));
    assert.match(impostor.closeReason()!, /not authorised/);
  });

  await t.step("not a member of another space on the same endpoint, until granted", async () => {
    const bob = await member();
    const second = await alice.machine.ok([
      "space",
      "create",
      "--private",
      "--name",
      "Inner circle",
    ]);
    await bob.accept(await alice.machine.ok(["ticket", "mint", "--space", second]));
    assert.equal(bob.count(), 0);
    const grant = ["--actor", bob.did, "--kind", "human", "--role", "member"];
    await alice.machine.ok(["member", "add", "--space", second, ...grant]);
    await bob.machine.ok(["private", "sync"]);
    assert.equal(bob.index.space().name, "Inner circle");
    await alice.machine.ok(["space", "use", alice.space.uri]);
  });

  await t.step("not a removed member, on an open connection either", async () => {
    const bob = await member();
    const connection = await connect(bob);
    await alice.machine.ok(["member", "remove", "--actor", bob.did]);
    await assert.rejects(ask(connection, EVERYTHING));
    await connection.accept().catch(() => {});
    await until(() => connection.closeReason()?.includes("not authorised"));
    const count = bob.count();
    await assertShutOut(bob, /no longer a member/);
    assert.equal(bob.count(), count);
  });

  await t.step("not a device retired from another machine, until it enrols anew", async () => {
    const laptop = await member();
    const desktop = new Person();
    desktop.actor = await restoreIdentity(
      desktop.machine.dataDir,
      backUpIdentity(laptop.machine.dataDir).text,
    );
    await desktop.accept(ticket);
    const connection = await connect(laptop);
    await desktop.machine.ok([
      "device",
      "retire",
      activeKey(laptop.machine.dataDir, laptop.did)!.id,
    ]);
    const digest = alice.digest();
    await desktop.machine.ok(["private", "sync"]);
    assert.equal(alice.digest(), digest);
    await assert.rejects(ask(connection, { t: "blob", cid: blob.ref.$link }));
    const count = laptop.count();
    await assertShutOut(laptop);
    assert.equal(laptop.count(), count);
    await laptop.machine.ok(["device", "rotate"]);
    const status = await laptop.machine.json<PrivateStatus>(["private", "status", "--sync"]);
    assert.equal(status.digest, alice.digest());
  });

  await t.step("but a member restored from backups, before any write", async () => {
    const lost = await member();
    const file = join(lost.machine.home, "backup.jsonl");
    await lost.machine.ok(["private", "export", "--out", file]);
    const { text } = backUpIdentity(lost.machine.dataDir);
    await alice.goal("Since the backup");
    const { machine } = new Person();
    await machine.ok(["private", "import", "--file", file, "--ticket", `${file}.ticket`]);
    await machine.ok(["identity", "restore", "--file", "-"], { input: text });
    await machine.ok(["private", "sync"]);
    assert.match(await machine.ok(["goal", "list"]), /Since the backup/);
  });

  await t.step("and drops one whose frame inflates past the limit", async () => {
    const connection = await connect(await member());
    const body = zstdCompressSync(Buffer.alloc(2 * MAX_FRAME_BYTES));
    const header = Buffer.from([0, 0, body.length >> 8, body.length & 0xff, 1]);
    await (await connection.open()).write(Buffer.concat([header, body]));
    await until(() => connection.closeReason()?.includes("oversized frame"));
    assert.match(await alice.machine.ok(["private", "status"]), /oversized frame: it inflates/);
  });
});
