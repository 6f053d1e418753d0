import assert from "node:assert/strict";
import * as fc from "fast-check";
import { removeMember } from "../../core/actions/member.ts";
import { nextTid } from "../../core/records/tid.ts";
import { recordUri, splitUri } from "../../core/records/uri.ts";
import { problemWith, typed } from "../../core/records/validate.ts";
import { indexDigest } from "../../core/replica/digest.ts";
import { finalRecords, historyOf, steps } from "./history.ts";
import { cidOf, did, scratchReplica } from "./team.ts";

const RUNS = { seed: 20270101, numRuns: 40 };

const apply = (replica, events) =>
  replica.apply(
    { puts: events.filter(({ cid }) => cid), deletes: events.filter(({ cid }) => !cid) },
    problemWith,
  );

function freshDigest(records) {
  using replica = scratchReplica();
  apply(replica, records);
  return indexDigest(replica.index);
}

Deno.test("the digest does not depend on the order of records, or on repeats", () => {
  const orders = steps.map(historyOf).map(finalRecords).chain((records) =>
    fc.tuple(
      fc.constant(records),
      fc.shuffledSubarray([...records, ...records], { minLength: records.length * 2 }),
    )
  );
  const digests = new Set();
  fc.assert(
    fc.property(orders, ([records, shuffled]) => {
      using replica = scratchReplica();
      for (let at = 0; at < shuffled.length; at += 9) {
        apply(replica, shuffled.slice(at, at + 9));
        replica.settle();
      }
      digests.add(indexDigest(replica.index));
      assert.equal(indexDigest(replica.index), freshDigest(records));
    }),
    RUNS,
  );
  assert.equal(digests.size, RUNS.numRuns, "different spaces have different digests");
});

Deno.test("an index kept up to date through any history equals a fresh fold", () => {
  const states = new Set();
  fc.assert(
    fc.property(steps.map(historyOf), (events) => {
      using replica = scratchReplica();
      for (const event of events) {
        apply(replica, [event]);
        for (const { state } of replica.index.requests()) states.add(state);
      }
      assert.equal(indexDigest(replica.index), freshDigest(finalRecords(events)));
    }),
    RUNS,
  );
  assert.equal(states.size, 7, `the histories reach every request state, not only ${[...states]}`);
});

Deno.test("a reader that follows the grants agrees with one that holds every repo", () => {
  fc.assert(
    fc.property(steps.map(historyOf).map(finalRecords), (records) => {
      using replica = scratchReplica();
      const read = new Set();
      const next = () => replica.index.space().readable.find((member) => !read.has(member));
      for (let member = next(); member; member = next()) {
        read.add(member);
        apply(replica, records.filter(({ uri }) => splitUri(uri).did === member));
      }
      assert.equal(indexDigest(replica.index), freshDigest(records));
    }),
    RUNS,
  );
});

Deno.test("removing a member sets no finished request open, and readmits nobody", async () => {
  let removals = 0;
  const names = fc.constantFrom("ann", "ben", "bot", "cog");
  await fc.assert(
    fc.asyncProperty(steps.map(historyOf), names, async (events, name) => {
      using replica = scratchReplica();
      apply(replica, finalRecords(events));
      const { index } = replica;
      fc.pre(index.member(did(name)) !== undefined);
      const finished = index.requests().filter(({ state, ended }) =>
        ended || ["done", "retracted", "declined", "held"].includes(state)
      );
      const members = index.space().members.map((member) => member.did);
      const write = (actor, writes) => {
        const puts = writes.map(({ kind, rkey, value }) => ({
          uri: recordUri(actor.did, kind, rkey),
          cid: cidOf(value),
          rev: nextTid(),
          value: typed(kind, value),
        }));
        apply(replica, puts);
        return puts;
      };
      const actor = { profile: "founder", did: did("founder") };
      await removeMember({ bus: { replica, write }, actor }, { did: did(name) });
      removals++;

      assert.equal(index.member(did(name)), undefined);
      for (const member of index.space().members) assert.ok(members.includes(member.did));
      for (const { uri } of finished) {
        const after = index.request(uri);
        assert.ok(!after || after.ended || !["open", "waiting"].includes(after.state), uri);
      }
    }),
    RUNS,
  );
  assert.equal(removals, RUNS.numRuns);
});
