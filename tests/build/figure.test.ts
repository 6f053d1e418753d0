import assert from "node:assert/strict";
import { figure, interleave } from "../../scripts/bench/figure.ts";

Deno.test("a figure compares medians with its bound", () => {
  const measured = { name: "n", unit: "ms", value: [9, 1, 100, 3], baseline: [4, 2, 3] };
  const common = { name: "n", unit: "ms", value: 6, baseline: 3, ratio: 2, p95: 100 };
  assert.deepEqual(figure({ ...measured, atMost: 2 }), { ...common, target: "<= 2", met: true });
  assert.equal(figure({ ...measured, atMost: 1.9 }).met, false);
  assert.deepEqual(figure({ ...measured, atLeast: 3 }), { ...common, target: ">= 3", met: false });
  assert.throws(() => figure({ ...measured, value: [], atMost: 2 }), /at least one sample/);
});

Deno.test("interleaved cases take turns at going first, and the warm-up is dropped", async () => {
  let calls = 0;
  const next = () => ++calls;
  assert.deepEqual(await interleave({ a: next, b: next }, { runs: 2 }), { a: [4, 5], b: [3, 6] });
});
