// The main flows in Firefox. The other files run in Chromium.
import assert from "node:assert/strict";
import { postArtifact } from "../../core/actions/artifact.ts";
import { postMessage } from "../../core/actions/message.ts";
import { startWeb } from "../../rig/browser.ts";
import { launchFirefox, openInFirefox } from "../../rig/firefox.ts";
import { tellStory } from "./story.ts";
import { foundTeam } from "./team.ts";

Deno.test("in Firefox", async (t) => {
  await using team = await foundTeam({ closed: true });
  const { agent, bob } = await tellStory(team);
  await using web = await startWeb(team.machine, "--profile", "alice");
  await using browser = await launchFirefox();
  const page = await openInFirefox(browser, web);
  const goal = () => team.index.target(team.index.goals({ text: "health" })[0].uri);
  const holding = (selector, text) => `${selector}::-p-text(${JSON.stringify(text)})`;
  const click = (selector, text) => page.locator(holding(selector, text)).click();
  const shown = (selector, text) => page.waitForSelector(holding(selector, text));
  const gone = (selector) => page.waitForSelector(selector, { hidden: true });
  const type = async (selector, text) => {
    await page.locator(selector).click();
    await page.keyboard.type(text);
  };
  const withControl = async (key) => {
    await page.keyboard.down("Control");
    await page.keyboard.press(key);
    await page.keyboard.up("Control");
  };

  await t.step("a question is answered in the inbox", async () => {
    await click(".inbox-item", "Should amounts be");
    await type("textarea[aria-label=Answer]", "In cents.");
    await withControl("Enter");
    await gone(holding(".inbox-item", "Should amounts be"));
    assert.deepEqual(team.index.requests({ states: ["parked"] }), []);
  });

  await t.step("a goal is filed, and the work that was asked for arrives live", async () => {
    await click(".sidebar-item", "Goals");
    await click("main button", "New goal");
    await type("dialog input", "Add a health check");
    await click("dialog button", "Create goal");
    await click("main button", "Request work");
    await click("dialog button", "Send request");
    await gone("dialog");
    const [request] = goal().requests;
    await postArtifact(agent, { request, title: "Serve it", body: "Answer **200**." });
    await shown(".unit strong", "200");
  });

  await t.step("it is approved, and its lines are shown", async () => {
    await page.keyboard.press("v");
    await click("label", "Approve");
    await click("button", "Submit review");
    await shown(".unit .badge", "Approved");
    await click("a", "Comment on lines");
    await page.waitForFunction("document.body.textContent.includes('**200**')");
  });

  await t.step("the palette finds the goal, where a draft outlasts a reload", async () => {
    await withControl("k");
    await type("dialog input", "health check\n");
    await page.waitForSelector(".goal-intro");
    await type("textarea[aria-label=Comment]", "@bob thanks");
    await postMessage(bob, { target: goal().uri, body: "Looks right." });
    await shown(".post", "Looks right.");
    await page.reload();
    await shown(".draft-mark", "Unsent draft");
    await click("form button", "Comment");
    await page.waitForSelector(".exchange .mention");
    assert.deepEqual(goal().messages.at(-1).mentions, [bob.actor.did]);
  });

  assert.deepEqual(page.faults, []);
});
