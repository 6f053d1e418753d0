// A real daemon and harness make a change of several files. Bob has another machine, and no clone.
import assert from "node:assert/strict";
import { Buffer } from "node:buffer";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { createGoal } from "../../core/actions/goal.ts";
import { createProject } from "../../core/actions/project.ts";
import { createRequest } from "../../core/actions/request.ts";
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
import { createRepository, git } from "../../rig/git.ts";
import { quote, shell, startModel, submit } from "../../rig/model.ts";
import { startOperator } from "../../rig/operator.ts";
import { until } from "../../rig/until.ts";
import { BASE, FIRST, MEANWHILE, SECOND } from "./review-sample.ts";
import { foundTeam, outsider } from "./team.ts";

const writing = (files) =>
  Object.entries(files).map(([path, content]) =>
    content === null
      ? `rm ${path}`
      : `mkdir -p $(dirname ${path}); echo ${
        Buffer.from(content).toString("base64")
      } | base64 -d >${path}`
  ).join("; ");

Deno.test("reviewing and landing code", async (t) => {
  await using team = await foundTeam();
  const { alice, index } = team;
  const repo = await createRepository(BASE);
  const checks = [{ name: "lint", command: "! grep -n console.log src/server.ts" }];
  const project = await createProject(alice, { name: "api", gitUrl: repo.path, checks });
  const goal = await createGoal(alice, { project: project.uri, title: "Limit each client's rate" });
  const bob = await outsider("bob");
  await team.grant(bob.did);
  await using model = await startModel();
  const summary = "Each client gets a **token bucket**. Past it, the server answers `429`.";
  model.script = shell(
    () => [`${writing(FIRST)}; ${submit.implementation("Add a rate limiter", summary)}`],
  );
  await using _operator = await startOperator({
    ...{ space: team.space, env: model.env, repos: [repo.path], machine: team.machine },
    grant: (did) => team.grant(did, "agent"),
    run: { observeMs: 500 },
  });
  const request = await createRequest(alice, { type: "implementation", target: goal.uri });
  const latest = () => index.target(goal.uri).units[0].versions.at(-1);
  const hers = (...args) => team.machine.radial([...args, "--profile", "alice"]);

  await t.step("radial run waits for the checks, and fails with them", async () => {
    const { code, stdout, stderr } = await hers("run", "--follow", request.uri);
    assert.equal(code, 1, stderr);
    assert.match(stdout, /Changes: 8 files[^]*src\/limit\/bucket.ts[^]*lint {2}failed/);
    assert.match(stderr, /run --revise \w+ --profile alice +# have the failure fixed/);
    assert.doesNotMatch(stderr, /--verdict approve/);
    assert.equal((await hers("run", "--follow", request.uri, "--no-wait")).code, 0);
  });

  const v1 = latest();
  await bob.machine.ok(["space", "join", team.space]);
  await using web = await startWeb(bob.machine);
  await using browser = await launchBrowser();
  const page = await openApp(browser, web);
  const file = (path) => page.getByRole("region", { name: path, exact: true });
  const [server, bucket] = [file("src/server.ts"), file("src/limit/bucket.ts")];
  const dialog = page.getByRole("dialog");

  await t.step("the second reviewer reads it with no clone", async () => {
    assert.match(await bob.machine.ok(["artifact", "diff", v1.id]), /^\+export class Bucket/m);
    await visit(page, `/go?to=${v1.id}`);
    await link(page, "src/server.ts").waitFor();
    await inspect(page, "review-card");
    await link(page, "Read the code").click();
    await shown(page, "Its checks failed.");
    await file("docs/logo.png").getByRole("img", { name: /after/ }).waitFor();
    await shown(file("src/http/reply.ts"), "src/reply.ts");
    await shown(file("package-lock.json"), "Generated");
    assert.equal(await file("package-lock.json").locator(".lines").count(), 0);
    await inspect(page, "review-top");

    await page.getByRole("navigation", { name: "Changed files" }).getByText("server.ts").click();
    await server.locator(".hljs-keyword").first().waitFor();
    await shown(server.locator("ins"), "limiter");
    await shown(bucket.locator(".invisible"), "U+202E");
    assert.equal(await server.getByText("export function listen").count(), 0);
    await page.keyboard.press("e");
    await shown(server, "export function listen");
    await page.keyboard.press("e");
    await page.keyboard.press("s");
    await server.locator(".pair").first().waitFor();
    await inspect(page, "review-split");
    await page.keyboard.press("s");
  });

  await t.step(
    "comments go on lines, by mouse and by keys, and no verdict is assumed",
    async () => {
      await button(bucket, "Comment on line 12").click();
      await button(bucket, "Comment on line 13").click({ modifiers: ["Shift"] });
      await field(bucket, "Comment").fill("An idle client saves up tokens without limit.");
      await button(bucket, "Suggest a change").click();
      const lines = field(bucket, "Suggested lines");
      await lines.fill(
        (await lines.inputValue()).replace(
          "+= earned",
          "= Math.min(this.size, this.tokens + earned)",
        ),
      );
      await inspect(page, "review-composer");
      await button(bucket, "Add to review").click();

      await bucket.locator(".file-name").focus();
      for (const key of ["l", "ArrowDown", "ArrowDown", "Enter"]) await page.keyboard.press(key);
      await field(bucket, "Comment").fill("Why a class?");
      await button(bucket, "Comment now").click();
      await shown(bucket.locator("details.note"), "Why a class?");
      await file("README.md").getByRole("checkbox").check();
      await server.locator(".file-name").focus();
      await page.keyboard.press("x");
      await shown(page, "2 of 8 files viewed");

      await page.reload();
      await button(page, "Finish review (1)").click();
      assert.equal(await dialog.getByRole("radio", { checked: true }).count(), 0);
      await dialog.getByRole("radio", { name: "Approve" }).check();
      await shown(dialog, /its checks failed/i);
      await page.keyboard.press("Enter");
      await dialog.getByRole("radio", { name: "Request changes" }).check();
      await inspect(page, "review-verdict");
    },
  );

  await t.step(
    "the next version answers them, and shows them in place or as outdated",
    async () => {
      await repo.commit(MEANWHILE);
      model.script = shell(({ prompt }) => {
        const [, finding] = /^Finding (\S+)/m.exec(prompt);
        const answer = `--addressed ${quote(`${finding}: Capped at the bucket's size.`)}`;
        const work = submit.implementation("Add a rate limiter", summary);
        return [`git merge -q --no-edit origin/main; ${writing(SECOND)}; ${work} ${answer}`];
      });
      await confirm(page, "Submit review");
      await button(page, "See what v2 changed").click();
      assert.equal(index.artifact(v1.uri).reviews.length, 1);
      assert.match(
        model.calls.at(-1).prompt,
        /lines 12-13[^#]*\+= earned[^#]*saves up[^#]*Math\.min/,
      );
      await shown(bucket, "Addressed in v2");
      await shown(bucket, "Outdated");
      await shown(bucket.locator(".lines .note"), "Why a class?");
      assert.equal(await page.locator(".file").count(), 2, "what the base brought is left out");
      await button(bucket, "Reply").click();
      await field(bucket, "Reply").fill("Never mind.");
      await button(bucket, "Reply").click();
      await shown(bucket.locator(".markdown"), "Never mind.");
      await bucket.getByText("Addressed in v2").click();
      await inspect(page, "review-since");
      await button(page, "Show all changes").click();
      await shown(server, "Changed since you viewed it");
      await shown(page, "1 of 8 files viewed");
      await shown(page, "Checks passed");
      await button(page, "Review").click();
      await dialog.getByRole("radio", { name: "Approve" }).check();
      await confirm(page, "Submit review");
    },
  );

  await t.step("a conflict is flagged, and the merge takes the reviewed commit", async () => {
    const clean = await git(repo.path, "rev-parse", "main");
    await repo.commit({ "README.md": "Rewritten.\n" });
    await button(page, "Have the agent update it").waitFor();
    assert.match((await hers("artifact", "list")).stdout, /client's rate\tpassed\tconflicts/);
    await git(repo.path, "update-ref", "refs/heads/main", clean);
    await until(() => latest().approval === "approved");

    writeFileSync(
      join(team.machine.home, ".gitconfig"),
      "[user]\nname = Alice\nemail = a@example.test\n",
    );
    await using own = await startWeb(team.machine, "--profile", "alice");
    const desk = await openApp(browser, own);
    await visit(desk, `/review/${latest().id}`);
    await button(desk, "Merge").click();
    await inspect(desk, "review-merge");
    await confirm(desk, "Merge");
    assert.equal(
      await git(repo.path, "log", "-1", "--format=%an %P", "main"),
      `Alice ${clean} ${latest().commit}`,
    );
    assert.equal(await git(repo.path, "branch", "--list", "radial/*"), "");
    await shown(page, /^Merged$/);
    assert.deepEqual([...page.faults, ...desk.faults], []);
  });
});
