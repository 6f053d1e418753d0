import assert from "node:assert/strict";
import * as CBOR from "@atcute/cbor";
import * as fc from "fast-check";
import { RadialError } from "../../core/errors.ts";
import { diffTree, findKey, MAX_DEPTH } from "../../core/pds/mst.ts";
import { cidOfRecord } from "../../core/pds/records.ts";

const blocks = new Map();
const link = (cid) => cid ? { $link: cid } : null;
const load = (cids) => Promise.resolve(cids.map((cid) => blocks.get(cid)));
const read = (root) => diffTree({ prefix: "m", root, kept: () => undefined, load });

function node(left, entries) {
  const e = entries.map(([key, value, right]) => (
    {
      p: 0,
      k: CBOR.toBytes(new TextEncoder().encode(key)),
      v: link(cidOfRecord(value)),
      t: link(right),
    }
  ));
  const cid = cidOfRecord({ l: link(left), e });
  blocks.set(cid, CBOR.encode({ l: link(left), e }));
  return cid;
}

/** A search tree in which a key's last digit is its layer, which makes deep trees of few keys. */
function build(entries, layer = 3) {
  if (entries.length === 0 && layer < 3) return undefined;
  const own = entries.filter(([key]) => key.endsWith(layer));
  const between = (i) =>
    build(
      entries.filter(([key]) => key > (own[i - 1]?.[0] ?? "") && key < (own[i]?.[0] ?? "~")),
      layer - 1,
    );
  return node(between(0), own.map(([key, value], i) => [key, value, between(i + 1)]));
}

Deno.test("diffs against the kept nodes add up to the tree's keys under the prefix", async () => {
  const key = fc.tuple(fc.constantFrom("a", "m", "z"), fc.nat(4), fc.nat(3)).map((parts) =>
    parts.join("")
  );
  const edits = fc.array(fc.tuple(key, fc.nat(2)), { maxLength: 12 });
  await fc.assert(
    fc.asyncProperty(fc.array(edits, { minLength: 4, maxLength: 12 }), async (steps) => {
      const [repo, held, nodes] = [new Map(), new Map(), new Map()];
      const kept = (cid) => nodes.get(cid);
      let previous;
      for (const step of steps) {
        for (const [key, value] of step) value ? repo.set(key, value) : repo.delete(key);
        const root = build([...repo].sort());
        const diff = await diffTree({ prefix: "m", root, previous, kept, load });
        for (const key of diff.removed) assert(held.delete(key));
        for (const [key, cid] of diff.changed) {
          assert.notEqual(held.get(key), cid);
          held.set(key, cid);
        }
        for (const cid of diff.droppedNodes) nodes.delete(cid);
        for (const [cid, block] of diff.addedNodes) nodes.set(cid, block);
        const expected = [...repo].filter(([key]) => key[0] === "m").map((
          [key, value],
        ) => [key, cidOfRecord(value)]);
        assert.deepEqual(held, new Map(expected));
        for (const [key] of steps.flat()) {
          if (key[0] === "m") assert.equal(findKey(root, key, kept), held.get(key));
        }
        previous = root;
      }
    }),
    { seed: 7, numRuns: 200 },
  );
});

Deno.test("a tree that is out of order, repeats a node, is too deep or is no tree is refused", async () => {
  await assert.rejects(read(node(null, [["m2", 1], ["m1", 1]])), /out of order/);
  await assert.rejects(read(node(node(null, [["m9", 1]]), [["m5", 1]])), /out of order/);
  const empty = node(null, []);
  await assert.rejects(read(node(empty, [["m5", 1, empty]])), /one node twice/);
  await assert.rejects(
    read(Array(MAX_DEPTH + 1).fill().reduce((left) => node(left, []), empty)),
    /too deep/,
  );
  await fc.assert(
    fc.asyncProperty(fc.uint8Array(), (bytes) => {
      blocks.set("junk", bytes);
      return assert.rejects(read("junk"), RadialError);
    }),
    { seed: 7 },
  );
});
