// A sign-in to the hosted app that runs out, falls short or ends, at a real PDS.
import assert from "node:assert/strict";
import { postArtifact } from "../../core/actions/artifact.ts";
import { createGoal } from "../../core/actions/goal.ts";
import { createProject } from "../../core/actions/project.ts";
import { createRequest } from "../../core/actions/request.ts";
import { shortId } from "../../core/records/id.ts";
import { siteLink } from "../../core/site-link.ts";
import { createAccount } from "../../rig/accounts.ts";
import { button, field, launchBrowser, openApp, shown } from "../../rig/browser.ts";
import { signIn, startSite } from "../../rig/site.ts";
import { until } from "../../rig/until.ts";
import { foundTeam } from "../web/team.ts";
import { copySignIn, expireSignIn, sessionsIn } from "./browser.ts";

Deno.test("a sign-in to the hosted app", async (t) => {
  await using team = await foundTeam();
  const { alice } = team;
  const project = await createProject(alice, { name: "api", gitUrl: "https://git.test/api" });
  const { uri: target } = await createGoal(alice, { project: project.uri, title: "Orders" });
  const request = await createRequest(alice, { target, type: "plan" });
  await postArtifact(alice, { request, title: "Plan", body: "In *four* parts." });
  const bob = await createAccount("b", "bob");
  await team.grant(bob.did);
  await using site = await startSite();
  await using browser = await launchBrowser();
  const url = siteLink(site.url, team.space, `/goals/${shortId(target)}`);
  const page = await openApp(browser, { url });
  const [dialog, comment] = [page.getByRole("dialog"), field(page, "Comment")];
  const send = () => button(page, "Comment").click();
  const sent = async (body) => {
    await send();
    await until(async () => await comment.inputValue() === "");
    await alice.bus.sync();
    assert.equal(team.index.target(target).messages.at(-1).body, body);
  };
  const signOut = async () => {
    await button(page, "Sign out").click();
    await button(page, "Sign in").waitFor();
    assert.deepEqual(await sessionsIn(page), []);
  };

  await t.step("a link to a goal fetches at most 800 KB", async () => {
    await shown(page, "In four parts.");
    await page.getByText("Catching up").waitFor({ state: "detached" });
    const bytes = [...site.served.values()].reduce((sum, size) => sum + size);
    assert.ok(bytes <= 800_000, `${bytes} bytes: ${[...site.served].join(" ")}`);
  });

  await t.step("one that was given too little asks again, and keeps the draft", async () => {
    const narrow = (route) => {
      const form = new URLSearchParams(route.request().postData());
      form.set("scope", "atproto");
      return route.continue({ postData: String(form) });
    };
    await page.route("**/oauth/par", narrow);
    await button(page, "Sign in").click();
    await signIn(page, bob);
    await page.unrouteAll();
    await comment.fill("With too little");
    await send();
    await shown(dialog, "Your sign-in does not allow Radial to do this");
    await signIn(page, bob);
    await sent("With too little");
  });

  await t.step("a token that has run out is renewed, though the network failed first", async () => {
    const [before] = await sessionsIn(page);
    await expireSignIn(page);
    await page.route("**/oauth/token", (route) => route.abort());
    await comment.fill("After a night");
    await send();
    await shown(page, /cannot reach/i);
    await page.unrouteAll();
    await sent("After a night");
    assert.notEqual((await sessionsIn(page))[0].refresh_token, before.refresh_token);
  });

  await t.step("signing out revokes it, and a draft outlasts that", async () => {
    await expireSignIn(page);
    const putBack = await copySignIn(page, `${site.url}oauth-client-metadata.json`);
    await signOut();
    await page.goto("about:blank");
    await putBack();
    await page.goto(url);
    await comment.fill("Written while revoked");
    await send();
    await shown(dialog, "Your sign-in has expired or was revoked");
    await signIn(page, bob);
    await sent("Written while revoked");
  });

  await t.step("signing out at a silent PDS leaves the next person nothing", async () => {
    await comment.fill("For bob's eyes");
    await page.route("**/oauth/revoke", () => {});
    await signOut();
    await page.unrouteAll({ behavior: "ignoreErrors" });
    const kept = await page.evaluate(() => Object.entries(localStorage));
    const his = kept.filter((entry) => entry.join().includes(bob.did));
    assert.deepEqual(his.map(([key]) => key.split(" ")[0]), ["radial.draft"]);
    await page.evaluate((did) => localStorage.setItem("radial.viewer", did), alice.actor.did);
    await page.reload();
    assert.equal(await comment.inputValue(), "");
  });

  assert.deepEqual(page.faults, []);
});
