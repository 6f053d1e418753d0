// The main flows in Firefox. The other files run in Chromium.
import assert from "node:assert/strict";
import { postArtifact } from "../../core/actions/artifact.ts";
import { postMessage } from "../../core/actions/message.ts";
import {
  button,
  confirm,
  field,
  launchFirefox,
  link,
  openApp,
  shown,
  startWeb,
} from "../../rig/browser.ts";
import { tellStory } from "./story.ts";
import { foundTeam } from "./team.ts";

Deno.test("in Firefox", async (t) => {
  await using team = await foundTeam({ closed: true });
  const { agent, bob } = await tellStory(team);
  await using web = await startWeb(team.machine, "--profile", "alice");
  await using browser = await launchFirefox();
  const page = await openApp(browser, web);
  const dialog = page.getByRole("dialog");
  const plan = page.getByRole("article", { name: "Plan:" });
  const goal = () => team.index.target(team.index.goals({ text: "health" })[0].uri);

  await t.step("a question is answered in the inbox", async () => {
    await link(page, "Should amounts be").click();
    await field(page, "Answer").fill("In cents.");
    await page.keyboard.press("Control+Enter");
    await link(page, "Should amounts be").waitFor({ state: "detached" });
    assert.deepEqual(team.index.requests({ states: ["parked"] }), []);
  });

  await t.step("a goal is filed, and the work that was asked for arrives live", async () => {
    await link(page, "Goals").click();
    await button(page, "New goal").click();
    await field(dialog, "Title").fill("Add a health check");
    await confirm(page, "Create goal");
    await button(page, "Request work").click();
    await confirm(page, "Send request");
    await postArtifact(agent, {
      request: goal().requests[0],
      title: "Serve it",
      body: "Answer **200**.",
    });
    await shown(plan.locator("strong"), "200");
  });

  await t.step("it is reviewed, and its lines are shown", async () => {
    await button(plan, "Review").click();
    await page.getByRole("radio", { name: "Approve" }).check();
    await button(page, "Submit review").click();
    await shown(plan, /^Approved$/);
    await link(plan, "Comment on lines").click();
    await shown(page, "**200**");
  });

  await t.step("the palette finds the goal, where a draft outlasts a reload", async () => {
    await page.keyboard.press("Control+k");
    await page.keyboard.type("health check");
    await page.keyboard.press("Enter");
    await page.locator(".goal-intro").waitFor();
    await field(page, "Comment").fill("Thanks, @bob");
    await postMessage(bob, { target: goal().uri, body: "Looks right." });
    await shown(page, "Looks right.");
    await page.reload();
    await shown(page, "Unsent draft");
    await button(page, "Comment").click();
    await page.locator(".exchange .mention").waitFor();
    assert.deepEqual(goal().messages.at(-1).mentions, [bob.actor.did]);
    if (Deno.env.get("SHOT")) await page.screenshot({ path: "/tmp/webapp-shots/firefox.png" });
  });

  assert.deepEqual(page.faults, []);
});
