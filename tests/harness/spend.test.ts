import assert from "node:assert/strict";
import { NO_TOKENS, Spend } from "../../daemon/broker/model/spend.ts";

const SIDE_CALL = { ...NO_TOKENS, input: 2000, output: 100 };

Deno.test("a priced side call does not hide an unpriced model's reported cost", () => {
  const spend = new Spend({});
  spend.add("claude-haiku-4-5", SIDE_CALL);
  spend.add("a-new-model", { ...NO_TOKENS, input: 500_000, output: 50_000 });
  assert.equal(spend.usage().costMicroUsd, 2500);
  spend.addReportedCost(15_000_000);
  assert.equal(spend.usage().costMicroUsd, 15_000_000);
  assert.equal(spend.exhausted({ tokens: Infinity, costMicroUsd: 10_000_000 })?.kind, "budget");
});

Deno.test("where every call has a price, a sandbox's report changes nothing", () => {
  const spend = new Spend({});
  spend.add("claude-haiku-4-5", SIDE_CALL);
  spend.addReportedCost(15_000_000);
  assert.equal(spend.usage().costMicroUsd, 2500);
});
