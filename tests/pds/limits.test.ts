import assert from "node:assert/strict";
import { listRecords } from "../../core/pds/records.ts";
import { collectionOf } from "../../core/records/uri.ts";
import { createAccount } from "../../rig/accounts.ts";
import { foundSpace, interceptFetch, openWorkspace, say } from "./team.ts";

Deno.test("a listing follows the cursor past a short page", async () => {
  const { founder, space } = await foundSpace();
  for (const body of ["a", "b", "c"]) await say(founder, space, body);
  await using workspace = openWorkspace();
  const real = fetch;
  using _ = interceptFetch((url) => {
    if (url.searchParams.has("limit")) url.searchParams.set("limit", "2");
    return real(url);
  });
  assert.equal((await listRecords(workspace, founder.did, collectionOf("message"))).length, 3);
});

Deno.test("a handle whose lookup hangs is not waited for again at once", async () => {
  const { did } = await createAccount("a");
  await using workspace = openWorkspace();
  const patience = new AbortController();
  using net = interceptFetch((url, send) => {
    if (url.pathname.endsWith("resolveHandle")) patience.abort();
    return send();
  });
  await workspace.identities.learnHandles([did], patience.signal);
  assert.ok(net.calls.splice(0).includes("resolveHandle"));
  await using next = openWorkspace(workspace.directory);
  await next.identities.learnHandles([did]);
  assert.deepEqual([net.calls, next.identities.handleOf(did)], [[], undefined]);
});
