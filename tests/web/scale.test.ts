import assert from "node:assert/strict";
import { shortId } from "../../core/records/id.ts";
import { generateCorpus, storeCorpus } from "../../scripts/bench/corpus.ts";
import { Machine } from "../../rig/machine.ts";
import {
  button,
  inspect,
  launchBrowser,
  link,
  openApp,
  shown,
  startWeb,
  visit,
} from "../../rig/browser.ts";

Deno.test("long lists come a page at a time, to a reader who is not signed in", async () => {
  const corpus = generateCorpus({ records: 9000, members: 200, longThread: 5000 });
  const machine = new Machine({ packed: true });
  storeCorpus(machine.dataDir, corpus);
  await using web = await startWeb(machine);
  await using browser = await launchBrowser();
  const page = await openApp(browser, web);
  await shown(page, "You can only read here");

  await visit(page, "/goals?state=all");
  await shown(page, "page 1 of");
  const first = await page.locator(".goal-row .id").allTextContents();
  await inspect(page, "many-goals");
  await link(page, /^Older$/).click();
  await shown(page, "page 2 of");
  await page.getByText(first[0]).waitFor({ state: "detached" });
  const second = await page.locator(".goal-row .id").allTextContents();
  assert.equal(new Set([...first, ...second]).size, 100);

  const oldest = corpus.records.find(({ kind }) => kind === "message");
  await visit(page, `/go?to=${encodeURIComponent(oldest.uri)}`);
  await page.locator(".post.linked").waitFor();
  assert.match(page.url(), new RegExp(`/goals/${shortId(oldest.value.goal)}\\?message=`));
  await link(page, "Newer messages").click();
  await link(page, "Older messages").waitFor();
  assert.equal(await page.locator(".exchange .post").count(), 50);
  await inspect(page, "many-messages");

  await button(page, "May be out of date").click();
  await shown(page.getByRole("dialog"), "cannot be read just now");
  await page.keyboard.press("Escape");

  await link(page, "Members").click();
  await page.getByRole("button", { name: "Show more (90 left)" }).click();
  await shown(page, "Show more (60 left)");
  await page.getByRole("searchbox").fill(corpus.dids.at(-1));
  await shown(page, "Nobody matches");
  assert.equal(await page.locator(".member").count(), 1);
  assert.deepEqual(page.faults, []);
});
