import assert from "node:assert/strict";
import { createGoal } from "../../core/actions/goal.ts";
import { postMessage } from "../../core/actions/message.ts";
import { createProject } from "../../core/actions/project.ts";
import {
  button,
  field,
  inspect,
  launchBrowser,
  openApp,
  shown,
  startWeb,
} from "../../rig/browser.ts";
import { until } from "../../rig/until.ts";
import { startReceiver } from "../notify/receiver.ts";
import { foundTeam } from "./team.ts";

Deno.test("search and notifications in the app", async (t) => {
  await using team = await foundTeam({ closed: true });
  const { alice } = team;
  const project = await createProject(alice, { name: "app", gitUrl: "https://example.com/a.git" });
  const goal = await createGoal(alice, { project: project.uri, title: "Ship it" });
  const ben = await team.join("ben");
  const say = (body) => postMessage(ben, { target: goal.uri, body, mentions: [alice.actor.did] });
  await say("We chose <b>SQLite</b> for the 缓存");
  await using web = await startWeb(team.machine, "--profile", "alice");
  await using browser = await launchBrowser();
  const page = await openApp(browser, web);

  await t.step("the browser and a webhook hear of what is new, once", async () => {
    await using receiver = await startReceiver();
    await page.context().grantPermissions(["notifications"]);
    // No browser lets a test read its notifications, so the real constructor is watched.
    const heard = [];
    await page.exposeFunction("heard", (body) => heard.push(body));
    await page.addInitScript(`Notification = new Proxy(Notification, {
      construct: (Real, [title, options]) => (heard(options.body), new Real(title, options)),
    })`);
    await page.reload();
    await button(page, "Notifications").click();
    const dialog = page.getByRole("dialog");
    await dialog.getByRole("checkbox", { name: "Notify me in this browser" }).check();
    await dialog.getByRole("combobox").selectOption("webhook");
    await field(dialog, "URL").fill(receiver.url);
    await button(dialog, "Add").click();
    await shown(dialog, /^whsec_/);
    await inspect(page, "notifications");

    await say("First news");
    await until(() => heard.length > 0 && receiver.posts.length > 0);
    await page.reload();
    await say("Second news");
    await until(() => heard.length > 1);
    assert.deepEqual(heard.map((body) => body.split(" (")[0]), ["First news", "Second news"]);
    assert.match(receiver.take()[0].body, /^In a private space/);
  });

  await t.step("the palette leads to a search, and a result to its thread", async () => {
    await page.getByRole("navigation", { name: "Main" }).waitFor();
    await page.keyboard.press("Control+k");
    await page.getByRole("combobox").fill("缓存 sqlite");
    await page.getByRole("option", { name: "Search everything for" }).click();
    const results = page.getByRole("group", { name: "Results" });
    await shown(results, "<b>SQLite</b>");
    assert.deepEqual(await results.locator("mark").allTextContents(), ["SQLite", "缓存"]);
    await inspect(page, "search");
    await page.getByRole("combobox", { name: "Kind" }).selectOption("goal");
    await shown(page, "Nothing matches");
    await page.getByRole("combobox", { name: "Kind" }).selectOption("message");
    await results.getByRole("link").click();
    await page.waitForURL(/\/goals\/\w+\?message=/);
  });

  assert.deepEqual(page.faults, []);
});
