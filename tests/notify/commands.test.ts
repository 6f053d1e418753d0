import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { Child } from "../../rig/child.ts";
import { listen } from "../../rig/listen.ts";
import { program } from "../../rig/programs.ts";
import { until } from "../../rig/until.ts";
import { assertRefusal, foundTeam, rows } from "../cli/team.ts";
import { startReceiver } from "./receiver.ts";

Deno.test("search and notifications, between two people", async (t) => {
  const { alice, bob, goal } = await foundTeam();
  const mention = (text) =>
    bob.ok`message post --goal ${goal} --body ${`@${alice.handle} ${text}`}`;
  await using receiver = await startReceiver();
  const heard = async () => {
    await until(() => receiver.posts.length > 0);
    return receiver.take().map(({ item }) => item.summary.replace(/^\S+ /, ""));
  };
  const backlog = await mention("pass --force to C++");

  await t.step("another member's words are found", async () => {
    const [[ref, kind, place], ...more] = rows(
      await alice.ok`search --kind message -- --force c++`,
    );
    assert.deepEqual([ref, kind, place, more], [backlog, "message", "Ship it", []]);
    assert.match(await alice.onTerminal(["search", "force"]), /message\n {2}in Ship it, by bob/);
  });

  await t.step("what arrives while no sender runs is sent by the next", async () => {
    assertRefusal(await alice.run`notify run`, /no notifications are set up/);
    const secret = await alice.machine.ok(["notify", "add", "webhook", "-"], {
      input: `\ufeff${receiver.url}/hook\r\n`,
    });
    assert.match(secret, /^whsec_\S+$/);
    await mention("while it was off");
    receiver.status = 500;
    assertRefusal(await alice.run`notify run --once`, /cannot notify webhook: .*500/, 1);
    assert.deepEqual(await heard(), ["while it was off"]);
    assert.match((await alice.json`notify list`)[0].problem, /500/);

    await using running = await alice.machine.spawn("radial", ["notify", "run"]);
    await running.waitFor("will keep trying");
    receiver.take();
    receiver.status = 200;
    assert.deepEqual(await heard(), ["while it was off"]);
    await mention("live");
    assert.deepEqual(await heard(), ["live"]);
    assert.equal((await running.stop("SIGINT")).code, 0);
    await alice.ok`notify remove webhook`;
  });

  await t.step("a real ntfy server takes the title and the text as they are", async () => {
    const socket = await listen(() => {});
    await socket[Symbol.asyncDispose]();
    const { host } = new URL(socket.url);
    const binary = await program("ntfy", { conda: "ntfy=2.21" });
    await using _ntfy = new Child([binary, "serve", "--listen-http", host]);
    await until(async () => (await fetch(`${socket.url}/v1/health`)).json());
    await alice.ok`notify add ntfy ${`${socket.url}/mine`}`;
    await alice.ok`goal edit ${goal} --title ${"缓存 it"}`;
    await mention("**é**");
    await alice.ok`notify run --once`;
    const { title, message } = await (await fetch(`${socket.url}/mine/json?poll=1`)).json();
    assert.equal(title, "You were mentioned: 缓存 it");
    assert.ok(message.startsWith(`@${alice.handle} **é** (`), message);
    await alice.ok`notify remove ntfy`;
  });

  await t.step("the desktop is told through notify-send, with markup made plain", async () => {
    await program("notify-send", { apt: ["libnotify-bin", "dbus-daemon", "python3-dbusmock"] });
    const [log, address] = [join(alice.machine.home, "log"), `unix:path=${alice.machine.home}/bus`];
    const env = { DBUS_SESSION_BUS_ADDRESS: address };
    await using bus = new Child([
      "dbus-daemon",
      "--session",
      "--print-address",
      "--address",
      address,
    ]);
    await bus.waitFor("guid=");
    await using _desktop = new Child(
      ["/usr/bin/python3", "-m", "dbusmock", "--template", "notification_daemon", "--logfile", log],
      { env },
    );
    await alice.ok`notify add desktop`;
    await mention("<b>bold</b> a\\nb");
    await until(() => alice.machine.ok(["notify", "run", "--once"], { env }).then(() => true));
    assert.ok(readFileSync(log, "utf8").includes("&lt;b&gt;bold&lt;/b&gt; a\\nb"));
  });
});
