import assert from "node:assert/strict";
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { shell, startModel, submit } from "../../rig/model.ts";
import { scenario, startTeam } from "../daemon/team.ts";
import { find, leave } from "./marks.ts";

scenario("after SIGKILL of the daemon, the harness has its conversation and its work", async () => {
  await using team = await startTeam();
  await using model = await startModel(({ step }) =>
    step === 0 ? { run: `${leave("killed")}; echo remember-$((6 * 7))` } : { hang: true }
  );
  const bot = await team.operator({ shell: undefined, env: model.env });
  await bot.start();
  const request = await team.ask({ type: "implementation", assignee: bot.did });
  await team.sees(() => model.calls.some(({ step }) => step === 1));
  // Claude Code writes its transcript a moment after the event.
  await team.sees(() =>
    readdirSync(join(bot.machine.dataDir, "sandboxes"), { recursive: true, withFileTypes: true })
      .some(({ parentPath, name }) =>
        name.endsWith(".jsonl") &&
        readFileSync(join(parentPath, name), "utf8").includes("remember-42")
      )
  );
  await bot.daemon.stop("SIGKILL");

  model.calls.length = 0;
  model.script = shell(() => [find("killed"), submit.implementation("Done", "At last.")]);
  await bot.start();
  await team.reaches(request, "done");
  const { turns, body, results } = model.calls.find(({ step }) => step === 1)!;
  assert.deepEqual([turns.length, body.includes("remember-42")], [2, true]);
  assert.match(turns[1], /the daemon died/);
  assert.match(results.at(-1), /found killed/);
});
