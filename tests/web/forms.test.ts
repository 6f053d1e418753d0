// Nothing that was typed is lost, and nothing is done that was not meant.
import assert from "node:assert/strict";
import { postArtifact } from "../../core/actions/artifact.ts";
import { createGoal } from "../../core/actions/goal.ts";
import { postMessage } from "../../core/actions/message.ts";
import { editProject } from "../../core/actions/project.ts";
import { createRequest, retractRequest } from "../../core/actions/request.ts";
import { shortId } from "../../core/records/id.ts";
import {
  button,
  confirm,
  field,
  inspect,
  launchBrowser,
  link,
  openApp,
  openTab,
  PHONE,
  shown,
  startWeb,
  visit,
} from "../../rig/browser.ts";
import { until } from "../../rig/until.ts";
import { tellStory } from "./story.ts";
import { foundTeam } from "./team.ts";

/** Holds the matching calls back until the result is called. */
async function delay(page, pattern) {
  const { promise, resolve } = Promise.withResolvers();
  await page.route(pattern, (route) => promise.then(() => route.continue()).catch(() => {}));
  return resolve;
}

const drop = (target, name) =>
  target.evaluate((element, name) => {
    const dataTransfer = new DataTransfer();
    dataTransfer.items.add(new File(["notes"], name));
    element.dispatchEvent(new DragEvent("drop", { dataTransfer, bubbles: true, cancelable: true }));
  }, name);

Deno.test("forms", async (t) => {
  await using team = await foundTeam({ closed: true });
  const { alice, index } = team;
  const { api, bob } = await tellStory(team);
  const { uri: target } = await createGoal(alice, { project: api.uri, title: "Trim the logs" });
  const goalPage = `/goals/${shortId(target)}`;
  const settings = `/projects/${shortId(api.uri)}?tab=settings`;
  await using web = await startWeb(team.machine, "--profile", "alice");
  await using browser = await launchBrowser();
  const page = await openApp(browser, web);
  const dialog = page.getByRole("dialog");
  const comment = field(page, "Comment");
  const said = () => index.target(target).messages.map(({ body }) => body);
  const focused = () => page.evaluate("document.activeElement.ariaLabel");

  await t.step(
    "Enter in the palette waits for the search, and an empty link leads nowhere",
    async () => {
      await page.keyboard.press("Control+k");
      await dialog.getByRole("option", { name: "Trim the logs" }).waitFor();
      const answer = await delay(page, "**/call/goals");
      await page.keyboard.insertText("invoices");
      await page.keyboard.press("Enter");
      await shown(dialog, "Searching");
      answer();
      assert.equal(await page.locator(".goal-intro h1").textContent(), "Export invoices as CSV");
      await visit(page, "/go?to=");
      await shown(page, "Nothing in this space has that name");
    },
  );

  await t.step("sending waits for a dropped file, and keeps what is typed meanwhile", async () => {
    await visit(page, goalPage);
    const uploaded = await delay(page, "**/images?name=notes.txt");
    const posted = await delay(page, "**/call/postMessage");
    await comment.fill("See ");
    await drop(comment, "notes.txt");
    await button(page, "Comment").click();
    await shown(page, "Sending once the upload is done");
    const sending = page.waitForRequest("**/call/postMessage");
    uploaded();
    await sending;
    await comment.pressSequentially("And more");
    posted();
    await shown(page, "What you typed meanwhile is still a draft");
    assert.match(said().join("|"), /^See \[notes\.txt\]\(at:\S+\)\s*$/);
    assert.equal(await comment.inputValue(), "And more");
  });

  await t.step("a failed upload stops the send", async () => {
    const { promise, resolve: fail } = Promise.withResolvers();
    await page.route("**/images?name=lost.txt", (route) => promise.then(() => route.abort()));
    await drop(comment, "lost.txt");
    await button(page, "Comment").click();
    fail();
    await shown(page.getByRole("alert"), "Cannot reach the server");
    assert.deepEqual([said().length, await comment.inputValue()], [1, "And more"]);
  });

  await t.step("a draft is marked in a new tab, where discarding it can be undone", async () => {
    const tab = await openTab(page.context(), web);
    await visit(tab, goalPage);
    await shown(tab, "Unsent draft");
    await button(tab, "Discard").click();
    await until(async () => await comment.inputValue() === "");
    await button(tab, "Undo").click();
    await until(async () => await comment.inputValue() === "And more");
    await tab.close();
  });

  await t.step("abandoned settings are marked, and saving them keeps others' changes", async () => {
    await visit(page, settings);
    await button(page, "Add check").click();
    await field(page, "Check name").last().fill("types");
    await field(page, "Check command").last().fill("tsc");
    await visit(page, "/inbox");
    const checks = [...index.project(api.uri).checks.slice(1), { name: "audit", command: "audit" }];
    await editProject(alice, { project: api.uri, checks, setup: "npm ci" });
    await visit(page, settings);
    await shown(page, "Unsaved changes");
    await inspect(page, "settings-draft");
    const saving = page.waitForRequest("**/call/editProject");
    await button(page, "Save settings").click();
    assert.deepEqual(Object.keys((await saving).postDataJSON()), ["project", "checks"]);
    await shown(page, "The settings were saved");
    await page.getByText("Unsaved changes").waitFor({ state: "detached" });
    assert.deepEqual(index.project(api.uri).checks.map(({ name }) => name), [
      "lint",
      "types",
      "audit",
    ]);
  });

  await t.step(
    "a cancelled form leaves no choice behind, and one that is gone is dropped",
    async () => {
      await visit(page, goalPage);
      await page.getByRole("region", { name: "Thread" }).waitFor();
      const project = dialog.getByRole("combobox", { name: "Project" });
      await page.keyboard.press("c");
      await project.selectOption({ label: "dashboard" });
      await page.keyboard.press("Escape");
      await page.locator("dialog").waitFor({ state: "detached" });
      await page.keyboard.press("c");
      assert.equal(await project.inputValue(), api.uri);
      await button(dialog, "Cancel").click();

      const plan = await createRequest(alice, { target, type: "plan" });
      await button(page, "Request work").click();
      await dialog.getByRole("combobox", { name: "Start" }).selectOption(plan.uri);
      await field(dialog, "Instructions").fill("Keep errors.");
      await page.keyboard.press("Escape");
      await retractRequest(alice, { request: plan });
      await page.reload();
      await button(page, "Request work").click();
      await shown(dialog, "Unsent draft");
      await inspect(page, "request-draft");
      await confirm(page, "Send request");
      const { state, body } = index.target(target).requests.at(-1);
      assert.deepEqual([state, body], ["open", "Keep errors."]);
    },
  );

  await t.step("retracting is confirmed and leaves a trace", async () => {
    await button(page, "Retract").click();
    await shown(dialog, "Nobody will work on it");
    assert.equal(index.target(target).requests.at(-1).state, "open");
    await confirm(page, "Retract");
    await page.getByText("2 retracted requests").click();
    await shown(page.getByRole("article", { name: "Plan request" }), "Keep errors.");
    await inspect(page, "retracted");
  });

  await t.step("one's own message is edited, and Cancel gives the focus back", async () => {
    await postMessage(bob, { target, body: "Which logs?" });
    await shown(page, "Which logs?");
    assert.equal(await button(page, "Edit the message").count(), 1);
    await button(page, "Edit the message").click();
    await field(dialog, "Message").fill("Never mind.");
    await confirm(page, "Save");
    await shown(page.getByRole("region", { name: "Thread" }), /^edited$/);
    assert.deepEqual(said(), ["Never mind.", "Which logs?"]);

    await button(page, "Reply").last().click();
    await button(page, "Cancel").press("Enter");
    await until(async () => await focused() === "Reply");
  });

  await t.step("a reply from an older page is shown", async () => {
    for (let at = 0; at < 50; at++) await postMessage(bob, { target, body: `Filler ${at}` });
    await shown(page, "Filler 49");
    await link(page, "Older messages").click();
    await shown(page, "Which logs?");
    await button(page, "Reply").last().click();
    await field(page, "Send reply").fill("The debug ones.");
    await button(page, "Send reply").click();
    await shown(page.locator(".post.linked"), "The debug ones.");
  });

  await t.step("a view keeps its search and layout, and is replaced only on purpose", async () => {
    await visit(page, "/goals?q=webhooks&layout=board");
    await button(page, "Save view").click();
    await field(dialog, "Name").fill("backend ");
    await page.keyboard.press("Enter");
    await dialog.locator("[type=checkbox]:invalid").waitFor();
    assert.deepEqual(index.space().views.map(({ labels }) => labels), [["backend"]]);
    await field(dialog, "Name").fill("Hooks");
    await confirm(page, "Save");
    await link(page, "Inbox").click();
    await link(page.getByRole("navigation"), "Hooks").click();
    assert.equal(
      await page.locator(".board .goal-title").textContent(),
      "Webhooks retry forever on a 410",
    );
    assert.match(
      await team.machine.ok(["goal", "list", "--view", "Hooks", "--profile", "alice"]),
      /^[^\n]*Webhooks[^\n]*$/,
    );
  });

  await t.step("a comment on a line waits for its file, and Cancel can be undone", async () => {
    const request = await createRequest(alice, { target, type: "plan" });
    const plan = await postArtifact(bob, { request, title: "Trim", body: "Drop debug lines." });
    await visit(page, `/review/${shortId(plan.uri)}`);
    await button(page, "Comment on line 1").click();
    await comment.fill("Compare ");
    await button(page, "Cancel").click();
    await button(page, "Undo").click();
    await button(page, "Comment on line 1").click();
    await shown(page, "Unsent draft");
    const uploaded = await delay(page, "**/images?name=levels.txt");
    await drop(comment, "levels.txt");
    await button(page, "Comment now").click();
    await shown(page, "Sending once the upload is done");
    uploaded();
    await comment.waitFor({ state: "detached" });
    assert.match(said().at(-1), /Compare.*\[levels\.txt\]|\[levels\.txt\][^]*Compare/);
  });

  await t.step("a steer that comes too late is offered back, and lists show a stall", async () => {
    const { uri: target } = await createGoal(alice, { project: api.uri, title: "Rotate keys" });
    const request = await createRequest(alice, { target, type: "plan" });
    const { actor: absent } = await team.join("absent", "agent");
    await createRequest(alice, { target, type: "implementation", assignee: absent.did });
    await visit(page, `/goals/${shortId(target)}`);
    await button(page.getByRole("article", { name: "Plan request" }), "Steer").click();
    await field(dialog, "Send").fill("Keep the old key for a day.");
    await retractRequest(alice, { request });
    await page.context().grantPermissions(["clipboard-read", "clipboard-write"]);
    await button(page, "Copy the text").click();
    await until(async () =>
      await page.evaluate("navigator.clipboard.readText()") === "Keep the old key for a day."
    );
    await shown(page.locator(".facts"), "Waiting");
    for (const path of ["/goals", "/goals?layout=board"]) {
      await visit(page, path);
      await shown(link(page, "Rotate keys").locator(".badge"), "Waiting");
    }
  });

  await t.step("an invitation that was abandoned does not make the next an admin's", async () => {
    await visit(page, "/members");
    const role = dialog.getByRole("combobox", { name: "Role" });
    await button(page, "Invite").click();
    await role.selectOption("admin");
    await page.keyboard.press("Escape");
    await page.locator("dialog").waitFor({ state: "detached" });
    await button(page, "Invite").click();
    assert.equal(await role.inputValue(), "member");
    await page.keyboard.press("Escape");
  });

  await t.step("the narrow menu closes on Escape", async () => {
    await page.setViewportSize(PHONE);
    await button(page, "Menu").click();
    await link(page, "Turns").focus();
    await page.keyboard.press("Escape");
    await page.locator(".sidebar-body").waitFor({ state: "hidden" });
    assert.equal(await focused(), "Menu");
  });

  assert.deepEqual(page.faults, []);
});
