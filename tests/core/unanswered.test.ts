import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import { UnansweredWrites } from "../../core/pds/unanswered.ts";
import { nextTid } from "../../core/records/tid.ts";
import { did, scratchReplica, SPACE } from "./team.ts";

const message = () => [{ kind: "message", mode: "create", rkey: nextTid(), value: { body: "Hi" } }];
const keyOf = ([{ rkey }]) => Promise.resolve(rkey);

Deno.test("a write whose process died before the reply is sent again under its key", async () => {
  using replica = scratchReplica();
  const [first, writes] = [message(), new UnansweredWrites(replica)];
  const source = (path) => JSON.stringify(import.meta.resolve(`../../core/${path}`));
  const { signal } = spawnSync(Deno.execPath(), [
    "eval",
    `
    import { UnansweredWrites } from ${source("pds/unanswered.ts")};
    import { openReplica } from ${source("replica/file.ts")};
    const replica = openReplica(${JSON.stringify(replica.directory)}, "${SPACE}");
    await new UnansweredWrites(replica)
      .send("${did("ann")}", ${JSON.stringify(first)}, () => Deno.kill(Deno.pid, "SIGKILL"));`,
  ]);
  assert.equal(signal, "SIGKILL");
  assert.equal(await writes.send(did("ann"), message(), keyOf), first[0].rkey);
  assert.notEqual(await writes.send(did("ann"), message(), keyOf), first[0].rkey);
});

Deno.test("the same words sent while the first are on their way are a second record", async () => {
  using replica = scratchReplica();
  const writes = new UnansweredWrites(replica);
  const keys = await Promise.all([1, 2].map(() => writes.send(did("ann"), message(), keyOf)));
  assert.equal(new Set(keys).size, 2);
});
