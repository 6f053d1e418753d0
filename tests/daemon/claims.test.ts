import assert from "node:assert/strict";
import * as fc from "fast-check";
import { claimRequest, releaseClaim, renewClaim } from "../../core/actions/claim.ts";
import { createRequest } from "../../core/actions/request.ts";
import { isLive, MAX_LEASE_MS, MAX_SKEW_MS, winningClaim } from "../../core/claims/lease.ts";
import { rankAgents } from "../../core/claims/rank.ts";
import { splitUri } from "../../core/records/uri.ts";
import vectors from "../../docs/claim-vectors.json" with { type: "json" };
import { did, startTeam } from "../core/team.ts";

const RUNS = { seed: 20270101, numRuns: 500 };
const AGENTS = vectors.capable;

const iso = (time) => new Date(time).toISOString();
const time = fc.integer({ min: 0, max: 40 }).map((n) => n * 30_000);
const claims = fc.array(
  fc.record({
    author: fc.constantFrom(...AGENTS, did("eve")),
    createdAt: time.map(iso),
    expiresAt: time.map((ms) => iso(ms * 3)),
    renewedAt: fc.option(time.map(iso), { nil: undefined }),
    released: fc.constantFrom(false, false, false, true),
  }),
  { maxLength: 8 },
).map((list) => list.map((claim, n) => ({ ...claim, uri: `at://${claim.author}/claim/${n}` })));

Deno.test("the published vectors hold", () => {
  for (const { order, ...ref } of vectors.ranks) assert.deepEqual(rankAgents(ref, AGENTS), order);
  for (const { name, now, claims, winner } of vectors.winners) {
    const views = claims.map((claim) => ({ ...claim, author: splitUri(claim.uri).did }));
    assert.equal(winningClaim(views, AGENTS, Date.parse(now)), views[winner ?? -1], name);
  }
});

Deno.test("the winner depends on neither the order of claims nor the losers", () => {
  fc.assert(
    fc.property(claims, time, fc.nat(), (all, now, n) => {
      const winner = winningClaim(all, AGENTS, now);
      assert.equal(winningClaim(all.toReversed(), AGENTS, now), winner);
      const fewer = all.filter((claim, at) => claim === winner || at !== n % all.length);
      assert.equal(winningClaim(fewer, AGENTS, now), winner);
      const contenders = all.filter((claim) => AGENTS.includes(claim.author) && isLive(claim, now));
      assert.equal(winner === undefined, contenders.length === 0);
      assert.ok(contenders.every((claim) => winner.createdAt <= claim.createdAt));
    }),
    RUNS,
  );
});

Deno.test("whatever its dates, one write holds a request for a bounded time", () => {
  fc.assert(
    fc.property(claims, time, (all, now) => {
      for (const claim of all.filter((claim) => isLive(claim, now))) {
        assert.ok(!isLive(claim, now + MAX_SKEW_MS + MAX_LEASE_MS));
      }
    }),
    RUNS,
  );
});

Deno.test("the rank spreads first place evenly, and ignores who else is listed", () => {
  const firsts = Array.from({ length: 900 }, (_, n) => {
    const ref = { uri: `at://did:web:ann.test/request/${n}`, cid: "same" };
    const order = rankAgents(ref, AGENTS);
    assert.deepEqual(rankAgents(ref, order.slice(1).toReversed()), order.slice(1));
    return order[0];
  });
  for (const agent of AGENTS) assert.ok(firsts.filter((first) => first === agent).length > 250);
});

Deno.test("a claim is renewed and released in place, and a lapsed one is not renewed", async () => {
  using team = await startTeam();
  const { uri } = await createRequest(team.as("ann"), { target: team.goal, type: "plan" });
  const held = () => ({
    request: team.index.request(uri),
    claim: team.index.request(uri).claims[0],
  });
  const bot = team.as("bot");
  const input = { request: held().request, generation: 1, leaseMs: 60_000 };
  assert.deepEqual(await claimRequest(bot, input), await claimRequest(bot, input));

  const first = held().claim;
  await renewClaim(bot, { ...held(), leaseMs: 120_000 });
  assert.equal(held().claim.createdAt, first.createdAt);
  assert.ok(held().claim.expiresAt > first.expiresAt);
  await releaseClaim(bot, held());
  assert.deepEqual(held().request.claims.map((claim) => isLive(claim, Date.now())), [false]);
  await assert.rejects(renewClaim(bot, { ...held(), leaseMs: 60_000 }), /lapsed/);
});
