import assert from "node:assert/strict";
import { join } from "node:path";
import { identityFiles } from "../../core/identity/files.ts";
import { Identities } from "../../core/identity/identities.ts";
import { writeStored } from "../../core/stored.ts";
import { tempDir } from "../../rig/temp.ts";

Deno.test("a handle that changed hands names only the account last seen to own it", async () => {
  const directory = tempDir();
  for (const [name, at] of [["old", 1], ["new", 2]]) {
    await writeStored(join(directory, "identities", `did_web_${name}.test.json`), {
      did: `did:web:${name}.test`,
      document: { handle: "bob.test" },
      fetchedAt: at,
      handleCheck: { verified: true, at },
    });
  }
  const identities = new Identities(identityFiles(directory));
  assert.equal(identities.handleOf("did:web:old.test"), undefined);
  assert.equal(identities.handleOf("did:web:new.test"), "bob.test");
  assert.equal(identities.didOf("Bob.test"), "did:web:new.test");
});
