import assert from "node:assert/strict";
import { listRecords } from "../../core/pds/records.ts";
import { nextTid } from "../../core/records/tid.ts";
import { collectionOf } from "../../core/records/uri.ts";
import { foundSpace, interceptFetch, logIn, message, openWorkspace } from "./team.ts";

Deno.test("a write whose reply is lost makes one record", async (t) => {
  const { founder, space } = await foundSpace();
  await using workspace = openWorkspace();
  const actor = await logIn(workspace, founder);
  const post = async (from, body) => {
    const bus = await from.bus(space);
    const value = { ...message(space, body), createdAt: new Date().toISOString() };
    return (await bus.write(actor, [{ kind: "message", rkey: nextTid(), value, mode: "create" }]))[
      0
    ];
  };
  const stored = async (body) =>
    (await listRecords(workspace, actor.did, collectionOf("message")))
      .filter(({ value }) => value.body === body).map(({ uri }) => uri);
  const cut = async (send) => {
    await (await send()).body?.cancel();
    throw new TypeError("connection reset");
  };
  await (await workspace.bus(space)).sync();

  await t.step("if the PDS can be asked, the write succeeds", async () => {
    using _ = interceptFetch((url, send) =>
      url.pathname.endsWith("putRecord") ? cut(send) : send()
    );
    const { uri } = await post(workspace, "once");
    assert.deepEqual(await stored("once"), [uri]);
  });

  await t.step("if not, sending it again from another process finds the first", async () => {
    {
      using _ = interceptFetch((_url, send) => cut(send));
      await assert.rejects(post(workspace, "again"));
    }
    await using later = openWorkspace(workspace.directory);
    await post(later, "something else");
    const { uri } = await post(later, "again");
    assert.deepEqual(await stored("again"), [uri]);
  });

  await t.step("the same words after an answer are a new record", async () => {
    await post(workspace, "again");
    assert.equal((await stored("again")).length, 2);
  });
});
