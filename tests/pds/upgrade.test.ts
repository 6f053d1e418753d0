import assert from "node:assert/strict";
import { openPrivateBus } from "../../core/private/bus.ts";
import { nextTid } from "../../core/records/tid.ts";
import { SCHEMAS } from "../../core/records/schemas.ts";
import { admit } from "../../core/private/gate.ts";
import { Person, scenario } from "../private/people.ts";
import { foundSpace, openWorkspace, put } from "./team.ts";

const BUGFIX = { name: "bugfix", scope: "goal", lifecycle: "versioned", instructions: "Fix it." };

/** Reads as a version that has no `codeType` collection. */
async function asOlderVersion(read) {
  const { codeType } = SCHEMAS;
  delete SCHEMAS.codeType;
  await Promise.try(read).finally(() => SCHEMAS.codeType = codeType);
}

Deno.test("a public record that an older version could not read counts after the upgrade", async () => {
  const { founder, space } = await foundSpace();
  await put(founder, "codeType", nextTid(), { space, ...BUGFIX });
  await using workspace = openWorkspace();
  const bus = await workspace.bus(space);
  const { index } = bus.replica;
  await asOlderVersion(() => bus.sync());
  assert.match(index.problems()[0].reason, /does not know codeType/);

  assert.deepEqual(await bus.sync(), { failures: [] });
  assert.deepEqual([index.type("bugfix")?.producesCode, index.problems()], [true, []]);
});

scenario("so does a private one", async () => {
  const alice = await (await Person.create()).found();
  const envelope = (await alice.sealer())("codeType", BUGFIX);
  await asOlderVersion(() => admit(alice.space, [envelope]));
  assert.match(alice.index.problems()[0].reason, /does not know codeType/);

  const { index } = openPrivateBus(alice.workspace, alice.space.uri).replica;
  assert.deepEqual([index.type("bugfix")?.producesCode, index.problems()], [true, []]);
});
