import assert from "node:assert/strict";
import { cpSync, readFileSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { UnavailableError, UsageError } from "../../core/errors.ts";
import { checkSession, login, logout } from "../../core/pds/login.ts";
import { SessionExpiredError } from "../../core/pds/session.ts";
import { xrpc } from "../../core/pds/xrpc.ts";
import { createAccount } from "../../rig/accounts.ts";
import { freePort } from "../../rig/atproto.ts";
import { run } from "../../rig/child.ts";
import { tempDir } from "../../rig/temp.ts";
import { interceptFetch, logIn, openWorkspace, serve } from "./team.ts";

Deno.test("sessions", async (t) => {
  const [alice, bob] = await Promise.all([createAccount("a", "alice"), createAccount("b", "bob")]);
  await using workspace = openWorkspace();
  const { profiles } = workspace;
  const spoil = (name) => profiles.save({ ...profiles.get(name), accessJwt: "spent" });

  await t.step("a failed login names its cause and stores nothing", async () => {
    const attempt = (fields) =>
      login(workspace, { identifier: alice.handle, password: alice.password, ...fields });
    await assert.rejects(attempt({ password: "wrong" }), /rejected the password for alice/);
    await assert.rejects(
      attempt({ identifier: "nobody.a.test" }),
      /no account was found with the handle nobody.a.test/,
    );
    await assert.rejects(attempt({ identifier: "alice" }), /neither a handle nor a DID/);
    await assert.rejects(attempt({ identifier: "alice@example.com" }), /add --pds/);
    await assert.rejects(attempt({ profile: "../escape" }), UsageError);
    await assert.rejects(attempt({ pds: "ftp://localhost" }), UsageError);
    await assert.rejects(
      attempt({ pds: `http://localhost:${await freePort()}` }),
      UnavailableError,
    );
    await using website = serve(() => new Response("<html>"));
    await assert.rejects(
      attempt({ pds: website.url }),
      /did not answer in JSON; check that address/,
    );
    assert.throws(() => profiles.actor(), /nobody is logged in; run `radial auth login`/);
  });

  await t.step(
    "a login finds the PDS, keeps only tokens, and the first is the default",
    async () => {
      await login(workspace, {
        profile: "bob",
        identifier: ` @${bob.handle.toUpperCase()}\r`,
        password: bob.password,
      });
      await login(workspace, {
        identifier: alice.handle.replace(".", "@"),
        password: alice.password,
        pds: `${alice.pds}/`,
      });
      assert.deepEqual(profiles.list().map(({ name, pds }) => [name, pds]), [[
        alice.handle,
        alice.pds,
      ], ["bob", bob.pds]]);
      assert.deepEqual(profiles.actor(), { profile: "bob", did: bob.did });
      const path = join(workspace.directory, "profiles", "bob.json");
      assert.equal(statSync(path).mode & 0o777, 0o600);
      assert(!readFileSync(path, "utf8").includes(bob.password));
      assert.throws(
        () => profiles.actor("carol"),
        /no profile named carol; pass --profile with one of alice.*, bob/,
      );
    },
  );

  await t.step("several processes with a spent token refresh it once between them", async () => {
    let refreshes = 0;
    await using counter = serve(async (request) => {
      const { pathname } = new URL(request.url);
      if (pathname.endsWith("refreshSession")) refreshes++;
      const headers = { authorization: request.headers.get("authorization") };
      const reply = await fetch(bob.pds + pathname, { method: request.method, headers });
      return Response.json(await reply.json(), { status: reply.status });
    });
    await profiles.save({ ...profiles.get("bob"), pds: counter.url, accessJwt: "spent" });
    const script = `
      import { Workspace } from ${JSON.stringify(import.meta.resolve("../../core/workspace.ts"))};
      import { checkSession } from ${
      JSON.stringify(import.meta.resolve("../../core/pds/login.ts"))
    };
      const home = new Workspace(Deno.args[0]);
      await Promise.all([1, 2].map(() => checkSession(home, home.profiles.actor("bob"))));`;
    const results = await Promise.all(
      [1, 2, 3].map(() => run([Deno.execPath(), "eval", script, workspace.directory])),
    );
    for (const { code, stderr } of results) assert.equal(code, 0, stderr);
    assert.equal(refreshes, 1);
    await profiles.save({ ...profiles.get("bob"), pds: bob.pds });
  });

  await t.step("a refresh that cannot get through keeps the session", async () => {
    await spoil("bob");
    {
      using _ = interceptFetch((url, send) =>
        url.pathname.endsWith("refreshSession") ? new Response("", { status: 503 }) : send()
      );
      await assert.rejects(checkSession(workspace, profiles.actor("bob")), UnavailableError);
    }
    await checkSession(workspace, profiles.actor("bob"));
  });

  await t.step(
    "a logout ends the session at the PDS, and a copy of it says how to log in",
    async () => {
      const copy = profiles.get("bob");
      assert.deepEqual(await logout(workspace), { name: "bob", revoked: true });
      assert.deepEqual(profiles.actor(), { profile: alice.handle, did: alice.did });
      await assert.rejects(
        xrpc(bob.pds, "com.atproto.server.refreshSession", {
          method: "POST",
          token: copy.refreshJwt,
        }),
        /revoked/,
      );
      await profiles.save({ ...copy, accessJwt: "spent" });
      const error = await checkSession(workspace, profiles.actor("bob")).catch((error) => error);
      assert(error instanceof SessionExpiredError);
      assert(error.message.includes(`radial auth login --profile bob --identifier ${bob.handle}`));
    },
  );

  await t.step("a profile that now holds another account does not act for the first", async () => {
    const actor = profiles.actor("bob");
    await logIn(workspace, alice, "bob");
    await assert.rejects(checkSession(workspace, actor), /is now did:/);
  });
});

Deno.test("version 1 of a data directory opens, a key is never lost, and a newer file is left alone", async () => {
  const directory = tempDir();
  cpSync(new URL("../fixtures/data-dir-1", import.meta.url), directory, { recursive: true });
  await using workspace = openWorkspace(directory);
  const { profiles, identities } = workspace;
  const [alice, local] = profiles.list();
  assert.deepEqual([alice.refreshJwt, local.kind, profiles.defaultName()], [
    "made-up-refresh",
    "key",
    "local",
  ]);
  assert.equal(identities.handleOf(alice.did), "alice.example.com");

  await assert.rejects(profiles.save({ ...alice, name: "local" }), /holds the key/);
  await assert.rejects(logout(workspace, "local"), /is a key/);
  await assert.rejects(checkSession(workspace, profiles.actor()), /no atproto account/);
  assert.deepEqual(profiles.get("local"), local);

  const path = join(directory, "profiles", "alice.json");
  for (const [text, message] of [['{"version":2}', /newer Radial/], ['{"vers', /is damaged/]]) {
    writeFileSync(path, text);
    await assert.rejects(profiles.save(alice), message);
    assert.equal(readFileSync(path, "utf8"), text);
  }
});
