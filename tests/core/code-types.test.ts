import assert from "node:assert/strict";
import { draftAgent } from "../../core/actions/agent.ts";
import { createRequest } from "../../core/actions/request.ts";
import { createType } from "../../core/actions/type.ts";
import { write } from "../../core/actions/write.ts";
import { capableAgents } from "../../core/claims/rank.ts";
import { kindOf } from "../../core/records/uri.ts";
import { did, startTeam } from "./team.ts";

const BUGFIX = { name: "bugfix", scope: "goal", lifecycle: "versioned", instructions: "Fix it." };
const define = (team, fields = {}) => createType(team.as("founder"), { ...BUGFIX, ...fields });

Deno.test("of the first release's types only `implementation` produces code", async () => {
  using team = await startTeam();
  team.put("founder", "artifactType", { ...BUGFIX, producesCode: true });
  const redefined = await define(team, { name: "implementation" });
  assert.equal(kindOf(redefined.uri), "artifactType");
  const code = team.index.space().types.filter(({ producesCode }) => producesCode);
  assert.deepEqual(code.map(({ name }) => name), ["implementation"]);
});

Deno.test("a team's type for code is kept from older readers, and stays one for code", async () => {
  using team = await startTeam();
  assert.equal(kindOf((await define(team, { producesCode: true })).uri), "codeType");
  assert.equal(kindOf((await define(team, { instructions: "Test first." })).uri), "codeType");
  assert.equal(team.index.type("bugfix").instructions, "Test first.");
  const { uri } = await createRequest(team.as("ann"), { target: team.goal, type: "bugfix" });
  assert.equal(team.index.request(uri).producesCode, true);
  await assert.rejects(define(team, { producesCode: false }), /bugfix produces code/);
  await assert.rejects(define(team, { name: "plan", producesCode: true }), /produces documents/);

  // An older `radial` cannot see that the name is taken. Every reader then follows its record.
  team.put("founder", "artifactType", { ...BUGFIX, createdAt: "2020-01-01T00:00:00.000Z" });
  assert.equal(team.index.request(uri).producesCode, false);
});

Deno.test("only an admin defines one, and only a daemon that can read it counts as taking it", async () => {
  using team = await startTeam();
  team.put("ann", "codeType", BUGFIX);
  assert.equal(team.index.type("bugfix"), undefined);
  await define(team, { producesCode: true });
  const profile = { harness: "pi", artifactTypes: ["bugfix", "implementation"] };
  team.put("cog", "agent", profile, "cog");
  await write(team.as("bot"), draftAgent("bot", profile));
  const takers = (type) => capableAgents(team.index.space().agents, type).sort();
  assert.deepEqual(takers("bugfix"), [did("bot")]);
  assert.deepEqual(takers("implementation"), [did("bot"), did("cog")]);
});
