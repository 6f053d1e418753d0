import assert from "node:assert/strict";
import { chmodSync, existsSync, readFileSync } from "node:fs";
import { request } from "node:http";
import { join } from "node:path";
import process from "node:process";
import { text } from "node:stream/consumers";
import { gzipSync } from "node:zlib";
import { CALLS } from "../../cli/web/routes.ts";
import { createGoal } from "../../core/actions/goal.ts";
import { createProject } from "../../core/actions/project.ts";
import { shortId } from "../../core/records/id.ts";
import { Machine } from "../../rig/machine.ts";
import { tempDir } from "../../rig/temp.ts";
import { until } from "../../rig/until.ts";
import {
  button,
  field,
  launchBrowser,
  link,
  openApp,
  shown,
  startWeb,
  visit,
} from "../../rig/browser.ts";
import { foundTeam } from "./team.ts";

/** Unlike fetch, this can set Host and Origin. */
function send(url, { body, ...options } = {}) {
  return new Promise((resolve, reject) => {
    request(url, { ...options, agent: false }, async (response) => {
      resolve({
        status: response.statusCode,
        headers: response.headers,
        text: await text(response),
      });
    }).on("error", reject).end(body);
  });
}

Deno.test("the server", async (t) => {
  await using team = await foundTeam({ closed: true });
  const project = await createProject(team.alice, { name: "api", gitUrl: "https://git.example/a" });
  await using web = await startWeb(team.machine);
  const { port } = new URL(web.origin);
  const api = `${web.origin}/api/${shortId(team.space)}`;
  const authorization = `Bearer ${web.token}`;
  const call = (name, input, headers = { authorization }) =>
    send(`${api}/call/${name}`, { method: "POST", headers, body: JSON.stringify(input) });
  const goal = { project: project.uri, title: "Filed over HTTP" };

  await t.step("refuses every call that lacks the token", async () => {
    for (
      const headers of [{}, { authorization: `${authorization}x` }, {
        cookie: `token=${web.token}`,
      }]
    ) {
      for (const name of CALLS.keys()) {
        assert.equal((await call(name, goal, headers)).status, 401, name);
      }
      for (const path of ["version", "images?name=a", `version?token=${web.token}`]) {
        assert.equal((await send(`${api}/${path}`, { headers })).status, 401, path);
      }
      assert.equal((await send(`${api}/images`, { method: "POST", headers })).status, 401);
      assert.equal(
        (await send(`${web.origin}/api/launch`, { method: "POST", headers })).status,
        401,
      );
    }
  });

  await t.step("refuses a foreign Origin or Host, even with the token", async () => {
    const origins = ["https://other.example", "null", `http://127.0.0.1:${Number(port) + 1}`];
    const foreign = [...origins.map((origin) => ({ origin })), { host: `other.example:${port}` }];
    for (const headers of foreign) {
      assert.equal((await call("createGoal", goal, { authorization, ...headers })).status, 403);
      assert.equal((await send(web.origin, { headers })).status, 403);
    }
    assert.deepEqual(team.index.goals(), []);
    assert.equal(
      (await call("createGoal", goal, { authorization, origin: web.origin })).status,
      200,
    );
    assert.equal(team.index.goals().length, 1);
  });

  await t.step("listens on 127.0.0.1 alone, and tells no secret", async () => {
    const hex = Number(port).toString(16).toUpperCase().padStart(4, "0");
    const sockets = ["tcp", "tcp6"].map((name) => readFileSync(`/proc/net/${name}`, "utf8")).join(
      "",
    );
    const listening = [...sockets.matchAll(new RegExp(`(\\w+):${hex} 0+:0000 0A`, "g"))];
    assert.deepEqual(listening.map(([, address]) => address), ["0100007F"]);

    const page = await send(web.origin);
    assert.match(
      page.headers["content-security-policy"],
      /^default-src 'none'; script-src 'self';/,
    );
    assert.equal(page.headers["set-cookie"], undefined);
    const told = [page, await call("space", {}), await call("spaces", {})].map(({ text }) => text)
      .join();
    for (const secret of [web.token, team.workspace.profiles.get("alice").privateKey]) {
      assert.ok(!(told + web.child.stderr).includes(secret));
    }
  });

  await t.step("says what is wrong with a bad call", async () => {
    const error = async (sending) =>
      `${(await sending).status} ${JSON.parse((await sending).text).error}`;
    assert.match(await error(call("createGoal", { ...goal, title: 7 })), /^400 .*title/);
    assert.match(
      await error(call("createGoal", { ...goal, title: " " })),
      /^400 the title is blank/,
    );
    assert.match(await error(call("createGoal")), /^400 the input is missing/);
    assert.match(await error(call("constructor", {})), /^404/);
    const elsewhere = `${web.origin}/api/aaaaaaaa/version`;
    assert.match(
      await error(send(elsewhere, { headers: { authorization } })),
      /^400 .*does not hold/,
    );
  });

  await t.step("refuses a port that is taken or is no port", async () => {
    const taken = await team.machine.radial(["web", "--no-open", "--port", port]);
    assert.deepEqual([taken.code, taken.stdout], [1, ""]);
    assert.match(taken.stderr, /it is in use; choose another --port/);
    assert.equal((await team.machine.radial(["web", "--port", "70000"])).code, 2);
  });

  await using browser = await launchBrowser();

  await t.step("shows nothing without the token, which leaves the address once used", async () => {
    const stranger = await browser.newPage();
    await stranger.goto(web.origin);
    await shown(stranger, "open the URL that");
    await stranger.goto(web.url);
    await shown(stranger, "Nothing waits on you");
    assert.equal(stranger.url(), `${web.origin}/${shortId(team.space)}/inbox`);
  });

  await t.step("gives the browser that it opens a code that works once", async () => {
    const bin = tempDir({ browser: `#!/bin/sh\necho "$1" > "$0.tmp" && mv "$0.tmp" "$0.url"\n` });
    chmodSync(join(bin, "browser"), 0o755);
    const env = { BROWSER: join(bin, "browser"), PATH: `${bin}:${process.env.PATH}` };
    await using server = await team.machine.spawn("radial", ["web", "--port", "0"], { env });
    await until(() => existsSync(join(bin, "browser.url")), {
      what: () => `a browser: ${server.output}`,
    });
    const url = readFileSync(join(bin, "browser.url"), "utf8").trim();
    assert.ok(!url.includes((await server.waitFor(/#token=(\S+)/))[1]));
    await (await openApp(browser, { url })).close();
    const late = await browser.newPage();
    await late.goto(url);
    await shown(late, "open the URL that");
    server.kill("SIGINT");
    assert.equal((await server.exited).code, 0);
  });

  await t.step("works from source, with under 200 KB of script on first load", async () => {
    await using source = await startWeb(new Machine({ dataDir: team.machine.dataDir }));
    const page = await openApp(browser, source);
    const loaded = await page.evaluate(() =>
      performance.getEntriesByType("resource").map(({ name }) => name)
    );
    assert.deepEqual(loaded.filter((url) => !url.startsWith(source.origin)), []);
    const scripts = await Promise.all(
      loaded.filter((url) => url.endsWith(".js")).map((url) => send(url)),
    );
    const bytes = scripts.reduce((sum, { text }) => sum + gzipSync(text).length, 0);
    assert.ok(bytes > 0 && bytes < 200_000, `${bytes} bytes`);
    await page.close();
  });

  await t.step("a failed write keeps what was typed and says why", async () => {
    const { uri } = await createGoal(team.alice, { ...goal, title: "Drafts" });
    const page = await openApp(browser, web);
    await button(page, "New project").click();
    await field(page, "Name").fill("API");
    await field(page, "Git URL").fill("https://git.example/b");
    await button(page, "Create project").click();
    await shown(page.getByRole("alert"), `already has a project named "API"`);
    assert.equal(await field(page, "Git URL").inputValue(), "https://git.example/b");

    await visit(page, `/goals/${shortId(uri)}`);
    await field(page, "Comment").fill("x".repeat(2_000_000));
    await button(page, "Comment").click();
    await shown(page.getByRole("alert"), "too long for one record");
    await field(page, "Comment").fill("Worth keeping");
    await link(page, "Members").click();
    await page.goBack();
    await page.reload();
    await field(page, "Comment").waitFor();
    await web.child.stop();
    await button(page, "Comment").click();
    await shown(page.getByRole("form", { name: "Comment" }), "Cannot reach the server");
    assert.equal(await field(page, "Comment").inputValue(), "Worth keeping");
  });
});

Deno.test("a public space grants nothing to an account that does not exist", async () => {
  await using team = await foundTeam({ closed: false });
  await using web = await startWeb(team.machine);
  const { status, text } = await send(`${web.origin}/api/${shortId(team.space)}/call/addMember`, {
    method: "POST",
    headers: { authorization: `Bearer ${web.token}` },
    body: JSON.stringify({ actor: `did:plc:${"a".repeat(24)}`, kind: "human", role: "member" }),
  });
  assert.equal(status, 400);
  assert.match(text, /did:plc:a{24}/);
});
