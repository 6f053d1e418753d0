import assert from "node:assert/strict";
import { fetchRecord, listRecords } from "../../core/pds/records.ts";
import { writePublic } from "../../core/pds/write.ts";
import { nextTid } from "../../core/records/tid.ts";
import { collectionOf, recordUri } from "../../core/records/uri.ts";
import { createAccount } from "../../rig/accounts.ts";
import {
  assertMirrors,
  createdAt,
  interceptFetch,
  logIn,
  message,
  openWorkspace,
  put,
  remove,
  say,
} from "./team.ts";

Deno.test("the PDS bus writes", async (t) => {
  await using workspace = openWorkspace();
  const account = await createAccount("b");
  const actor = await logIn(workspace, account);
  const rkey = nextTid();
  const space = recordUri(actor.did, "space", rkey);
  const bus = await workspace.bus(space);
  const post = (rkey, body, mode = "create") => ({
    kind: "message",
    rkey,
    value: message(space, body),
    mode,
  });
  const founding = (fields) => ({
    kind: "space",
    rkey,
    value: { name: "s", createdAt, ...fields },
    mode: "create",
  });
  const bodyOf = ({ uri }) => bus.replica.record(uri)?.value.body;

  await t.step("nothing for a private space, or one not known to be public", async () => {
    using net = interceptFetch();
    await assert.rejects(bus.write(actor, [founding({ private: true })]), /is private/);
    await assert.rejects(bus.write(actor, [post("a", "secret")]), /no public space/);
    await assert.rejects(bus.putBlob(actor, new Uint8Array(1), "image/png"), /no public space/);
    assert.deepEqual(net.calls, []);
    assert.deepEqual(workspace.spaces(), []);
  });

  await t.step("in one request, with the record in the replica at once", async () => {
    using net = interceptFetch();
    const [, first] = await bus.write(actor, [founding(), post("a", "one")]);
    const [second] = await bus.write(actor, [post("b", "two")]);
    assert.deepEqual(net.calls, ["applyWrites", "putRecord"]);
    assert.deepEqual([bodyOf(first), bodyOf(second)], ["one", "two"]);
    assert.equal((await fetchRecord(workspace, second.uri)).cid, second.cid);
    assert.deepEqual(workspace.spaces(), [{ uri: space, private: false }]);
  });

  await t.step("a create once: a taken key yields the record that is there", async () => {
    const theirs = await say(account, space, "first", "c");
    assert.deepEqual(await bus.write(actor, [post("c", "second")]), [theirs]);
    assert.equal(bodyOf(theirs), "first");
    const refs = await bus.write(actor, [post("c", "third"), post("d", "new"), post("e", "new")]);
    assert.deepEqual(refs.map(bodyOf), ["first", "new", "new"]);
    await assertMirrors(workspace, bus.replica, actor.did);
  });

  await t.step("a put that replaces, creates or changes nothing", async () => {
    const refs = await bus.write(actor, [post("a", "changed", "put"), post("f", "added", "put")]);
    assert.deepEqual(refs.map(bodyOf), ["changed", "added"]);
    assert.deepEqual(await bus.write(actor, [post("a", "changed", "put")]), [refs[0]]);
    await assertMirrors(workspace, bus.replica, actor.did);
  });

  await t.step("all of a batch or none", async () => {
    await assert.rejects(
      bus.write(actor, [post("g", "fine"), post("not a key", "bad")]),
      /refused/,
    );
    await assert.rejects(bus.write(actor, [post("g", "x".repeat(1e6))]), /limit of 1000000/);
    const many = Array.from({ length: 201 }, (_, i) => post(`g${i}`, "x"));
    await assert.rejects(bus.write(actor, many), /limit of 200/);
    const stray = { ...post("g", "x"), value: message(`${space}x`, "x") };
    await assert.rejects(bus.write(actor, [stray]), /another space/);
    await assert.rejects(
      fetchRecord(workspace, recordUri(actor.did, "message", "g")),
      /no public record/,
    );
  });

  await t.step(
    "and lets go of an own write that another client undid before any sync",
    async () => {
      await bus.sync();
      const [added, rewritten] = await bus.write(actor, [
        post("h", "brief"),
        post("b", "brief", "put"),
      ]);
      await remove(account, "message", "h");
      await say(account, space, "two", "b");
      await bus.sync();
      assert.deepEqual([bodyOf(added), bodyOf(rewritten)], [undefined, "two"]);
    },
  );

  await t.step("blobs, which are checked against their CID when read", async () => {
    const bytes = new TextEncoder().encode("a picture");
    const blob = await bus.putBlob(actor, bytes, "image/png");
    const value = { space, blob, alt: "a", createdAt };
    const [image] = await bus.write(actor, [{
      kind: "image",
      rkey: nextTid(),
      value,
      mode: "create",
    }]);
    await using reader = openWorkspace();
    const other = await reader.bus(space);
    await other.sync();
    assert.equal(other.replica.record(image.uri).cid, image.cid);
    assert.deepEqual(await other.getBlob(actor.did, blob.ref.$link), bytes);
    await assert.rejects(
      bus.putBlob(actor, new Uint8Array(5 * 2 ** 20 + 1), "image/png"),
      /over the limit/,
    );
    using _ = interceptFetch((url, send) =>
      url.pathname.endsWith("getBlob") ? new Response("other") : send()
    );
    await assert.rejects(other.getBlob(actor.did, blob.ref.$link), /not the blob/);
  });

  await t.step("records that anyone can pin and trace to their space", async () => {
    await using reader = openWorkspace();
    const old = await say(account, space, "v1", "i");
    assert.equal((await fetchRecord(reader, old.uri, old)).value.body, "v1");
    await say(account, space, "v2", "i");
    await assert.rejects(fetchRecord(reader, old.uri, old), /is not at version/);
    assert.equal(await reader.locate([old.uri]), space);
    await assert.rejects(reader.locate([old.uri], { offline: true }), /no space on this machine/);
    await assert.rejects(reader.replica(space), /does not hold/);
    const second = await put(account, "space", nextTid(), { name: "second" });
    await assert.rejects(
      workspace.locate([recordUri(actor.did, "message", "a"), second.uri]),
      /two spaces/,
    );
    using _ = interceptFetch((url, send) =>
      url.pathname.endsWith("getRecord")
        ? Response.json({ ...old, value: { body: "forged" } })
        : send()
    );
    await assert.rejects(fetchRecord(reader, old.uri, old), /do not match its CID/);
  });

  await t.step("directory records, which belong to no space", async () => {
    const value = { endpoint: "e", createdAt };
    const [ref] = await writePublic(workspace, actor, [{
      kind: "deviceAddress",
      rkey: "k",
      value,
      mode: "put",
    }]);
    const records = await listRecords(workspace, actor.did, collectionOf("deviceAddress"));
    assert.deepEqual(records.map(({ uri }) => uri), [ref.uri]);
  });
});
