import assert from "node:assert/strict";
import { tmpdir } from "node:os";
import type { ClockVerdict } from "../../daemon/clock.ts";
import type { Context } from "../../daemon/dispatch/context.ts";
import { Health } from "../../daemon/dispatch/health.ts";
import { until } from "../../rig/until.ts";

Deno.test("claims wait for the clock's verdict, which a silent PDS does not overturn", async () => {
  using stack = new DisposableStack();
  const { signal } = stack.adopt(new AbortController(), (closing) => closing.abort());
  const { now } = Date;
  stack.defer(() => void (Date.now = now));
  const log = { info() {}, warn() {} };
  const context = { signal, log, wake() {}, ledger: { directory: tmpdir() } } as unknown as Context;
  const questions: ((verdict: ClockVerdict) => void)[] = [];
  const health = new Health(context, () => new Promise((resolve) => questions.push(resolve)));
  const step = (ms: number) => {
    Date.now = () => now() + ms;
    health.look();
  };

  step(0);
  step(0);
  assert.deepEqual([questions.length, health.skewed], [1, "this machine's clock is being checked"]);
  questions[0]({});
  await until(() => health.skewed === undefined);

  step(20_000);
  assert.match(health.skewed!, /being checked/);
  questions[1]({ fault: "fast" });
  await until(() => health.skewed === "fast");

  step(40_000);
  questions[2]({ unknown: true });
  await new Promise((resolve) => setTimeout(resolve));
  assert.equal(health.skewed, "fast");

  step(0);
  questions[3]({});
  await until(() => health.skewed === undefined);
});
