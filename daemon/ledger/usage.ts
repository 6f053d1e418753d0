import type { Spend, TurnView, UsageRow } from "../../core/control/types.ts";
import type { Database } from "../../core/sqlite.ts";
import { addSpend, DAY_MS, NOTHING_SPENT } from "../decide/budget.ts";
import type { Spending } from "../decide/situation.ts";

export const MAX_USAGE_DAYS = 400;

function dayOf(time: number): string {
  return new Date(time).toISOString().slice(0, "2027-01-31".length);
}

/** Totals by day, so that a budget outlives the turns that the ledger no longer lists. */
export class UsageTable {
  private cached?: { day: string; spending: Spending };

  constructor(private readonly db: Database) {}

  add(turn: Pick<TurnView, "space" | "profile" | "requester">, spend: Partial<Spend>): void {
    const { turns, tokens, costMicroUsd } = { ...NOTHING_SPENT, ...spend };
    this.db.run(
      `INSERT INTO usage VALUES (?, ?, ?, ?, ?, ?, ?) ON CONFLICT DO UPDATE SET
       turns = turns + excluded.turns, tokens = tokens + excluded.tokens, cost = cost + excluded.cost`,
      [dayOf(Date.now()), turn.space, turn.profile, turn.requester, turns, tokens, costMicroUsd],
    );
    this.cached = undefined;
  }

  /** The last `days` days, today included, newest first. */
  rows(days: number): UsageRow[] {
    return this.db.all<UsageRow>(
      `SELECT day, space, profile, requester, turns, tokens, cost AS costMicroUsd FROM usage
       WHERE day > ? ORDER BY day DESC, profile, requester, space`,
      [dayOf(Date.now() - Math.min(days, MAX_USAGE_DAYS) * DAY_MS)],
    );
  }

  today(): Spending {
    const day = dayOf(Date.now());
    if (this.cached?.day === day) return this.cached.spending;
    const byRequester = new Map<string, Spend>();
    for (const row of this.rows(1)) {
      byRequester.set(
        row.requester,
        addSpend(byRequester.get(row.requester) ?? NOTHING_SPENT, row),
      );
    }
    const total = [...byRequester.values()].reduce(addSpend, NOTHING_SPENT);
    this.cached = { day, spending: { total, byRequester } };
    return this.cached.spending;
  }

  prune(): void {
    this.db.run("DELETE FROM usage WHERE day <= ?", [dayOf(Date.now() - MAX_USAGE_DAYS * DAY_MS)]);
  }
}
