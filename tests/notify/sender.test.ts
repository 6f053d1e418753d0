import assert from "node:assert/strict";
import { createHmac } from "node:crypto";
import { existsSync, mkdirSync, readFileSync, statSync } from "node:fs";
import { join } from "node:path";
import { eventsOf } from "../../cli/events.ts";
import { Destinations, rowOf } from "../../core/notify/destinations.ts";
import { Sender } from "../../core/notify/sender.ts";
import { connect } from "../../core/sqlite-file.ts";
import { tempDir } from "../../rig/temp.ts";
import { did, SPACE, startTeam } from "../core/team.ts";
import { startReceiver } from "./receiver.ts";

const signal = new AbortController().signal;

/** Ann's machine, whose space has `unread` members until a test empties that list. */
async function annsMachine({ closed = false, unread = [] } = {}) {
  const team = await startTeam();
  const receiver = await startReceiver();
  const { directory } = team.replica;
  const workspace = {
    directory,
    isPrivate: () => closed,
    profiles: { list: () => [{ did: did("ann") }, { did: did("bot") }] },
    identities: { handleOf: () => undefined },
  };
  const bus = { replica: team.replica, unread: () => unread };
  return {
    ...team,
    receiver,
    directory,
    async add(kind, more = {}) {
      using destinations = new Destinations(directory);
      return await destinations.add({ kind, words: [`${receiver.url}/${kind}`], ...more });
    },
    /** As a process that has just started. */
    async send(destination) {
      using destinations = new Destinations(directory);
      return await new Sender(workspace, bus, destinations).send(destination, signal);
    },
    mention: (body, more = {}) =>
      team.put("ben", "message", { goal: team.goal, body, mentions: [did("ann")], ...more }),
    async [Symbol.asyncDispose]() {
      await receiver[Symbol.asyncDispose]();
      team[Symbol.dispose]();
    },
  };
}

const LONG_AGO = { createdAt: "2020-01-01T00:00:00Z" };

Deno.test("a first sync sends no backlog, and each later item goes once", async () => {
  const unread = [did("ben")];
  await using ann = await annsMachine({ unread });
  const summaries = () => ann.receiver.take().map(({ item }) => item.summary);
  ann.mention("held already", LONG_AGO);
  const hook = await ann.add("webhook");
  await ann.send(hook);
  ann.mention("still arriving", LONG_AGO);
  ann.mention("new during the sync");
  unread.pop();
  await ann.send(hook);
  assert.deepEqual(summaries(), ["new during the sync"]);

  ann.mention("from a slow clock", LONG_AGO);
  ann.put("ann", "artifactRequest", {
    goal: ann.goal,
    type: "plan",
    basedOn: [],
    assignee: did("bot"),
  });
  assert.deepEqual(await Promise.all([ann.send(hook), ann.send(hook)]), [true, false]);
  await ann.send(hook);
  assert.deepEqual(summaries(), ["from a slow clock"]);
});

Deno.test("an outage loses nothing, and what may have arrived is marked", async () => {
  await using ann = await annsMachine();
  const { receiver } = ann;
  const hook = await ann.add("webhook");
  ann.mention("first");
  receiver.status = 503;
  await assert.rejects(ann.send(hook), /503/);
  const [tried] = receiver.take();
  using destinations = new Destinations(ann.directory);
  assert.match(destinations.named("Webhook").problem, /503/);
  ann.mention("second");
  const dealtWith = ann.mention("third");
  ann.put("ann", "message", { goal: ann.goal, body: "Seen", parent: dealtWith, root: dealtWith });
  receiver.status = 200;
  await ann.send(hook);
  const [second, first, ...more] = receiver.take();
  assert.deepEqual([second.item.summary, second.repeat, more], ["second", false, []]);
  assert.deepEqual([tried.repeat, first.repeat, first.id], [false, true, tried.id]);
  assert.match(first.title, /may be a repeat/);
  assert.equal(destinations.named("webhook").problem, undefined);

  destinations.remove("webhook");
  ann.mention("fourth");
  await ann.send(hook);
  assert.deepEqual(receiver.take(), []);
});

Deno.test("each form is signed, and people's text pings nobody and reaches no shell", async () => {
  await using ann = await annsMachine();
  const [pwned, out] = ["pwned", "out"].map((name) => join(ann.directory, name));
  const text = `<!channel> @everyone <@1> [a](http://b) 缓存 $(touch ${pwned}) '; touch ${pwned} #`;
  const hooks = [];
  for (const kind of ["webhook", "slack", "discord"]) hooks.push(await ann.add(kind));
  hooks.push(
    await ann.add("ntfy", { words: [`${ann.receiver.url.replace("//", "//me:p%40ss@")}/t`] }),
  );
  const program = await ann.add("command", { words: [`cat > ${out}`] });
  ann.mention(text);
  for (const hook of [...hooks, program]) await ann.send(hook);

  const { posts } = ann.receiver;
  for (const [at, { headers, body }] of posts.entries()) {
    const key = Uint8Array.fromBase64(hooks[at].settings.secret.replace("whsec_", ""));
    const signed = `${headers["webhook-id"]}.${headers["webhook-timestamp"]}.${body}`;
    const digest = createHmac("sha256", key).update(signed).digest("base64");
    assert.equal(headers["webhook-signature"], `v1,${digest}`);
  }
  const [plain, slack, discord] = posts.slice(0, 3).map(({ body }) => JSON.parse(body));
  assert.equal(plain.item.summary, text);
  assert.match(slack.text, /&lt;!channel&gt;/);
  assert.doesNotMatch(slack.text, /[<>]|@everyone/);
  assert.deepEqual(discord.allowed_mentions, { parse: [] });
  assert.doesNotMatch(discord.content, /@everyone|[^\\][[<]/);
  const { headers, body } = posts[3];
  assert.equal(
    atob(/^=\?UTF-8\?B\?(.+)\?=$/.exec(headers.title)[1]),
    "You were mentioned: Ship it",
  );
  assert.deepEqual([body.startsWith(text), headers.authorization], [
    true,
    `Basic ${btoa("me:p@ss")}`,
  ]);
  assert.deepEqual(JSON.parse(readFileSync(out, "utf8")), plain);
  assert.ok(!existsSync(pwned));

  assert.doesNotMatch(JSON.stringify(await rowOf(hooks[3])), /whsec|p%40ss|\/t/);
  assert.equal(statSync(join(ann.directory, "notify/notify.db")).mode & 0o077, 0);
});

Deno.test("a private space's text goes out only where it was asked for", async () => {
  await using ann = await annsMachine({ closed: true });
  const quiet = await ann.add("webhook");
  const told = await ann.add("webhook", { name: "told", includePrivate: [SPACE] });
  const elsewhere = await ann.add("webhook", { name: "elsewhere", space: `${SPACE}x` });
  ann.mention("The secret");
  for (const hook of [quiet, told, elsewhere]) await ann.send(hook);
  const [bare, whole, ...more] = ann.receiver.take();
  assert.deepEqual([bare.kind, whole.item.summary, more], ["mention", "The secret", []]);
  assert.doesNotMatch(JSON.stringify(bare), /secret|Ship it|Team|did:/);
});

Deno.test("settings of format 1 still open", async () => {
  const directory = tempDir();
  mkdirSync(join(directory, "notify"));
  const db = connect(join(directory, "notify/notify.db"));
  db.exec(readFileSync(join(import.meta.dirname, "../fixtures/notify-1.sql"), "utf8"));
  db.close();
  using destinations = new Destinations(directory);
  const slack = destinations.named("slack");
  assert.equal((await rowOf(slack)).to, "https://hooks.example.com/…");
  assert.deepEqual(destinations.owed(slack, ["sent", "tried"]), [["tried", 1]]);
});

Deno.test("a wrong destination is refused, and a failing command says why", async () => {
  await using ann = await annsMachine();
  await assert.rejects(ann.add("slack", { words: ["hooks.example.com/x"] }), /not one URL/);
  await assert.rejects(ann.add("desktop"), /takes no address/);
  await assert.rejects(ann.add("command", { words: [] }), /no command/);
  const failing = await ann.add("command", { words: ["echo broken >&2; exit 3"] });
  await assert.rejects(ann.add("command"), /already a destination named command/);
  const missing = await ann.add("command", { name: "b", words: ["no-such-program", "x"] });
  ann.mention("Hello");
  await assert.rejects(ann.send(failing), /code 3: broken/);
  await assert.rejects(ann.send(missing), /no-such-program was not found/);
});

Deno.test("events in one kind of record have kinds of their own", async () => {
  using team = await startTeam();
  const { put, goal, replica } = team;
  const seen = replica.seq();
  const type = "plan";
  const request = put("ann", "artifactRequest", { goal, type, basedOn: [] });
  const question = put("bot", "message", { goal, body: "Which?", re: request });
  put("ann", "message", { goal, body: "That", parent: question, root: question, re: request });
  put("ann", "message", { goal, body: "Hurry", steers: request });
  put("ann", "message", { goal, body: "Aside" });
  const subject = put("bot", "artifact", { goal, request, type, title: "T", body: "B" });
  for (const verdict of ["request_changes", "approve"]) {
    put("ann", "review", { goal, subject, verdict });
  }
  for (const closed of [true, false]) put("ann", "closeGoal", { goal, closed });
  const events = eventsOf(replica, replica.changes(seen));
  assert.equal(
    events.map(({ kind }) => kind).join(" "),
    "artifactRequest question reply steer message artifact requestChanges approve closeGoal reopenGoal",
  );
  assert.equal(events[2].record, "message");
});
