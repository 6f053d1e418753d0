import assert from "node:assert/strict";
import { createAccount } from "../../rig/accounts.ts";
import { Machine } from "../../rig/machine.ts";

for (const packed of [false, true]) {
  const form = packed ? "as a binary" : "as the run has it";
  Deno.test(`radial signs in, writes to a PDS and reads back, ${form}`, async () => {
    const machine = new Machine({ packed });
    await machine.login(await createAccount("b"));
    assert.match(await machine.ok(["space", "create", "--name", "Probe"]), /^at:\/\/did:plc:/);
    assert.match(await machine.ok(["space", "list"]), /Probe/);
  });
}
