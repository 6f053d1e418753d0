import assert from "node:assert/strict";
import { ROOT } from "../../rig/cache.ts";
import { output } from "../../rig/child.ts";

// Time is processor time, so that a busy machine does not fail the test.
const TOTAL_CPU_SECONDS = 120;
const INPUT_CPU_MS = 10_000;
const HEAP_MIB = 512;
const RESIDENT_MIB = 1024;

Deno.test("every parser reads or refuses any input within the caps on memory and time", async () => {
  const report = await output([
    ...["sh", "-c", `ulimit -t ${TOTAL_CPU_SECONDS} && exec "$@"`, "sh", Deno.execPath()],
    ...["run", "-A", "--no-check", `--v8-flags=--max-old-space-size=${HEAP_MIB}`],
    "tests/fuzz/run.ts",
  ], { cwd: ROOT });
  const rows = report.split("\n").map((line) => JSON.parse(line));
  assert.equal(rows.length, 12);
  for (const { name, slowestMs, peakKib } of rows) {
    assert.ok(slowestMs < INPUT_CPU_MS, `one input to ${name} took ${slowestMs} ms`);
    assert.ok(peakKib < RESIDENT_MIB * 1024, `${name} took the process to ${peakKib} KiB`);
  }
});
