import assert from "node:assert/strict";
import { mkdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { decodeRecord } from "../../core/pds/commit.ts";
import { Cursors } from "../../core/pds/cursors.ts";
import { recordUri } from "../../core/records/uri.ts";
import { openReplica } from "../../core/replica/file.ts";
import { tempDir } from "../../rig/temp.ts";
import { openWorkspace } from "./team.ts";

const did = "did:web:a.example";
const space = recordUri(did, "space", "3lbq5xmpl2k2a");

Deno.test("version 1 of the cursors opens, and a newer one is refused", () => {
  const replica = openReplica(tempDir(), space);
  replica.db.exec(readFileSync(new URL("../fixtures/pds-cursors-1.sql", import.meta.url), "utf8"));
  const cursors = new Cursors(replica);
  assert.deepEqual([...cursors.read()].sort(), [did, "did:web:gone.example"]);
  assert.deepEqual(decodeRecord(cursors.node(did, cursors.commit(did).root)), { e: [], l: null });
  assert.equal(cursors.ignoresSince(did), false);
  replica.db.exec("UPDATE extensions SET version = version + 1");
  assert.throws(() => new Cursors(replica), /upgrade Radial/);
  replica.close();
});

Deno.test("a workspace lists its spaces and no stray folder, and forgets only a public one", async () => {
  await using workspace = openWorkspace(tempDir({ [`private/${did}~secret/space.json`]: "{}" }));
  for (const name of [`${did}~3lbq5xmpl2k2a`, `${did}~3lbq5xmpl2k2a copy`, ".DS_Store"]) {
    mkdirSync(join(workspace.directory, "spaces", name), { recursive: true });
  }
  const secret = { uri: recordUri(did, "space", "secret"), private: true };
  assert.deepEqual(workspace.spaces(), [{ uri: space, private: false }, secret]);
  await assert.rejects(workspace.bus(`${space}/../../escape`), /is not a space/);
  await assert.rejects(workspace.forget(secret.uri), /only copy/);
  await workspace.replica(space);
  await workspace.forget(space);
  assert.deepEqual(workspace.spaces(), [secret]);
});
