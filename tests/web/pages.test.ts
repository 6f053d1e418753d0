// Every page, empty and full, passes axe and fits a phone. The turn pages are in loop.test.ts.
import assert from "node:assert/strict";
import { postArtifact } from "../../core/actions/artifact.ts";
import { createGoal } from "../../core/actions/goal.ts";
import { createProject } from "../../core/actions/project.ts";
import { createRequest } from "../../core/actions/request.ts";
import { postReview } from "../../core/actions/review.ts";
import { shortId } from "../../core/records/id.ts";
import {
  button,
  confirm,
  field,
  inspect,
  launchBrowser,
  link,
  openApp,
  PHONE,
  shown,
  startWeb,
  visit,
} from "../../rig/browser.ts";
import { Machine } from "../../rig/machine.ts";
import { tellStory } from "./story.ts";
import { foundTeam } from "./team.ts";

Deno.test("a new private space leads from its empty pages to a first goal and an invitation", async () => {
  await using team = await foundTeam({ closed: true });
  await using web = await startWeb(team.machine);
  await using browser = await launchBrowser();
  const page = await openApp(browser, web);
  const dialog = page.getByRole("dialog");

  await shown(page, "Nothing waits on you");
  await inspect(page, "empty-inbox");
  await link(page, "Turns").click();
  await shown(page, "No daemon is running here");
  await inspect(page, "empty-turns");
  await link(page, "Goals").click();
  await shown(page, "Start with a project");
  await inspect(page, "empty-space");

  await button(page, "Add a project").click();
  await field(dialog, "Name").fill("api");
  await field(dialog, "Git URL").fill("https://git.example/acme/api");
  await inspect(page, "new-project");
  await confirm(page, "Create project");
  await shown(page, "Living documents");
  await inspect(page, "empty-project");
  await link(page, "FDR log").click();
  await shown(page, "The FDR log is empty");
  await inspect(page, "empty-log");

  await link(page, "Goals").click();
  await shown(page, "No open goals");
  await inspect(page, "empty-goals");
  await page.keyboard.press("c");
  await field(dialog, "Title").fill("The first goal");
  await inspect(page, "new-goal");
  await page.keyboard.press("Control+Enter");
  await shown(page, "Nothing has been asked for yet");
  await inspect(page, "empty-goal");
  assert.deepEqual(team.index.goals().map(({ title }) => title), ["The first goal"]);

  await link(page, "Members").click();
  await shown(page, "No agents yet");
  await inspect(page, "empty-members");
  const invitee = new Machine();
  await button(page, "Invite").click();
  await button(dialog, "Make an invitation").click();
  const command = await dialog.getByText(/^radial join/).textContent();
  await inspect(page, "invitation");
  assert.equal(await invitee.ok([...command.split(" ").slice(1), "--name", "Bob"]), team.space);
  await confirm(page, "Done");

  await button(page, "Rename Bob").click();
  await field(dialog, "Name").fill("Robert");
  await confirm(page, "Rename");
  await button(page, "Rename Robert").waitFor();
  await button(page, "Not sent yet").click();
  await shown(dialog, "no other member's machine has it yet");
  await inspect(page, "unsent");
  await page.keyboard.press("Escape");
  assert.match(await invitee.ok(["member", "list"]), /\tRobert\t/);

  await using theirWeb = await startWeb(invitee);
  const theirs = await openApp(browser, theirWeb);
  await button(page, /^Revoke the device/).click();
  await inspect(page, "revocation");
  await confirm(page, "Revoke device");
  await shown(theirs, "this device's key has been revoked");
  await theirs.close();

  await team.machine.ok(["space", "create", "--private", "--name", "Second"]);
  await visit(page, "/goals/aaaaaaaa");
  await shown(page, "This page cannot be shown");
  await inspect(page, "missing");
  await page.keyboard.press("?");
  await shown(dialog, "Next or previous row");
  await inspect(page, "shortcuts");
  await page.keyboard.press("Escape");
  await button(page, "Switch theme").click();
  await page.getByTitle("Switch space").click();
  await link(dialog, "Second").click();
  await shown(page, "Nothing waits on you");
  await shown(page.getByTitle("Switch space"), "Second");
  assert.equal(await page.evaluate("getComputedStyle(document.body).colorScheme"), "dark");

  await page.setViewportSize(PHONE);
  await button(page, "Menu").click();
  await link(page, "Goals").click();
  await shown(page, "Start with a project");
  assert.deepEqual(page.faults, []);
});

Deno.test("a busy space", async (t) => {
  await using team = await foundTeam();
  const story = await tellStory(team);
  await using web = await startWeb(team.machine);
  await using browser = await launchBrowser();
  const page = await openApp(browser, web);
  const dialog = page.getByRole("dialog");
  const titles = () => page.locator(".goal-title").allTextContents();

  await t.step("the inbox holds each kind of item, with the means to act on it", async () => {
    await link(page, "Checks failed").click();
    await shown(page, "not ok 14");
    await inspect(page, "inbox-failure");
    await link(page, "Should amounts be").click();
    await field(page, "Answer").waitFor();
    await inspect(page, "inbox-question");

    await page.keyboard.press("k");
    await field(page, "Reply").fill("Thursday works.");
    await button(page, "Reply").click();
    await link(page, "Can we ship this").waitFor({ state: "detached" });

    const target = story.api.uri;
    await createRequest(team.alice, { target, type: "glossary", assignee: team.alice.actor.did });
    await link(page, "Glossary: api").click();
    await button(page, "Decline").click();
    await field(dialog, "Decline").fill("An agent would do it better.");
    await confirm(page, "Decline");
    await link(page, "Glossary was declined").click();
    await button(page, "Ask again").click();
    await link(page, "Glossary was declined").waitFor({ state: "detached" });
    const asked = team.index.requests({ type: "glossary" }).map(({ state }) => state);
    assert.deepEqual(asked, ["declined", "open"]);

    await link(page, "You know the colour tokens best").click();
    await button(page, "Submit work").click();
    await field(dialog, "Title").fill("Tokens first");
    await field(dialog, "Body").fill("Swap the palette.");
    await confirm(page, "Submit");
    await link(page, "You know the colour tokens best").waitFor({ state: "detached" });
    assert.equal(team.index.artifacts({ limit: 1 })[0].title, "Tokens first");
    await page.getByRole("navigation").getByRole("link", { name: "Inbox" }).click();
    await inspect(page, "inbox");
  });

  await t.step("goals are listed, boarded, searched, filtered and saved as a view", async () => {
    await page.keyboard.type("gg");
    await shown(page, "6 goals");
    await inspect(page, "goals");
    await page.keyboard.press("/");
    await page.keyboard.type("invoices");
    await shown(page, /^1 goal$/);
    assert.deepEqual(await titles(), ["Export invoices as CSV"]);
    await page.keyboard.press("Escape");
    await page.keyboard.type("gb");
    await shown(page.getByRole("region", { name: "Blocked" }), "Webhooks retry forever");
    await inspect(page, "board");

    await visit(page, "/goals?state=all");
    await page.getByRole("combobox", { name: "Project" }).selectOption({ label: "dashboard" });
    await shown(page, "4 goals");
    await button(page, "Labels").click();
    await dialog.getByRole("checkbox", { name: "ui" }).check();
    await inspect(page, "labels");
    await page.keyboard.press("Escape");
    await button(page, "Save view").click();
    await field(dialog, "Name").fill("Polish");
    await confirm(page, "Save");
    await link(page, "Backend").click();
    await shown(page, "3 goals");
    await link(page, "Polish").click();
    await page.reload();
    await shown(page, "2 goals");
    await button(page, "Delete view").click();
    await confirm(page, "Delete view");
    await link(page, "Polish").waitFor({ state: "detached" });
  });

  await t.step(
    "the palette finds a goal, which shows its versions, evidence and costs",
    async () => {
      await page.keyboard.press("Control+k");
      await dialog.getByRole("option", { name: "Dark mode" }).waitFor();
      await inspect(page, "palette");
      await page.keyboard.type("rate-limit");
      await dialog.getByRole("option", { name: "Dark mode" }).waitFor({ state: "detached" });
      await page.keyboard.press("Enter");
      await page.locator(".hljs-keyword").first().waitFor();
      const built = page.getByRole("article", { name: "Implementation:" });
      assert.equal(
        await link(built, "#128 open").getAttribute("href"),
        "https://git.example/acme/api/pull/128",
      );
      assert.match(
        await built.textContent(),
        /claude-sonnet-4-5 · [\d.]+K tokens · \$0\.\d\d.*Checks passed.*9f2c41d/,
      );
      await inspect(page, "goal");

      await link(page.getByRole("article", { name: "Plan:" }), "Changes").click();
      await page.reload();
      await shown(page.locator(".lines ins"), "Redis");
      await shown(page.locator(".lines del"), "memory");
      await inspect(page, "goal-diff");
      await page.goBack();
      await link(page, /^v1$/).click();
      await shown(page, "src/server.ts:42");
      await page.getByRole("region", { name: "Community" }).scrollIntoViewIfNeeded();
      await inspect(page, "goal-thread");
    },
  );

  await t.step("a goal is labelled, asked about, closed and reopened", async () => {
    const now = () => team.index.target(story.goal);
    await page.keyboard.press("l");
    await field(dialog, "Label").fill("urgent");
    await page.keyboard.press("Enter");
    await link(page.locator(".facts"), "urgent").waitFor({ state: "attached" });
    await page.keyboard.press("Escape");
    assert.deepEqual(now().goal.labels, ["backend", "security", "urgent"]);

    await button(page, "Ask an agent").click();
    await field(dialog, "Question").fill("Which keys would be limited today?");
    await confirm(page, "Ask");
    await button(page, "Retract").click();
    await confirm(page, "Retract");
    await page.getByRole("article", { name: "Answer request" }).waitFor({ state: "detached" });
    assert.equal(now().requests.at(-1).state, "retracted");

    await button(page, "Reply").last().click();
    await field(page, "Send reply").pressSequentially("Yes @bob");
    await page.keyboard.press("Enter");
    await button(page, "Send reply").click();
    await page.locator(".exchange .mention").waitFor();
    const { mentions, flags } = now().messages.at(-1);
    assert.deepEqual({ mentions, flags }, { mentions: [story.bob.actor.did], flags: ["reply"] });

    await button(page, "Close goal").click();
    await dialog.getByRole("combobox").selectOption("abandoned");
    await confirm(page, "Close goal");
    await shown(page, "Closed: abandoned");
    await button(page, "Reopen goal").click();
    await button(page, "Request work").click();
    await inspect(page, "request");
    await button(dialog, "Cancel").click();
  });

  await t.step("a project has documents, logs, a thread and settings", async () => {
    await link(page.getByRole("navigation"), "api").click();
    await shown(page, "only services touch");
    await inspect(page, "project");
    await link(page, "ADR log").click();
    await shown(page, "Counters may be lost");
    await inspect(page, "project-log");
    await link(page, "Thread").click();
    await shown(page, "Node 24 is now the minimum");
    await inspect(page, "project-thread");
    await link(page, "Settings").click();
    await page.getByRole("checkbox", { name: "Implementation" }).check();
    await inspect(page, "project-settings");
    await button(page, "Save settings").click();
    await shown(page, "The settings were saved");
    assert.deepEqual(team.index.project(story.api.uri).autoReview, ["implementation"]);
  });

  await t.step("the members page shows what nobody covers, and retires a member", async () => {
    await link(page, "Members").click();
    await shown(page.locator(".line", { hasText: "Glossary" }), "Nobody");
    await shown(page.locator(".line", { hasText: "Implementation" }), /^builder-/);
    await inspect(page, "members");
    await page.getByRole("button", { name: "Retire bob-" }).click();
    await shown(page, /^Stays, as it is now: /);
    await page.getByLabel("Drop what they wrote too").check();
    await shown(page, /^Goes: /);
    await inspect(page, "member-remove");
    await page.getByLabel("Drop what they wrote too").uncheck();
    const goals = team.index.countGoals();
    await confirm(page, "Retire member");
    assert.equal(team.index.member(story.bob.actor.did), undefined);
    assert.equal(team.index.countGoals(), goals);
    await shown(page, /Their work is kept by/);
  });

  assert.deepEqual(page.faults, []);
});

Deno.test("a goal is edited, and its work is based on the plan that the command line picks", async () => {
  await using team = await foundTeam({ closed: true });
  const { alice, index, machine } = team;
  const bob = await team.join("bob");
  const project = await createProject(alice, { name: "api", gitUrl: "https://git.example/a" });
  const goal = await createGoal(alice, { project: project.uri, title: "Drak mode" });
  const plans = [];
  for (const title of ["Older", "Newer"]) {
    const request = await createRequest(alice, { target: goal.uri, type: "plan" });
    plans.push(await postArtifact(bob, { request, title, body: title }));
    await postReview(alice, { subject: plans.at(-1), verdict: "approve" });
  }
  await using web = await startWeb(machine);
  await using browser = await launchBrowser();
  const page = await openApp(browser, web);
  const dialog = page.getByRole("dialog");
  await visit(page, `/goals/${shortId(goal.uri)}`);

  await button(page, "Edit the goal").click();
  await field(dialog, "Title").fill("Dark mode");
  await confirm(page, "Save");
  await shown(page.locator(".goal-intro"), "Dark mode");
  assert.equal(index.target(goal.uri).goal.title, "Dark mode");

  await button(page, "Request work").click();
  await field(page, "Base branch").fill("feat/web");
  await confirm(page, "Send request");
  const flags = ["--goal", "Dark mode", "--type", "implementation", "--base", "feat/cli"];
  await machine.radial(["request", "create", ...flags]);
  const asked = index.requests({ type: "implementation" });
  assert.deepEqual(asked.map(({ base }) => base).sort(), ["feat/cli", "feat/web"]);
  assert.deepEqual(asked.map(({ inputs }) => inputs), [[plans[1]], [plans[1]]]);
});
