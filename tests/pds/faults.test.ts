import assert from "node:assert/strict";
import { Buffer } from "node:buffer";
import { UnavailableError } from "../../core/errors.ts";
import { MAX_EXPORT_BYTES } from "../../core/pds/download.ts";
import { FAULTS_BEFORE_REST } from "../../core/pds/reads.ts";
import { nextTid } from "../../core/records/tid.ts";
import { createAccount } from "../../rig/accounts.ts";
import { startPds } from "../../rig/pds.ts";
import { until } from "../../rig/until.ts";
import {
  asClient,
  assertMirrors,
  foundSpace,
  grant,
  interceptFetch,
  logIn,
  message,
  openWorkspace,
  say,
} from "./team.ts";

const exportOf = async ({ pds, did }) =>
  (await fetch(`${pds}/xrpc/com.atproto.sync.getRepo?did=${did}`)).bytes();

Deno.test("a bad reply costs only that member's sync, and deletes nothing", async (t) => {
  const member = await createAccount("b");
  const { founder, space } = await foundSpace(member);
  const old = await exportOf(member);
  const known = await say(member, space, "known");
  await using workspace = openWorkspace();
  const bus = await workspace.bus(space);
  await bus.sync();
  const forMember = (reply) =>
    interceptFetch((url, send) =>
      url.searchParams.get("did") === member.did ? reply(send, url) : send()
    );
  const tamper = (alter) => async (send) => {
    const car = Buffer.from(await (await send()).bytes());
    return new Response(alter(car) ?? car);
  };

  const faults = {
    "a block that does not match its CID": [
      tamper((car) => void car.write("NEWS", car.indexOf("news"))),
      /does not match its CID/,
    ],
    "a cut-off export": [tamper((car) => car.subarray(0, car.length - 5)), /damaged repo/],
    "a page that is no export": [
      () => new Response("<html>Sign in to the network</html>"),
      /damaged repo/,
    ],
    "another account's repo": [async () => new Response(await exportOf(founder)), /not signed by/],
    "an older version of the repo": [() => new Response(old), /older version/],
    "a server error": [() => new Response("", { status: 502 }), /failed \(502\)/],
    "no end of bytes": [
      () => new Response(new ReadableStream({ pull: (c) => c.enqueue(new Uint8Array(2 ** 20)) })),
      /more than the limit/,
    ],
  };
  for (const [name, [reply, reason]] of Object.entries(faults)) {
    await t.step(name, async () => {
      const [theirs, founders] = [
        await say(member, space, "news " + name),
        await say(founder, space, name),
      ];
      {
        using _ = forMember(reply);
        const { failures } = await bus.sync();
        assert.deepEqual(failures.map(({ did }) => did), [member.did]);
        assert.match(failures[0].reason, reason);
      }
      assert(bus.replica.record(known.uri) && bus.replica.record(founders.uri));
      assert(!bus.replica.record(theirs.uri));
      assert.deepEqual(await bus.sync(), { failures: [] });
      assert(bus.replica.record(theirs.uri));
    });
  }

  await t.step("a commit signed by a key that the DID document does not name", async () => {
    await using reader = openWorkspace();
    const { signingKey } = await workspace.identities.document(founder.did);
    using _ = interceptFetch(async (url, send) => {
      if (url.pathname !== `/${member.did}`) return send();
      const document = await (await send()).json();
      document.verificationMethod[0].publicKeyMultibase = signingKey;
      return Response.json(document);
    });
    const other = await reader.bus(space);
    assert.match((await other.sync()).failures[0].reason, /not signed by/);
    assert.deepEqual(other.unread(), [member.did]);
    assert.equal(other.replica.held(member.did).size, 0);
  });

  await t.step("an account too large to export is read block by block", async () => {
    await using reader = openWorkspace();
    const other = await reader.bus(space);
    using _ = forMember((send, url) =>
      url.pathname.endsWith("getRepo") ? new Response(new Uint8Array(MAX_EXPORT_BYTES + 1)) : send()
    );
    assert.deepEqual(await other.sync(), { failures: [] });
    await assertMirrors(reader, other.replica, member.did);
  });

  await t.step("a PDS that ignores `since` is not asked to export again", async () => {
    await using reader = openWorkspace();
    const other = await reader.bus(space);
    let givesBlocks = true;
    let exported = await exportOf(member);
    const asked = [];
    const sync = async () => {
      asked.length = 0;
      using _ = forMember((send, { pathname }) => {
        asked.push(pathname.split(".").at(-1));
        if (pathname.endsWith("getRepo")) return new Response(exported);
        const refused = !givesBlocks && pathname.endsWith("getBlocks");
        return refused ? new Response("", { status: 404 }) : send();
      });
      assert.deepEqual(await other.sync(), { failures: [] });
      return [...new Set(asked)];
    };
    for (const _ of ["first", "idle"]) assert.deepEqual(await sync(), ["getRepo"]);
    assert.deepEqual(await sync(), ["getLatestCommit"]);
    await say(member, space, "by blocks");
    assert.deepEqual(await sync(), ["getLatestCommit", "getBlocks"]);
    await assertMirrors(reader, other.replica, member.did);

    givesBlocks = false;
    await say(member, space, "by export");
    exported = await exportOf(member);
    assert.deepEqual(await sync(), ["getLatestCommit", "getBlocks", "getRepo"]);
    await assertMirrors(reader, other.replica, member.did);
  });

  await t.step("an export that a write tore is completed", async () => {
    await say(member, space, "before", "torn");
    let exports = 0;
    using _ = forMember(async (send, url) => {
      if (!url.pathname.endsWith("getRepo") || exports++ > 0) return send();
      const car = await (await send()).bytes();
      const entries = [...(await import("@atcute/car")).fromUint8Array(car)];
      const hole = entries.find(({ bytes }) => Buffer.from(bytes).includes("before"));
      await say(member, space, "after", "torn");
      return new Response(
        Buffer.concat([car.subarray(0, hole.entryStart), car.subarray(hole.entryEnd)]),
      );
    });
    assert.deepEqual(await bus.sync(), { failures: [] });
    assert.equal(exports, 2);
    await assertMirrors(workspace, bus.replica, member.did);
  });

  await t.step("a repo that stays damaged is not downloaded on every tick", async () => {
    {
      using net = forMember(() => new Response("junk"));
      for (let tick = 0; tick < FAULTS_BEFORE_REST; tick++) await bus.sync();
      net.calls.length = 0;
      assert.match((await bus.sync()).failures[0].reason, /damaged repo/);
      assert.deepEqual(net.calls, ["getRepo"]);
    }
    assert.deepEqual(await bus.sync({ only: [member.did] }), { failures: [] });
    assert.deepEqual(await bus.sync(), { failures: [] });
  });

  await t.step(
    "a gone account counts as read, and its records stay",
    async () => {
      const actor = await logIn(workspace, member);
      await asClient(member, "server.deactivateAccount", {});
      const nobody = "did:plc:aaaaaaaaaaaaaaaaaaaaaaaa";
      await grant(founder, space, nobody);
      await grant(founder, space, "did:key:z6MkhaXgBZDvotDkL5257faiztiGiC2QtKLGpbnnEGta2doK");
      await using reader = openWorkspace();
      for (const each of [bus, await reader.bus(space)]) {
        const reasons = Object.fromEntries(
          (await each.sync()).failures.map(({ did, reason }) => [did, reason]),
        );
        assert.deepEqual(Object.keys(reasons).sort(), [nobody, member.did].sort());
        assert.match(reasons[member.did], /has deactivated/);
        assert.deepEqual(each.unread(), []);
      }
      assert(bus.replica.record(known.uri));
      const write = {
        kind: "message",
        rkey: nextTid(),
        value: message(space, "x"),
        mode: "create",
      };
      await assert.rejects(bus.write(actor, [write]), /is not active on/);
    },
  );
});

Deno.test("a PDS that stops or hangs holds up no other member", async (t) => {
  await using pds = await startPds();
  const member = await createAccount(pds);
  const { founder, space } = await foundSpace(member);
  const known = await say(member, space, "known");
  await using workspace = openWorkspace();
  const actor = await logIn(workspace, member);
  const bus = await workspace.bus(space);
  await bus.sync();

  await t.step("while it hangs", async () => {
    pds.freeze();
    const first = await say(founder, space, "first");
    const giveUp = new AbortController();
    const stuck = bus.sync({ signal: giveUp.signal });
    await until(() => bus.replica.record(first.uri));
    const second = await say(founder, space, "second");
    assert.deepEqual(await bus.sync({ only: [founder.did] }), { failures: [] });
    assert(bus.replica.record(second.uri));
    giveUp.abort(new Error("enough"));
    await assert.rejects(stuck, /enough/);
  });

  await t.step("once it has timed out, a sync passes it over and the read goes on", async () => {
    bus.replica.db.run("UPDATE pds_repo SET silent_at = ? WHERE did = ?", [Date.now(), member.did]);
    assert.match((await bus.sync()).failures[0].reason, /not answering/);
    pds.resume();
    await until(() => !bus.replica.db.get("SELECT 1 FROM pds_repo WHERE silent_at NOT NULL"));
  });

  await t.step("while it is down", async () => {
    await pds.stop();
    assert.match(
      (await bus.sync()).failures[0].reason,
      /^cannot reach http:\/\/localhost:\d+ \([\w ]+\);/,
    );
    assert(bus.replica.record(known.uri));
    const write = { kind: "message", rkey: nextTid(), value: message(space, "x"), mode: "create" };
    await assert.rejects(bus.write(actor, [write]), UnavailableError);
    await using newcomer = openWorkspace();
    const other = await newcomer.bus(space);
    await other.sync();
    assert.deepEqual(other.unread(), [member.did]);
  });
});
