import assert from "node:assert/strict";
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { onDesktop } from "../../cli/browser.ts";
import { callAs } from "../../core/pds/session.ts";
import { Workspace } from "../../core/workspace.ts";
import { createAccount } from "../../rig/accounts.ts";
import { launchBrowser, shown, WAIT_MS } from "../../rig/browser.ts";
import { Machine } from "../../rig/machine.ts";
import { answerSignIn } from "../../rig/oauth.ts";

Deno.test("a browser is the default only where the person would see it", () => {
  assert(onDesktop({ platform: "darwin", env: {} }));
  assert(onDesktop({ platform: "linux", env: { WAYLAND_DISPLAY: "wayland-0" } }));
  assert(!onDesktop({ platform: "linux", env: {} }));
  assert(!onDesktop({ platform: "darwin", env: { SSH_CONNECTION: "::1 1 ::1 22" } }));
});

Deno.test("logging in through the PDS's own pages", async (t) => {
  await using browser = await launchBrowser();
  const alice = await createAccount("a", "alice");
  const machine = new Machine();
  const file = join(machine.dataDir, "profiles", "me.json");
  const stored = () => JSON.parse(readFileSync(file, "utf8"));
  const signIn = async (answer) => {
    const args = ["auth", "login", "--browser", "--identifier", alice.handle, "--profile", "me"];
    await using login = await machine.spawn("radial", args);
    const [url] = await login.waitFor(/http:\S+(?=\n)/);
    const back = new URL(new URL(url).searchParams.get("client_id")).searchParams
      .get("redirect_uri");
    const stray = await fetch(`${back}?error=access_denied&state=another`);
    assert.match(await stray.text(), /not the sign-in that Radial is waiting for/);
    const page = await browser.newPage();
    page.setDefaultTimeout(WAIT_MS);
    await page.goto(url);
    await answerSignIn(page, alice, answer);
    await shown(page, answer === "allow" ? "You can close this tab" : "Not signed in");
    return await login.exited;
  };
  const expire = (profile) => {
    profile.oauth.tokenSet.expires_at = new Date(0).toISOString();
    writeFileSync(file, JSON.stringify(profile));
  };

  await t.step("a refusal stores nothing", async () => {
    const { code, stderr } = await signIn("deny");
    assert.equal(code, 1);
    assert.match(stderr, /refused in the browser/);
    assert.match((await machine.radial(["auth", "status"])).stderr, /nobody is logged in/);
  });

  await t.step("it writes Radial's records, and no others", async () => {
    assert.equal((await signIn("allow")).code, 0);
    assert.match(await machine.ok(["space", "create", "--name", "Acme"]), /^at:\/\//);
    assert.match(await machine.ok(["auth", "status"]), /\bok\b/);
    const home = new Workspace(machine.dataDir);
    const me = home.profiles.actor("me");
    const json = { repo: alice.did, collection: "app.bsky.feed.post", record: {} };
    await assert.rejects(
      callAs(home, me, "com.atproto.repo.createRecord", { json }),
      /does not allow it; run `radial auth login --profile me/,
    );
    const upload = { body: new Uint8Array(300_000), headers: { "content-type": "image/png" } };
    const { blob } = await callAs(home, me, "com.atproto.repo.uploadBlob", upload);
    assert.equal(blob.size, 300_000);
  });

  await t.step("processes that renew at once share one refresh token", async () => {
    const before = stored();
    expire(before);
    await Promise.all([1, 2, 3].map(() => machine.ok(["auth", "status"])));
    assert.notEqual(stored().oauth.tokenSet.refresh_token, before.oauth.tokenSet.refresh_token);
    expire(stored());
    await machine.ok(["auth", "status"]);
  });

  await t.step("a daemon asks for an app password in its place", async () => {
    const { code, stderr } = await machine.radiald(["init", "--profile", "me"]);
    assert.equal(code, 2);
    assert.match(stderr, /not signed in with an app password/);
  });

  await t.step("logging out revokes it, and a copy then says how to log in", async () => {
    const copy = stored();
    assert.equal((await machine.json(["auth", "logout"])).revoked, true);
    for (const restore of [() => writeFileSync(file, JSON.stringify(copy)), () => expire(copy)]) {
      restore();
      const { code, stderr } = await machine.radial(["space", "create", "--name", "Late"]);
      assert.equal(code, 1);
      assert.match(stderr, /expired or was revoked; run `radial auth login --profile me/);
    }
  });
});
