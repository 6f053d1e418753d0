// The hosted app in browsers that are short of something, and on links that lead nowhere good.
import assert from "node:assert/strict";
import { once } from "node:events";
import { createServer } from "node:net";
import { chromium } from "playwright-core";
import { createGoal } from "../../core/actions/goal.ts";
import { createProject } from "../../core/actions/project.ts";
import { recordUri } from "../../core/records/uri.ts";
import { indexDigest } from "../../core/replica/digest.ts";
import { siteLink } from "../../core/site-link.ts";
import { button, field, launchBrowser, link, openApp, openTab, shown } from "../../rig/browser.ts";
import { launchFirefox, openInFirefox } from "../../rig/firefox.ts";
import { listen } from "../../rig/listen.ts";
import { program } from "../../rig/programs.ts";
import { startSite } from "../../rig/site.ts";
import { tempDir } from "../../rig/temp.ts";
import { buildSite } from "../../scripts/build/site.ts";
import { foundTeam } from "../web/team.ts";
import { copyIn } from "./browser.ts";

Deno.test("the hosted app in trouble", async (t) => {
  await using team = await foundTeam();
  const project = await createProject(team.alice, { name: "api", gitUrl: "https://git.test/api" });
  const addGoal = (title) => createGoal(team.alice, { project: project.uri, title });
  await addGoal("Add a health check");
  await using site = await startSite();
  await using browser = await launchBrowser();
  const url = siteLink(site.url, team.space);
  const page = await openApp(browser, { url });
  const whole = (stored) => ({ digest: indexDigest(team.index), stored });

  await t.step("pages that need the search index or a reader's name work", async () => {
    await page.goto(`${url}/search?q=health`);
    await link(page, "Add a health check").waitFor();
    await page.getByText("Catching up").waitFor({ state: "detached" });
    await link(page, "Members").click();
    await shown(page, /alice-.*\.a\.test/);
    await link(page, "Status").click();
    await page.getByRole("heading", { name: "Status" }).waitFor();
  });

  await t.step("a tab whose leader is suspended goes on from memory", async () => {
    const other = await openTab(page.context(), { url });
    const debug = await page.context().newCDPSession(page);
    await debug.send("Debugger.enable");
    await debug.send("Debugger.pause");
    await addGoal("While the leader sleeps");
    await shown(other, "While the leader sleeps");
    assert.deepEqual(await copyIn(other), whole(false));
    await other.close();
    await debug.detach();
  });

  await t.step("a return visit draws the last screen before its worker has loaded", async () => {
    await page.goto(url);
    await shown(page, "Add a health check");
    await page.context().route("**/*.wasm", () => {});
    await page.reload();
    await shown(page, "Add a health check");
    await shown(page, "Catching up");
    await page.goto(site.url);
    await page.context().unrouteAll({ behavior: "ignoreErrors" });
  });

  // From here on, only the replica can be what is shown.
  await page.addInitScript(() => location.host && localStorage.removeItem("radial.lastScreen"));

  for (const [part, from] of [["start", 0], ["pages", 8192]]) {
    await t.step(`a stored replica with damaged ${part} is read again`, async () => {
      await page.goto(site.url);
      await link(page, "Acme").waitFor();
      await page.waitForFunction(async (from) => {
        const spoil = async (entry) => {
          if (entry.kind === "directory") {
            for await (const each of entry.values()) await spoil(each);
            return;
          }
          // The pool keeps its own header before the database.
          const [position, { size }] = [4096 + from, await entry.getFile()];
          if (size <= position) return;
          const file = await entry.createWritable({ keepExistingData: true });
          await file.write({ type: "write", position, data: "x".repeat(size - position) });
          await file.close();
        };
        return await spoil(await navigator.storage.getDirectory()).then(() => true, () => false);
      }, from);
      await page.goto(url);
      await shown(page, "Add a health check");
      assert.deepEqual(await copyIn(page), whole(false));
      await page.reload();
      assert.deepEqual(await copyIn(page), whole(true));
    });
  }

  await t.step("a private or missing space says to use radial web", async () => {
    const key = "did:key:z6MkhaXgBZDvotDkL5257faiztiGiC2QtKLGpbnnEGta2doK";
    for (const founder of [team.alice.actor.did, key]) {
      await page.goto("about:blank");
      await page.goto(siteLink(site.url, recordUri(founder, "space", "3lbqaaaaaaaaa")));
      await shown(page, "private space opens only with radial web");
    }
    assert.deepEqual(page.faults, []);
  });

  await t.step("it is not built for an origin that other projects share", async () => {
    const url = "https://Acme.github.io/radial";
    await assert.rejects(buildSite({ url, out: tempDir() }), /acme.github.io could act as whoever/);
  });

  await t.step("it does not run in a frame", async () => {
    await using other = await listen((_, response) =>
      response.writeHead(200, { "content-type": "text/html" }).end(`<iframe src="${url}"></iframe>`)
    );
    await page.goto(other.url);
    await shown(page.frameLocator("iframe"), "Radial does not run inside another page");
  });

  await t.step("where storage is refused it works from memory", async () => {
    const preferences = { profile: { default_content_setting_values: { cookies: 2 } } };
    await using profile = await chromium.launchPersistentContext(
      tempDir({ "Default/Preferences": JSON.stringify(preferences) }),
      { executablePath: await program("chromium") },
    );
    const page = await openTab(profile, { url });
    await assert.rejects(page.evaluate("sessionStorage"), /denied/);
    await addGoal("With nowhere to keep it");
    await shown(page, "With nowhere to keep it");
    assert.deepEqual(await copyIn(page), whole(false));
    await button(page, "Sign in").click();
    await field(page, "Handle").fill("alice.test");
    await button(page, "Continue").click();
    await shown(page, "refuses this site storage");
    assert.deepEqual(page.faults, []);
  });

  await t.step("Firefox reads the same space, and keeps it", async () => {
    await using firefox = await launchFirefox();
    const page = await openInFirefox(firefox, { url });
    await page.waitForSelector(".goal-row");
    await page.reload();
    await page.locator(`button[aria-label="This browser's copy"]`).click();
    await page.waitForSelector("dialog .command");
    const text = await page.$eval("dialog", ({ textContent }) => textContent);
    assert.match(text, new RegExp(`is kept.*${whole().digest}`));
    assert.deepEqual(page.faults, []);
  });

  await t.step("a DID document cannot aim the browser at its own network", async () => {
    let connections = 0;
    await using local = createServer((socket) => (connections++, socket.destroy()));
    await once(local.listen(0, "127.0.0.1"), "listening");
    const { port } = local.address();
    // With a directory that is not local, as the public one is not. The test answers for it.
    const plc = "https://plc.radial.test";
    await using site = await startSite({ plc });
    const did = `did:plc:${"a".repeat(24)}`;
    const context = await browser.newContext();
    let serviceEndpoint;
    await context.route(`${plc}/*`, (route) =>
      route.fulfill({
        json: {
          id: did,
          service: [{ id: "#atproto_pds", type: "AtprotoPersonalDataServer", serviceEndpoint }],
          verificationMethod: [{ id: "#atproto", type: "Multikey", publicKeyMultibase: "z" }],
        },
      }));
    const refusal = "which is not a public address";
    const open = async (url) => {
      const page = await context.newPage();
      await page.goto(url);
      return page;
    };
    for (const host of ["http://127.0.0.1", "https://2130706433", "https://nas.localhost."]) {
      serviceEndpoint = `${host}:${port}`;
      await using page = await open(siteLink(site.url, recordUri(did, "space", "3lbqaaaaaaaaa")));
      await shown(page, refusal);
    }
    for (const name of [did, `did:web:localhost%3A${port}`]) {
      await using page = await open(site.url);
      await button(page, "Sign in").click();
      await field(page, "Handle").fill(name);
      await button(page, "Continue").click();
      await shown(page, refusal);
    }
    assert.equal(connections, 0);
  });
});
