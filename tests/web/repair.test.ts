import assert from "node:assert/strict";
import { draftAgent } from "../../core/actions/agent.ts";
import { ask } from "../../core/actions/allowance.ts";
import { postArtifact } from "../../core/actions/artifact.ts";
import { recordChange } from "../../core/actions/change.ts";
import { createGoal } from "../../core/actions/goal.ts";
import { recordChecks } from "../../core/actions/observation.ts";
import { createProject } from "../../core/actions/project.ts";
import { write } from "../../core/actions/write.ts";
import { shortId } from "../../core/records/id.ts";
import {
  button,
  confirm,
  field,
  inspect,
  launchBrowser,
  link,
  openApp,
  shown,
  startWeb,
  visit,
} from "../../rig/browser.ts";
import { foundTeam } from "./team.ts";

Deno.test("attempts, fix-ups and schedules in the app", async (t) => {
  await using team = await foundTeam({ closed: true });
  const { alice, machine, index } = team;
  const bot = await team.join("bot", "agent");
  const offers = {
    harness: "claude",
    artifactTypes: ["implementation"],
    models: ["opus", "haiku"],
  };
  await write(bot, draftAgent("bot", offers));
  const check = { name: "test", command: "npm test" };
  const project = await createProject(alice, {
    name: "api",
    gitUrl: "https://a.test/b",
    checks: [check],
  });
  const goal = await createGoal(alice, { project: project.uri, title: "Add a cache" });
  await using web = await startWeb(machine, "--profile", "alice");
  await using browser = await launchBrowser();
  const page = await openApp(browser, web);
  const select = (name) => page.getByRole("combobox", { name, exact: true });

  /** A version that adds one line to a file, with its diff and its checks. */
  async function deliver(request, digit: string, path: string, exitCode: number) {
    const commit = digit.repeat(40);
    const usage = { inputTokens: 900, outputTokens: 100, costMicroUsd: Number(digit) * 100_000 };
    const code = { branch: `radial/impl-${shortId(request.unit)}`, commit, saw: [], usage };
    const artifact = await postArtifact(bot, { request, title: "A cache", body: "Done.", ...code });
    const [before, hunks] = ["0".repeat(40), `@@ -0,0 +1 @@\n+const way = ${digit};\n`];
    const files = [{
      ...{ path, status: "added", additions: 1, deletions: 0, before, after: commit },
      ...{ modes: ["000000", "100644"], part: 0, length: hunks.length },
    }];
    const comparisons = [{ files, unlisted: 0 }, {
      since: request.revises?.uri,
      files,
      unlisted: 0,
    }];
    const parts = [{ format: 1, comparisons, contents: { [`${before}..${commit}`]: { hunks } } }];
    await recordChange(bot, { artifact, files, parts, withheld: false });
    const results = [{ ...check, exitCode, durationMs: 5, output: "" }];
    await recordChecks(bot, { artifact, commit, results });
    return index.artifact(artifact.uri);
  }

  await t.step("two models are set against each other, compared, and one is picked", async () => {
    await visit(page, `/projects/${shortId(project.uri)}?tab=settings`);
    await select("Fix-ups").selectOption("2");
    await button(page, "Save settings").click();
    await shown(page, "The settings were saved.");
    await visit(page, `/goals/${shortId(goal.uri)}`);
    await button(page, "Request work").click();
    await select("Type").selectOption("implementation");
    await select("Attempts").selectOption("2");
    await select("Model of attempt 2").selectOption("haiku");
    await inspect(page, "attempts-form");
    await confirm(page, "Send request");
    const [one, two] = index.requests();
    assert.deepEqual([one.model, two.model], [undefined, "haiku"]);

    await deliver(one, "1", "lru.js", 0);
    const { due } = await deliver(two, "2", "map.js", 1);
    await deliver(index.request((await ask(bot, due)).uri), "3", "map.test.js", 0);
    await visit(page, "/inbox");
    await link(page, "Compare and pick").click();
    const column = (number) => page.getByRole("region", { name: `Attempt ${number}` });
    for (const text of ["way = 1", "$0.10", "Checks passed"]) await shown(column(1), text);
    for (const text of ["way = 3", "$0.50", "Fix-ups changed 1 test file"]) {
      await shown(column(2), text);
    }
    await inspect(page, "attempts");
    await button(column(1), "Pick").click();
    await confirm(page, "Pick");
    await shown(column(2), "Not picked");
  });

  await t.step("a schedule is made, after a mistake in it, and removed", async () => {
    await link(page, "Schedules").click();
    await button(page, "New schedule").click();
    await field(page, "Instructions").fill("Update the dependencies");
    await field(page, "Cron expression").fill("every monday");
    await button(page, "Create schedule").click();
    await shown(page, "is not a cron expression");
    await field(page, "Cron expression").fill("30 6 * * mon");
    await select("Time zone").selectOption("Europe/Paris");
    await confirm(page, "Create schedule");
    await shown(page, /Next: Mon.* 06:30 CES?T/);
    await inspect(page, "schedules");
    await button(page, "Remove").click();
    await confirm(page, "Remove");
    await shown(page, "No schedules");
  });
  assert.deepEqual(page.faults.filter((fault) => !/status of 4/.test(fault)), []);
});
