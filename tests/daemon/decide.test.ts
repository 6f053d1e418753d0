import assert from "node:assert/strict";
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { rankAgents } from "../../core/claims/rank.ts";
import { formatRef } from "../../core/records/uri.ts";
import { parseConfig } from "../../daemon/config/parse.ts";
import { afterFailure, noteOn, pauseAfter } from "../../daemon/decide/attempts.ts";
import { NOTHING_SPENT } from "../../daemon/decide/budget.ts";
import { decide } from "../../daemon/decide/decide.ts";
import { worthRecording } from "../../daemon/decide/pulls.ts";
import { ROOT } from "../../rig/cache.ts";

const NOW = Date.UTC(2027, 0, 1, 12);
const [BOT, COG, ANN] = ["did:web:bot.test", "did:web:cog.test", "did:web:ann.test"];
const TYPES = ["plan", "implementation", "review"];
const settings = parseConfig({}).run;
const worker = { profile: "bot", did: BOT, harness: "pi", types: TYPES };

const iso = (offset) => new Date(NOW + offset).toISOString();
const request = (uri, fields = {}) => ({
  ...{ uri, cid: "c", unit: uri, author: ANN, type: "plan", project: "app", createdAt: iso(0) },
  ...{ round: 0, claims: [], assignee: BOT, ...fields },
});
const claim = (author, from, to) => (
  { uri: author, author, generation: 1, createdAt: iso(from), expiresAt: iso(to), released: false }
);
const turn = (request, phase = "running", generation = undefined) => (
  { id: 1, space: "s", request, worker, phase, generation }
);
const noted = (request, note) =>
  new Map([[formatRef(request), { round: 0, failures: 0, ...note }]]);

function decision(requests, situation = {}, space = {}) {
  const result = decide({
    ...{ now: NOW, settings, turns: [], checking: 0 },
    ...{ notes: new Map(), unwritten: new Map(), pauses: new Map() },
    today: { total: NOTHING_SPENT, byRequester: new Map() },
    spaces: [{
      ...{ uri: "s", workers: [worker], requests, unreviewed: [], unchecked: [] },
      agents: [BOT, COG].map((author) => ({
        author,
        profile: "bot",
        harness: "pi",
        artifactTypes: TYPES,
      })),
      seenAt: new Map(requests.map((request) => [formatRef(request), NOW])),
      access: new Map([["app", {}]]),
      ...space,
    }],
    ...situation,
  });
  const did = result.steps.filter(({ kind }) => kind !== "report").map((step) =>
    `${step.kind} ${step.request?.uri ?? step.cause ?? ""}`.trim()
  );
  return { ...result, did, why: result.waits.map(({ reason }) => reason).join("\n") };
}

/** An open request for which this daemon has the given rank. */
function openWithRank(rank) {
  const all = [..."abcdefgh"].map((uri) => request(uri, { assignee: undefined }));
  return all.find((request) => rankAgents(request, [BOT, COG])[rank] === BOT);
}

Deno.test("the first-ranked agent claims at once, and the second after the stagger", () => {
  assert.deepEqual(decision([openWithRank(0)]).steps[0].claim, { generation: 1, rivals: [COG] });
  const second = decision([openWithRank(1)]);
  assert.deepEqual([second.did, second.wakeAt], [[], NOW + settings.claims.staggerMs]);
  assert.equal(decision([openWithRank(1)], { now: second.wakeAt }).steps[0].kind, "start");
});

Deno.test("nothing is claimed over a live claim, without a slot, or on a skewed clock", () => {
  const open = openWithRank(0);
  const held = decision([{ ...open, claims: [claim(COG, 0, 5000)] }]);
  assert.deepEqual([held.did, held.wakeAt], [[], NOW + 5000]);
  assert.deepEqual(decision([open], { checking: settings.concurrency }).did, []);
  assert.deepEqual(decision([open, request("mine")], { skewed: "fast" }).did, ["start mine"]);
});

Deno.test("a turn renews after a third of its lease, and is suspended before it ends", () => {
  const at = (age) => {
    const open = request("a", { assignee: undefined, claims: [claim(BOT, -age, 120_000 - age)] });
    const notes = noted(open, { generation: 1 });
    return decision([open], { turns: [turn(open, "running", 1)], notes }).did;
  };
  assert.deepEqual([at(39_000), at(40_000)], [[], ["renew a"]]);
  assert.equal(at(108_000)[0], "suspend");
});

Deno.test("a suspended turn claims afresh, unless a rival has, or it has tried for a lease", () => {
  const woken = (claims, state = {}, situation = {}) => {
    const open = request("a", { assignee: undefined, claims: [claim(BOT, -9e5, -8e5), ...claims] });
    const live = { ...turn(open, "suspended", 1), suspendedAt: NOW, claimAfter: NOW, ...state };
    return decision([open], { turns: [live], ...situation });
  };
  assert.deepEqual(woken([]).steps, [{ kind: "claim", turn: 1, generation: 2, rivals: [COG] }]);
  assert.deepEqual(woken([], {}, { skewed: "being checked" }).did, []);
  assert.deepEqual(woken([claim(COG, -1000, 9e4)]).did, [`stop ${COG} holds the claim`]);
  const late = woken([], { suspendedAt: NOW - 120_000 });
  assert.deepEqual(late.did, ["stop the claim could not be renewed"]);
  const regained = [{ ...claim(BOT, 0, 120_000), generation: 2 }];
  assert.deepEqual(woken(regained, { phase: "read", generation: 2 }).did, ["confirm"]);
});

Deno.test("an assigned turn writes a claim to show that it runs, and never stops for it", () => {
  const running = (claims, claimAfter) => {
    const mine = request("a", { claims });
    return decision([mine], { turns: [{ ...turn(mine), claimAfter }] }).did;
  };
  assert.deepEqual([running([], NOW + 1), running([], NOW)], [[], ["claim"]]);
  assert.deepEqual(running([claim(BOT, 0, 1000)], NOW), []);
  assert.deepEqual(running([claim(COG, 0, 1000)], NOW), ["claim"]);
});

Deno.test("a request's profile, model and effort decide which profile takes it", () => {
  const offering = (profile, models) => ({
    ...worker,
    profile,
    offers: { models, efforts: ["low"] },
  });
  const workers = [offering("bot", ["small"]), offering("deep", ["small", "large"])];
  const agents = workers.map((it) => ({ ...it, author: BOT, artifactTypes: TYPES }));
  const taker = (choice) => {
    const { steps, why } = decision([request("a", choice)], {}, { workers, agents });
    return steps.find(({ kind }) => kind === "start")?.worker.profile ?? why;
  };
  assert.equal(taker({ effort: "low" }), "bot");
  assert.equal(taker({ profile: "deep" }), "deep");
  assert.equal(taker({ model: "large", assignee: undefined }), "deep");
  assert.match(taker({ profile: "bot", model: "large" }), /with profile bot, model large/);
});

Deno.test("a claim with no turn is released, unless another machine wrote it", () => {
  const open = request("a", { assignee: undefined, claims: [claim(BOT, 0, 120_000)] });
  const notes = noted(open, { generation: 1 });
  assert.deepEqual(decision([open], { notes }).did, ["release a"]);
  assert.deepEqual(decision([open], { notes, unwritten: new Map([["a#c", NOW]]) }).did, []);
  assert.deepEqual(decision([open]).did, []);
});

Deno.test("a unit has one turn at a time, here or at another operator", () => {
  const [first, second] = [request("a"), request("b", { unit: "a" })];
  assert.deepEqual(decision([first, second]).did, ["start a"]);
  assert.deepEqual(decision([first, second], { turns: [turn(second)] }).did, []);
  assert.deepEqual(decision([{ ...first, assignee: COG }, second]).did, []);
  assert.deepEqual(decision([{ ...first, assignee: ANN }, second]).did, ["start b"]);
});

Deno.test("a repository that cannot be pushed to gets plans but no implementations", () => {
  const access = new Map([["app", { pushRefusal: "run radiald allow" }]]);
  const result = decision(
    [request("a", { type: "implementation", producesCode: true }), request("b")],
    {},
    { access },
  );
  assert.deepEqual([result.did, result.why], [["start b", "stalled a"], "run radiald allow"]);
});

Deno.test("each daily limit holds, and one requester's does not stop another", () => {
  const spent = { turns: 100, tokens: 50_000_000, costMicroUsd: 100_000_000 };
  for (const [key, amount] of Object.entries(spent)) {
    const own = { ...NOTHING_SPENT, [key]: amount };
    const requests = [request("a"), request("b", { author: "did:web:ben.test" })];
    const today = { total: own, byRequester: new Map([[ANN, own]]) };
    const result = decision(requests, { today, now: NOW + 60_000 });
    assert.deepEqual([result.did, result.wakeAt], [["start b", "stalled a"], Date.UTC(2027, 0, 2)]);
    assert.match(result.why, /run\.limits\.requester/);
    const total = { ...NOTHING_SPENT, [key]: amount * 2 };
    const spent = decision(requests, { today: { total, byRequester: new Map() } });
    assert.deepEqual(spent.did, ["stalled a", "stalled b"]);
  }
  const oneLeft = { total: { ...NOTHING_SPENT, turns: 199 }, byRequester: new Map() };
  assert.deepEqual(decision([request("a"), request("b")], { today: oneLeft }).did, [
    "start a",
    "stalled b",
  ]);
});

Deno.test("a paused profile yields to another, then tries with one turn", () => {
  const quota = { kind: "quota", message: "usage limit", retryAt: NOW + 7_200_000 };
  const pause = pauseAfter(undefined, quota, settings, NOW);
  assert.equal(pause.until, quota.retryAt);
  assert.equal(pauseAfter(pause, { ...quota, retryAt: undefined }, settings, NOW + 1), pause);
  assert.equal(pauseAfter(pause, quota, settings, pause.until).until, pause.until + 120_000);

  const [requests, pauses] = [[request("a"), request("b")], new Map([["bot", pause]])];
  assert.match(decision(requests, { pauses }).why, /paused: usage limit/);
  assert.deepEqual(decision(requests, { pauses, now: pause.until }).did, ["start a"]);
  const workers = [worker, { ...worker, profile: "spare" }];
  assert.equal(decision(requests, { pauses }, { workers }).steps[0].worker.profile, "spare");
});

Deno.test("a turn that spent its own budget is not repeated", () => {
  const failed = { cause: "too dear", failure: { kind: "budget", message: "too dear" } };
  const note = afterFailure(noteOn(request("a"), new Map()), failed, settings, NOW);
  const notes = noted(request("a"), note);
  assert.deepEqual(decision([request("a")], { notes }).did, ["park a"]);
  assert.deepEqual(decision([request("a", { round: 1 })], { notes }).did, ["start a"]);
});

Deno.test("a parked request runs only while the operator's retry stands", () => {
  const parked = request("a", { state: "parked" });
  const did = (retried) => decision([parked], { notes: noted(parked, { retried }) }).did;
  assert.deepEqual([did(true), did(false)], [["start a"], []]);
});

Deno.test("reviewers ask in turn, and the loser retracts and stops", () => {
  const asks = (rank) => decision([], {}, { unreviewed: [openWithRank(rank)] });
  assert.deepEqual([asks(0).did, asks(1).did, asks(1).wakeAt], [["review"], [], NOW + 5000]);
  const lost = request("a", {
    author: BOT,
    type: "review",
    assignee: undefined,
    supersededBy: "b",
  });
  assert.deepEqual(decision([lost], { turns: [turn(lost, "claiming", 1)] }).did, [
    "stop an earlier request covers the same review",
    "retract a",
  ]);
});

Deno.test("another operator's review request is claimed, unless an earlier one covers it", () => {
  const theirs = { ...openWithRank(0), author: COG, type: "review" };
  assert.deepEqual(decision([theirs]).steps[0].claim, { generation: 1, rivals: [COG] });
  assert.deepEqual(decision([{ ...theirs, supersededBy: "earlier" }]).did, []);
});

Deno.test("only a profile that takes reviews asks for one", () => {
  const workers = [{ ...worker, types: ["plan"] }];
  assert.deepEqual(decision([], {}, { workers, unreviewed: [openWithRank(0)] }).did, ["publish"]);
});

Deno.test("answers share the slots, in the order asked", () => {
  const workers = [{ ...worker, types: [...TYPES, "answer"] }];
  const requests = ["answer", "implementation", "answer"].map((type, n) =>
    request("abc"[n], { type, createdAt: iso(n - 3) })
  );
  const result = decision(requests, {}, { workers });
  assert.deepEqual([result.did, result.why], [
    ["start a", "start b", "publish"],
    "no slot is free",
  ]);
});

Deno.test("a type is reported as untaken only if no profile here is about to take it", () => {
  const alarms = (type) =>
    decision([request("a", { type, assignee: undefined })], {}, { agents: [] })
      .waits.map(({ attention }) => attention);
  assert.deepEqual([alarms("plan"), alarms("adr")], [[false], [true]]);
});

Deno.test("a pull's CI is recorded by its author, else by the first-ranked agent", () => {
  const pull = (uri, author, project = "app") => ({ uri, cid: "c", author, project, type: "plan" });
  const orphan = (did) =>
    [..."abcdefgh"].map((uri) => pull(uri, ANN)).find((p) => rankAgents(p, [BOT, COG])[0] === did);
  const unmerged = [pull("1", BOT), pull("2", COG), orphan(BOT), orphan(COG)];
  const [{ pulls }] = decision([], {}, { unmerged }).steps;
  assert.deepEqual(pulls.map(({ recordsCi }) => recordsCi), [true, false, true, false]);

  const unopened = (author) => decision([], {}, { unmerged: [pull("1", author, "other")] }).did;
  assert.deepEqual([unopened(BOT), unopened(COG)], [["open", "observe"], ["observe"]]);
});

Deno.test("anyone records the end of a pull, and only one operator its CI", () => {
  const known = { state: "open", ci: "pending" };
  assert.equal(worthRecording(known, { state: "merged" }, false), true);
  assert.equal(worthRecording(known, { state: "open", ci: "failed" }, false), false);
  assert.equal(worthRecording(known, { state: "open", ci: "failed" }, true), true);
  assert.equal(worthRecording(known, known, true), false);
});

Deno.test("the daemon's source writes no request but the open review", () => {
  const directory = join(ROOT, "daemon");
  const calls = readdirSync(directory, { recursive: true })
    .filter((file) => file.endsWith(".ts"))
    .flatMap((file) =>
      readFileSync(join(directory, file), "utf8")
        .match(/\b(createRequest|reviseArtifact)\([^;]*;|"artifactRequest"/g) ?? []
    );
  assert.equal(calls.length, 1);
  assert.match(calls[0], /\{\s*type: "review",\s*subject: pin\(subject\),?\s*\}/);
});

Deno.test("a retry that was timed by a clock a day ahead does not wait a day", () => {
  const failed = (at) =>
    noted(request("a"), afterFailure({ round: 0, failures: 0 }, { cause: "no" }, settings, at));
  assert.deepEqual(decision([request("a")], { notes: failed(NOW) }).did, []);
  assert.deepEqual(decision([request("a")], { notes: failed(NOW + 86_400_000) }).did, ["start a"]);
  const access = new Map([["app", { refusal: "no", retryAt: NOW + 86_400_000 }]]);
  assert.ok(decision([request("a")], {}, { access }).did.includes("open"));
});

Deno.test("an answered request waits for another operator's assigned turn on its unit", () => {
  const answered = request("old", { unit: "u", round: 1 });
  const theirs = request("new", {
    id: "new",
    unit: "u",
    assignee: COG,
    claims: [claim(COG, -5000, 60_000)],
  });
  assert.deepEqual(decision([answered, theirs]).did, []);
  // If both began before either had read the other, the later claim gives way.
  const racing = (from) => {
    const ours = { ...answered, claims: [claim(BOT, from, 110_000)] };
    return decision([ours, theirs], { turns: [turn(ours, "running", 1)] }).did;
  };
  assert.deepEqual(racing(-4000), ["stop request new on the same unit goes first"]);
  assert.deepEqual(racing(-6000), []);
});

Deno.test("a turn outlasts a new version of its input, but not of what it revises", () => {
  const began = request("a", { revises: { uri: "v1", cid: "c" } });
  const waiting = { ...began, state: "waiting" };
  assert.deepEqual(decision([waiting], { turns: [turn(began)] }).did, []);
  assert.deepEqual(decision([waiting]).did, []);
  assert.match(
    decision([waiting], { turns: [turn(began, "read", 1)] }).did[0],
    /no longer approved/,
  );
  const overtaken = { ...began, revises: { uri: "v2", cid: "c" } };
  assert.match(decision([overtaken], { turns: [turn(began)] }).did[0], /newer version/);
});
