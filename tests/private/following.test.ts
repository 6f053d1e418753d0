// A member with no daemon watches a turn on another member's machine.
import assert from "node:assert/strict";
import { Buffer } from "node:buffer";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import {
  button,
  inspect,
  launchBrowser,
  link,
  openApp,
  shown,
  startWeb,
} from "../../rig/browser.ts";
import { createRepository } from "../../rig/git.ts";
import { openIssue } from "../../rig/github/issues.ts";
import { startGitHub } from "../../rig/github/server.ts";
import { Machine } from "../../rig/machine.ts";
import { shell, startModel, submitFor } from "../../rig/model.ts";
import { until } from "../../rig/until.ts";
import { Person, scenario } from "./people.ts";

scenario("a teammate sees a turn's progress, and its log if the operator allows", async (t) => {
  await using model = await startModel();
  await using github = await startGitHub();
  const hosted = await github.createRepository("acme/app", {}, { isPrivate: false });
  const issue = openIssue(hosted, { title: "Leaks fuel", body: "At the third valve." });
  const { path } = await createRepository({ "README.md": "A sample.\n" });
  const [alice, operator] = [await (await Person.create()).found(path), await Person.create()];
  const { machine, space: { uri: space } } = alice;
  await alice.grant(operator.did, "agent");
  {
    await using _serving = await alice.serve();
    await operator.accept(await machine.ok(["ticket", "mint"]));
  }
  const startDaemon = async (shareLogs) => {
    const repos = [{ space, url: path }];
    const run = {
      privateSpaces: [space],
      repos,
      shareLogs,
      pollMs: 500,
      claims: { leaseMs: 15_000 },
    };
    const { dataDir } = operator.machine;
    const config = { profiles: { me: { harness: "claude" } }, run };
    writeFileSync(join(dataDir, "radial.json"), JSON.stringify(config));
    const daemon = await new Machine({ dataDir, env: model.env }).spawn("radiald", ["run"]);
    await daemon.waitFor("The daemon is ready");
    return daemon;
  };
  await using daemon = await startDaemon(true);
  // Her machine learns where the operator's is when that one dials her.
  {
    await using _serving = await alice.serve();
    await until(() => alice.index.space().agents.length === 1);
  }

  const gate = Promise.withResolvers();
  model.script = shell(async ({ step }) => {
    if (step > 0) await gate.promise;
    return ["echo valve-$((1+2))-found", submitFor("plan")];
  });
  const env = { GH_HOST: new URL(github.url).host };
  const args = ["run", "--project", "app", issue.html_url, "Be brief"];
  await using running = await machine.spawn("radial", args, { env });
  let request;

  await t.step("`run` takes an issue's URL, and shows the other machine's log", async () => {
    await running.waitFor("valve-3-found");
    assert.match(model.calls.at(-1).prompt, /> Be brief[^]*Outside text[^]*> At the third valve/);
    [request] = alice.index.requests();
    await using again = await machine.spawn("radial", args, { env });
    await again.waitFor(`already has the plan request ${request.id}`);
  });

  await t.step("`status` says who, on which model, doing what and at what cost", async () => {
    const { author, progress } = await until(async () => {
      const [{ claim }] = (await machine.json(["status"])).running.items;
      return claim.progress.steps > 0 && claim;
    });
    assert.equal(author, operator.did);
    assert.equal(progress.model, model.calls.at(-1).model);
    assert.ok(progress.usage.inputTokens > 0);
    assert.match(await machine.ok(["status"]), /started .*, 1 step, \S+\)\n +running commands/);
  });

  await t.step("the web app and a command follow it through the first command's link", async () => {
    await using following = await machine.spawn("radial", ["request", "log", "-f", request.id]);
    await using web = await startWeb(machine);
    await using browser = await launchBrowser();
    const page = await openApp(browser, web);
    await link(page, "Status").click();
    await shown(page, "running commands");
    await inspect(page, "status");
    await link(page, "Leaks fuel").click();
    await shown(page, "At the third valve.");
    await inspect(page, "imported-goal");
    await link(page, "Watch live").click();
    await shown(page, "valve-3-found");
    await inspect(page, "shared-log");
    gate.resolve();
    await shown(page, "The turn ended");
    const { code, stdout } = await following.exited;
    assert.match(stdout, /valve-3-found[^]*The turn ended: submitted/);
    assert.deepEqual([code, (await running.exited).code], [0, 0]);

    await link(page, "Goals").click();
    await button(page, "Import issues").click();
    await page.getByLabel("From").selectOption("file");
    const buffer = Buffer.from("ID;Title\nENG-1;From a sheet\n");
    await page.getByLabel("File").setInputFiles({ name: "a.csv", mimeType: "text/csv", buffer });
    await page.getByLabel("Tracker's address").fill("https://linear.app/acme");
    await inspect(page, "import");
    await button(page.getByRole("dialog"), "Import").click();
    await link(page, "From a sheet").waitFor();
  });

  await t.step("by default a daemon gives no log, whatever its old claims say", async () => {
    await daemon.stop();
    await using _quiet = await startDaemon(undefined);
    await until(async () =>
      /no longer shares/.test((await machine.radial(["request", "log", request.id])).stderr)
    );
    assert.match(await operator.machine.ok(["request", "log", request.id]), /valve-3-found/);
  });
});
