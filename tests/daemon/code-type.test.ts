import assert from "node:assert/strict";
import { reviseArtifact } from "../../core/actions/request.ts";
import { output } from "../../rig/child.ts";
import { submitFor } from "../../rig/model.ts";
import { scenario, startTeam } from "./team.ts";

scenario("a team's own `bugfix` type is pushed as a branch, and revised on it", async () => {
  await using team = await startTeam();
  const definition = ["--name", "bugfix", "--produces-code", "--instructions", "Fix it."];
  await team.machine.radial(["type", "create", "--space", team.space, ...definition]);
  team.prompter.onCue = (cue) => cue.run(submitFor("implementation"));
  await (await team.operator({ types: ["bugfix"] })).start();
  const resultOf = async (request) =>
    team.index.artifact((await team.reaches(request, "done")).result.uri);
  const git = async (...args) =>
    (await output(["git", "-C", team.repository.path, ...args])).trim();

  const first = await resultOf(await team.ask({ type: "bugfix" }));
  assert.equal(await git("rev-parse", first.branch), first.commit);
  const second = await resultOf(await reviseArtifact(team.alice, { artifact: first }));
  assert.deepEqual([second.type, second.branch], ["bugfix", first.branch]);
  assert.equal(await git("rev-parse", `${second.branch}^`), first.commit);
});
