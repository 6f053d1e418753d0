// When something cannot go on, the page says why and offers the way forward.
import assert from "node:assert/strict";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { postArtifact } from "../../core/actions/artifact.ts";
import { createGoal } from "../../core/actions/goal.ts";
import { postMessage } from "../../core/actions/message.ts";
import { recordChecks } from "../../core/actions/observation.ts";
import { createProject } from "../../core/actions/project.ts";
import { createRequest, retractRequest } from "../../core/actions/request.ts";
import { postReview } from "../../core/actions/review.ts";
import { writeOne } from "../../core/actions/write.ts";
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
import { createRepository, git } from "../../rig/git.ts";
import { until } from "../../rig/until.ts";
import { foundTeam } from "./team.ts";

Deno.test("work that is held up", async (t) => {
  await using team = await foundTeam({ closed: true });
  const { alice, machine } = team;
  const bot = await team.join("bot", "agent");
  const repo = await createRepository({ a: "a\n" });
  const checks = [{ name: "test", command: "true" }];
  const project = await createProject(alice, { name: "api", gitUrl: repo.path, checks });
  const { uri: target } = await createGoal(alice, { project: project.uri, title: "Add b" });
  const goalPage = `/goals/${shortId(target)}`;
  const baseCommit = await repo.commit({ dropped: "x\n" });
  const commit = await repo.commit({ b: "b\n" });
  const request = await createRequest(alice, { target, type: "implementation" });
  const code = { branch: "radial/b", base: "main", baseCommit, commit };
  const artifact = await postArtifact(bot, { request, title: "B", body: "Done.", ...code });
  await git(repo.path, "update-ref", "refs/heads/main", `${baseCommit}^`);
  writeFileSync(join(machine.home, ".gitconfig"), "[user]\nname = A\nemail = a@example.test\n");
  await using web = await startWeb(machine, "--profile", "alice");
  await using browser = await launchBrowser();
  const page = await openApp(browser, web);

  await t.step("pending checks come with their cause, until they have run", async () => {
    const waits = [{ request: request.uri, cause: "retrying", failures: 3 }];
    await writeOne(bot, "agentStatus", { profile: "bot", waits });
    const cause = page.getByText(/The checks wait: 3 attempts by/);
    for (const path of [`/review/${shortId(artifact.uri)}`, goalPage]) {
      await visit(page, path);
      await cause.waitFor();
    }
    await inspect(page, "checks-wait");
    const results = [{ ...checks[0], exitCode: 0, durationMs: 5, output: "" }];
    await recordChecks(bot, { artifact, commit, results });
    await cause.waitFor({ state: "detached" });
  });

  await t.step("a refusal that only the merge finds can be overridden", async () => {
    await postReview(alice, { subject: artifact, verdict: "approve" });
    await page.getByText("Approved", { exact: true }).first().waitFor();
    const dialog = page.getByRole("dialog");
    const anyway = dialog.getByRole("checkbox", { name: "Merge it anyway" });
    await button(page, "Merge").click();
    await dialog.getByRole("checkbox", { name: "Close the goal" }).uncheck();
    assert.equal(await anyway.count(), 0);
    await button(dialog, "Merge").click();
    await shown(dialog, /commits that its diff does not show/);
    assert.equal(await git(repo.path, "ls-tree", "--name-only", "main"), "a");
    await anyway.check();
    await confirm(page, "Merge");
    assert.equal(await git(repo.path, "ls-tree", "--name-only", "main"), "a\nb\ndropped");
  });

  await t.step("an answer is offered back if its request ends, and only then", async () => {
    const park = async () => {
      const re = await createRequest(alice, { target, type: "plan" });
      await postMessage(bot, { re, body: "Which one?" });
      return re;
    };
    const [answer, offer] = [field(page, "Answer"), button(page, "Copy the text")];
    await park();
    await answer.fill("The first.");
    await link(page, "Members").click();
    await button(page, "Invite").waitFor();
    assert.equal(await offer.count(), 0);
    await page.goBack();
    await button(page, "Answer").click();
    await answer.waitFor({ state: "detached" });
    assert.equal(await offer.count(), 0);

    await page.context().grantPermissions(["clipboard-read", "clipboard-write"]);
    for (const path of [goalPage, "/inbox"]) {
      const request = await park();
      await visit(page, path);
      await answer.fill(`Typed at ${path}`);
      await retractRequest(alice, { request });
      await offer.click();
      const copied = () => page.evaluate("navigator.clipboard.readText()");
      await until(async () => await copied() === `Typed at ${path}`);
    }
  });

  assert.deepEqual(page.faults, []);
});
