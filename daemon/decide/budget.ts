import type { Spend } from "../../core/control/types.ts";
import type { DispatchSettings } from "../config/dispatch-settings.ts";
import type { Spending } from "./situation.ts";

export const DAY_MS = 86_400_000;
export const NOTHING_SPENT: Spend = { turns: 0, tokens: 0, costMicroUsd: 0 };

type Limits = DispatchSettings["limits"];

export function microUsd(usd: number): number {
  return Math.round(usd * 1e6);
}

export function addSpend(a: Spend, b: Spend): Spend {
  return {
    turns: a.turns + b.turns,
    tokens: a.tokens + b.tokens,
    costMicroUsd: a.costMicroUsd + b.costMicroUsd,
  };
}

/** When the daily limits next reset. */
export function nextDay(now: number): number {
  return (Math.floor(now / DAY_MS) + 1) * DAY_MS;
}

/**
 * Why today's limits allow this requester no further turn, if they do not. `starting` holds the
 * requester of each turn that is about to run and is not yet counted. Without it, the question is
 * whether a turn that is already counted may spend more.
 */
export function overBudget(
  requester: string,
  today: Spending,
  starting: string[] | undefined,
  limits: Limits,
): string | undefined {
  const day = reached(today.total, starting?.length, limits.day);
  if (day) return `today's budget is spent (run.limits.day.${day}); it resets at 00:00 UTC`;
  const own = reached(
    today.byRequester.get(requester) ?? NOTHING_SPENT,
    starting?.filter((did) => did === requester).length,
    limits.requester,
  );
  return own &&
    `today's budget for ${requester} is spent (run.limits.requester.${own}); it resets at 00:00 UTC`;
}

function reached(
  spent: Spend,
  starting: number | undefined,
  limit: Limits["day"],
): string | undefined {
  if (starting !== undefined && spent.turns + starting >= limit.turns) {
    return `turns is ${limit.turns}`;
  }
  if (spent.tokens >= limit.tokens) return `tokens is ${limit.tokens}`;
  if (spent.costMicroUsd >= microUsd(limit.usd)) return `usd is ${limit.usd}`;
  return undefined;
}
