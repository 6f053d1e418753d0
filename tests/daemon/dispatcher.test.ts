// The real loop and ledger, on a bus whose deliveries the test decides and with inert sandboxes.
import assert from "node:assert/strict";
import { PassThrough } from "node:stream";
import { setTimeout as sleep } from "node:timers/promises";
import { postArtifact } from "../../core/actions/artifact.ts";
import { postMessage } from "../../core/actions/message.ts";
import { createRequest } from "../../core/actions/request.ts";
import { formatRef, recordUri } from "../../core/records/uri.ts";
import { parseConfig } from "../../daemon/config/parse.ts";
import { Dispatcher } from "../../daemon/dispatch/dispatcher.ts";
import { TURN_IMAGE } from "../../daemon/environment/blueprint.ts";
import { Environments } from "../../daemon/environment/environments.ts";
import { Ledger } from "../../daemon/ledger/ledger.ts";
import { cidOf, did, SPACE, startTeam } from "../core/team.ts";
import { createRepository } from "../../rig/git.ts";
import { shellHarness } from "../../rig/model-harness.ts";
import { tempDir } from "../../rig/temp.ts";
import { until } from "../../rig/until.ts";

const HOUR_MS = 3_600_000;
const TYPES = ["plan", "implementation", "review", "answer"];
const NEVER = new Promise(() => {});

/** Less than the loop sleeps unprompted, so that a lost wake-up fails. */
const soon = (condition) => until(condition, { timeoutMs: 15_000 });
const ask = (team, input = {}) =>
  createRequest(team.as("ann"), { target: team.goal, type: "plan", ...input });

async function startDaemon(team, { names = ["bot"], profile = {}, run = {}, onRead, broken } = {}) {
  const seen = { sandboxes: [], budgets: [], harnesses: [], written: [], logged: [] };
  const config = parseConfig({
    profiles: Object.fromEntries(names.map((name) => [name, { harness: "claude", ...profile }])),
    run: { spaces: [SPACE], pollMs: HOUR_MS, ...run },
  });
  const done = (value?: unknown) => () => Promise.resolve(value);
  const sandbox = {
    ...{ home: "/home", endpoint: {}, proxy: { grant() {}, refused: [] }, serve() {} },
    ...{ attachCheckout: done("/work"), attachTools: done(), writeFiles: done(), destroy: done() },
    exec({ env }) {
      if (env.RADIAL_REQUEST) seen.harnesses.push(env.RADIAL_REQUEST);
      const [stdout, stderr] = [new PassThrough(), new PassThrough()];
      return { started: Promise.resolve(), exited: NEVER, stdout, stderr };
    },
  };
  const acquire = (spec) => (seen.sandboxes.push(spec), Promise.resolve(sandbox));
  const repository = {
    ...{ warm() {}, observe: done() },
    async checkout() {
      if (broken) throw new Error(broken);
      const { workDir } = await createRepository({ "README.md": "" });
      return { dir: workDir, commit: "HEAD", baseCommit: "HEAD", trusted: "HEAD", notes: [] };
    },
    begin: done({ env: {}, files: [], secrets: () => [] }),
  };
  const begin = (site, budget) => (seen.budgets.push(budget), shellHarness("").begin(site, budget));
  const { bus: shared } = team.as("bot");
  const bus = {
    ...{ replica: team.replica, unread: () => [], watch: ({ onWake }) => seen.wakeUp = onWake },
    sync: async ({ only }) => (await (only && onRead?.(only)), { failures: [] }),
    write: (actor, writes) => (seen.written.push(...writes), shared.write(actor, writes)),
  };
  const log = (line) => void seen.logged.push(line);
  const ledger = new Ledger(tempDir());
  const { resolve: onReady, promise: ready } = Promise.withResolvers();
  const stop = new AbortController();
  const runner = { acquire, warm() {}, inspect: done([]) };
  const environments = Object.assign(
    new Environments({ settings: config.run, dataDir: tempDir(), runner, log: { warn: log } }),
    { contentsOf: done(TURN_IMAGE) },
  );
  const services = {
    ...{ settings: config.run, ledger, log: { info: log, warn: log } },
    profiles: new Map(names.map((name) => [
      name,
      { ...config.profiles[name], name, actor: team.as(name).actor, program: { begin } },
    ])),
    runner,
    environments,
    repositories: { open: done(repository) },
  };
  const options = { drain: stop.signal, stop: stop.signal, judgeClock: done({}), onReady };
  const dispatcher = new Dispatcher(services, [bus], options);
  const running = dispatcher.run();
  await ready;
  return {
    ...seen,
    status: () => dispatcher.status(),
    turnIn: (state) => soon(() => ledger.turns.list().find((turn) => turn.state === state)),
    async [Symbol.asyncDispose]() {
      stop.abort();
      await running;
      ledger.close();
    },
  };
}

async function teamWithRival() {
  const team = await startTeam();
  team.put("cog", "agent", { harness: "pi", artifactTypes: ["plan"] }, "cog");
  return team;
}

const claimsOn = (team, { uri }) => team.index.request(uri).claims;

Deno.test("a rival's earlier claim is found by reading its repo, and no harness starts", async () => {
  using team = await teamWithRival();
  const request = await ask(team);
  async function onRead(only) {
    const [ours, ...others] = claimsOn(team, request);
    if (!ours || others.length > 0 || !only.includes(did("cog"))) return;
    await soon(() => daemon.budgets.length > 0);
    const createdAt = new Date(Date.parse(ours.createdAt) - 1).toISOString();
    const { expiresAt } = ours;
    team.put("cog", "claim", { goal: team.goal, request, generation: 1, createdAt, expiresAt });
  }
  const run = { claims: { confirmMs: HOUR_MS } };
  await using daemon = await startDaemon(team, { onRead, run });
  assert.equal((await daemon.turnIn("lost")).cause, `${did("cog")} holds the claim`);
  assert.deepEqual(daemon.harnesses, []);
});

Deno.test("a new record wakes an idle loop, and a silent rival is passed over", async () => {
  using team = await teamWithRival();
  const run = { claims: { confirmMs: 50 } };
  await using daemon = await startDaemon(team, { onRead: () => NEVER, run });
  // The timers that start-up sets would find the request too.
  await sleep(600);
  const request = await ask(team);
  await soon(() => daemon.harnesses.length > 0);
  assert.deepEqual(claimsOn(team, request).map(({ author }) => author), [did("bot")]);
});

Deno.test("two local reviewers ask once, and an agent's mention of itself asks nothing", async () => {
  using team = await startTeam({ autoReview: ["plan"] });
  const plan = { request: await ask(team), title: "Plan", body: "Steps" };
  await using daemon = await startDaemon(team, { names: ["bot", "cog"] });
  const mention = { target: team.goal, body: "Over to you, @bot.test", mentions: [did("bot")] };
  await postMessage(team.as("bot"), mention);
  const subject = await postArtifact(team.as("bot"), plan);
  await soon(() => daemon.logged.some((line) => line.endsWith(" (review)")));
  const requests = daemon.written.filter(({ kind }) => kind === "artifactRequest");
  assert.deepEqual(requests.map(({ value }) => [value.type, value.subject, value.assignee]), [
    ["review", subject, undefined],
  ]);
});

Deno.test("a profile is published when it differs from its record, and only then", async () => {
  using team = await startTeam();
  const published = async (profile) => {
    await using daemon = await startDaemon(team, { profile });
    return daemon.written.filter(({ kind }) => kind === "agent").map(({ rkey }) => `agent ${rkey}`);
  };
  assert.deepEqual(await published({ artifactTypes: TYPES }), ["agent bot"]);
  assert.deepEqual(await published({ artifactTypes: TYPES.toReversed() }), []);
  const scopes = [{ space: SPACE, artifactTypes: ["adr"] }];
  assert.deepEqual(await published({ scopes }), ["agent bot"]);
  assert.deepEqual(team.index.space().agents[0].artifactTypes, ["adr"]);
  assert.deepEqual(await published({ scopes }), []);
  assert.deepEqual(await published({ scopes, harness: "pi" }), ["agent bot"]);
});

Deno.test("turns and checks get the project's image, and a turn the configured limits", async () => {
  using team = await startTeam({ checks: [{ name: "test", command: "true" }] });
  await postArtifact(team.as("bot"), {
    request: await ask(team, { type: "implementation" }),
    ...{ title: "Work", body: "Done", branch: "work", commit: "c".repeat(40) },
  });
  const limits = { turn: { tokens: 7, usd: 0.5, silenceMs: 100 } };
  const run = { image: "usual", images: { [team.project]: "rust" }, limits };
  await using daemon = await startDaemon(team, { run });
  const request = await ask(team, { type: "answer", body: "Why?", assignee: did("bot") });
  assert.match((await daemon.turnIn("failed")).cause, /printed nothing for 0\.1 s/);
  assert.partialDeepStrictEqual(daemon.budgets, [{ tokens: 7, costMicroUsd: 500_000 }]);
  assert.ok(daemon.logged.some((line) => line.endsWith(`${request.uri} (answer)`)));
  await soon(() => daemon.sandboxes.length === 2);
  assert.deepEqual(daemon.sandboxes.map(({ purpose, image }) => `${purpose} ${image}`).sort(), [
    "check rust",
    "turn rust",
  ]);
});

for (const read of ["space", "requests", "needing"]) {
  Deno.test(`a replica whose ${read}() fails for a while costs no request`, async () => {
    using team = await startTeam();
    await using daemon = await startDaemon(team, { run: { pollMs: 50 } });
    const faults = () => daemon.logged.filter((line) => line.includes("cannot be read: full"));
    await ask(team, { assignee: did("bot") });
    team.index[read] = () => {
      throw new Error("full");
    };
    await soon(() => faults().length > 0);
    delete team.index[read];
    await daemon.turnIn("running");
    await soon(() => daemon.logged.filter((line) => line.startsWith("Taking")).length === 2);
    assert.equal(faults().length, 1);
  });
}

Deno.test("a request that names an artifact waits until that artifact's author has been read", async () => {
  using team = await startTeam();
  let reachable = false;
  const onRead = () => reachable || Promise.reject(new Error("away"));
  await using daemon = await startDaemon(team, { onRead });
  const basedOn = [{ uri: recordUri(did("cog"), "artifact", "deleted"), cid: cidOf({}) }];
  const fields = { goal: team.goal, type: "plan", assignee: did("bot"), basedOn };
  team.put("ann", "artifactRequest", fields);
  await soon(() => daemon.logged.some((line) => line.includes("away")));
  const later = await ask(team, { assignee: did("bot") });
  await daemon.turnIn("running");
  await soon(() => daemon.harnesses.length > 0);
  assert.deepEqual(daemon.harnesses, [formatRef(later)]);
  assert.match(daemon.status().waiting[0].reason, /by did:web:cog.test, whose repo has yet/);

  // Its author's repo turns out not to have it, so there is nothing to wait for.
  reachable = true;
  daemon.wakeUp(did("cog"));
  await soon(() => daemon.harnesses.length === 2);
});

Deno.test("checks that keep failing to start are listed with the cause", async () => {
  using team = await startTeam({ checks: [{ name: "test", command: "true" }] });
  const request = await ask(team, { type: "implementation" });
  const work = { title: "Work", body: "Done.", branch: "radial/a", commit: "a".repeat(40) };
  await postArtifact(team.as("bot"), { request, ...work });
  await using daemon = await startDaemon(team, { broken: "no such commit" });
  const wait = await soon(() => daemon.status().waiting.find(({ attention }) => attention));
  assert.deepEqual([wait.request, wait.type], [request.uri, "checks"]);
  assert.match(wait.reason, /no such commit/);
});
