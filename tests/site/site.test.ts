// The hosted app on a plain static host, with real PDSes and their own sign-in pages, and a real
// daemon. Only the model, the backlink index and Jetstream stand in.
import assert from "node:assert/strict";
import { Buffer } from "node:buffer";
import { createGoal } from "../../core/actions/goal.ts";
import { postMessage } from "../../core/actions/message.ts";
import { createProject } from "../../core/actions/project.ts";
import { setGuestComments } from "../../core/actions/space.ts";
import { nextTid } from "../../core/records/tid.ts";
import { siteLink } from "../../core/site-link.ts";
import { createAccount } from "../../rig/accounts.ts";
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
} from "../../rig/browser.ts";
import { createRepository } from "../../rig/git.ts";
import { shell, startModel, submit } from "../../rig/model.ts";
import { startOperator } from "../../rig/operator.ts";
import { signIn, startSite } from "../../rig/site.ts";
import { until } from "../../rig/until.ts";
import { put } from "../pds/team.ts";
import { foundTeam } from "../web/team.ts";
import { copyIn, sessionsIn } from "./browser.ts";
import { startBacklinks, startJetstream } from "./finders.ts";

const PNG = Buffer.from(
  "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mNk+M9QDwADhgGAWjR9awAAAABJRU5ErkJggg==",
  "base64",
);

Deno.test("the hosted app", async (t) => {
  await using team = await foundTeam();
  const { path: gitUrl } = await createRepository({ "README.md": "A tiny service.\n" });
  const project = await createProject(team.alice, { name: "api", gitUrl });
  const { uri: goal } = await createGoal(team.alice, {
    project: project.uri,
    title: "Add a health check",
  });
  const [bob, gus] = await Promise.all([createAccount("b", "bob"), createAccount("a", "gus")]);
  const grant = await team.grant(bob.did);
  await using model = await startModel();
  await using _operator = await startOperator({
    space: team.space,
    grant: (did) => team.grant(did, "agent"),
    env: model.env,
    repos: [gitUrl],
    machine: team.machine,
  });
  await using index = startBacklinks();
  await using jetstream = startJetstream();
  index.known.push(team.alice.bus.replica.record(grant.uri));
  await using site = await startSite({ backlinks: index.url, jetstream: jetstream.url });
  await using browser = await launchBrowser();
  const url = siteLink(site.url, team.space);
  const page = await openApp(browser, { url });
  const dialog = page.getByRole("dialog");
  const target = async () => (await team.alice.bus.sync(), team.index.target(goal));
  const say = (body) => postMessage(team.alice, { target: goal, body });
  let goalUrl;

  await t.step("a link opens with no account, and changes arrive", async () => {
    await link(page, "Add a health check").click();
    await shown(page, "You are reading a public space");
    goalUrl = page.url();
    await say("Hello from the CLI");
    await shown(page, "Hello from the CLI");
    assert.equal(await button(page, "Request work").count(), 0);
    assert.equal(await button(page, "Sign in to comment").count(), 0);
    await inspect(page, "site-reader");
    await link(page, "Turns").click();
    await shown(page, "Turns need a daemon");
    await page.goBack();
  });

  await t.step("a refused sign-in says so, and an allowed one covers only Radial", async () => {
    await button(page, "Sign in").click();
    await signIn(page, bob, "deny");
    await shown(dialog, "The sign-in was refused");
    await inspect(page, "site-sign-in");
    await signIn(page, bob);
    await button(page, "Request work").waitFor();
    const [{ scope }] = await sessionsIn(page);
    const others = scope.split(" ").filter((it) => !it.startsWith("repo:com.disnetdev.radial."));
    assert.deepEqual(others.sort(), ["atproto", "blob:*/*"]);
  });

  await t.step("a member approves a plan, and reviews what a daemon then implements", async () => {
    model.script = shell(() => [submit.artifact("Serve /healthz", "Answer 200 at once.")]);
    await button(page, "Request work").click();
    await confirm(page, "Send request");
    const plan = page.getByRole("article", { name: "Plan:" });
    await button(plan, "Review").click();
    await plan.getByRole("radio", { name: "Approve" }).check();
    await button(plan, "Submit review").click();
    await shown(plan, /^Approved$/);
    model.script = shell(
      () => ["echo ok > health.txt", submit.implementation("Health route", "It answers 200.")],
    );
    await button(page, "Request work").click();
    await confirm(page, "Send request");
    const code = page.getByRole("article", { name: "Implementation: Health route" });
    await button(code, "Merge").click();
    await shown(dialog, "radial artifact merge");
    await confirm(page, "Close");
    await code.locator("a[href*='/review/']").first().click();
    await button(page, /^Comment on line/).first().click();
    await field(page, "Comment").fill("Name this better.");
    await button(page, "Comment now").click();
    await until(async () =>
      (await target()).messages.some((it) => it.body === "Name this better.")
    );
    const [{ reviews }] = (await target()).units[0].versions;
    assert.deepEqual(reviews.map(({ author, verdict }) => [author, verdict]), [[
      bob.did,
      "approve",
    ]]);
    await page.goto(goalUrl);
  });

  await t.step("a file is imported, and a search finds its text", async () => {
    await page.goto(url);
    await button(page, "Import issues").click();
    const buffer = Buffer.from("ID;Title;Description\nENG-1;From a sheet;Warm the 缓存 first\n");
    await dialog.locator("input[type=file]")
      .setInputFiles({ name: "a.csv", mimeType: "text/csv", buffer });
    await field(dialog, "Tracker's address").fill("https://linear.app/acme");
    await button(dialog, "Import").click();
    await shown(dialog, "would publish 1 issue");
    await dialog.getByRole("checkbox", { name: "Publish them" }).check();
    await confirm(page, "Import");
    await link(page, "From a sheet").waitFor();
    await page.keyboard.press("Control+k");
    await dialog.getByRole("combobox").fill("缓存 warm");
    await page.getByRole("option", { name: "Search everything for" }).click();
    const results = page.getByRole("group", { name: "Results" });
    await shown(results, "From a sheet");
    assert.deepEqual(await results.locator("mark").allTextContents(), ["Warm", "缓存"]);
    await results.getByRole("link").click();
    await page.locator("a[href='https://linear.app/acme/issue/ENG-1']").waitFor();
  });

  await t.step("the browser notifies of what is new in the inbox", async () => {
    const mention = (body) => postMessage(team.alice, { target: goal, body, mentions: [bob.did] });
    await page.context().grantPermissions(["notifications"]);
    // No browser lets a test read its notifications, so the real constructor is watched.
    await page.evaluate(`heard = [], Notification = new Proxy(Notification, {
      construct: (Real, [title, options]) => (heard.push(options.body), new Real(title, options)),
    })`);
    await mention("Old news");
    await link(page, "Inbox").click();
    await shown(page, "Old news");
    await button(page, "Notifications").click();
    await dialog.getByRole("checkbox", { name: "Notify me in this browser" }).check();
    await until(() => page.evaluate(() => Object.keys(localStorage).join().includes("notified")));
    await mention("Fresh news");
    await until(() => page.evaluate("heard.length > 0"));
    const heard = await page.evaluate("heard");
    assert.deepEqual(heard.map((body) => body.split(" (")[0]), ["Fresh news"]);
    await page.keyboard.press("Escape");
    await page.goto(goalUrl);
  });

  await t.step("a picture is uploaded, and read back", async () => {
    await page.locator(".editor input[type=file]").last()
      .setInputFiles({ name: "dot.png", mimeType: "image/png", buffer: PNG });
    await until(async () => (await field(page, "Comment").inputValue()).includes("at://"));
    await button(page, "Comment").click();
    await page.locator("img[src^='blob:']").waitFor();
  });

  await t.step("a guest on a phone comments, and a member blesses that from its link", async () => {
    await setGuestComments(team.alice, { enabled: true });
    const guest = await openApp(browser, { url: goalUrl });
    await guest.setViewportSize(PHONE);
    await button(guest, "Sign in to comment").click();
    await signIn(guest, gus);
    await field(guest, "Your comment").fill("Check the *database* too.");
    await button(guest, "Comment").click();
    await shown(guest, "not blessed");
    const passed = await guest.locator(".command code").textContent();
    await inspect(guest, "site-guest");
    assert.deepEqual(guest.faults, []);
    await guest.context().close();

    await page.goto(passed);
    await button(page, "Bless").click();
    await shown(dialog, gus.handle);
    await confirm(page, "Bless");
    await shown(page, "blessed by");
    assert.equal(await page.getByText("not blessed").count(), 0);
    const blessed = (await target()).blessings.map(({ guest, body }) => [guest, body]);
    assert.deepEqual(blessed, [[gus.did, "Check the *database* too."]]);
  });

  await t.step(
    "comments are found through the index and Jetstream, and read at their PDS",
    async () => {
      const comment = async (body) => {
        const value = { space: team.space, goal, body };
        return { ...await put(gus, "message", nextTid(), value), value };
      };
      const [indexed, streamed] = [
        await comment("From the index"),
        await comment("From the stream"),
      ];
      const never = { ...indexed, uri: `${indexed.uri}x` };
      // Members' messages name the goal too, and here fill the index's first page.
      const own = (at) => ({ ...indexed, uri: `${indexed.uri.replace(gus.did, bob.did)}${at}` });
      index.known.push(indexed, never, ...Array.from({ length: 100 }, (_, at) => own(at)));
      jetstream.tell({ ...streamed, value: { ...streamed.value, body: "Not what was written" } });
      await shown(page, "From the stream");
      await page.reload();
      await shown(page, "From the index");
      await shown(page, "From the stream");
      assert.equal(await page.getByText("not blessed").count(), 2);
    },
  );

  await t.step("tabs share one replica, which outlasts the tab that opened it", async () => {
    const other = await openTab(page.context(), { url: goalUrl });
    assert.deepEqual([page.workers().length, other.workers().length], [1, 0]);
    await field(other, "Comment").fill("From the second tab");
    await button(other, "Comment").click();
    await shown(page.locator(".message-body"), "From the second tab");
    await page.goto(site.url);
    await say("After the first tab left");
    await shown(other, "After the first tab left");
    await until(async () => {
      const { digest } = await team.machine.json(["space", "doctor"]);
      assert.deepEqual(await copyIn(other), { digest, stored: true });
      return true;
    });
    assert.deepEqual(other.faults, []);
    await other.close();
  });

  await t.step("a person finds their spaces, and creates one", async () => {
    await page.evaluate(() => localStorage.removeItem("radial.visits"));
    await page.reload();
    await link(page, "Acme").waitFor();
    await inspect(page, "site-home");
    await button(page, "New space").click();
    await field(dialog, "Name").fill("Bob's own");
    await button(dialog, "Create").click();
    await button(page, "New project").waitFor();
    await button(page, "Bob's own").click();
    await link(page, "Bob's own").waitFor();
  });

  await t.step("a return visit shows the space while no PDS can be reached", async () => {
    await page.context().route(/\/xrpc\//, (route) => route.abort());
    await page.goto("about:blank");
    await page.setViewportSize(PHONE);
    await page.goto(goalUrl);
    await shown(page, "After the first tab left");
    await button(page, "May be out of date").waitFor();
  });

  assert.deepEqual(page.faults, []);
});
