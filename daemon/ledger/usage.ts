import { dayOf, MAX_USAGE_DAYS, usageRows } from "../../core/control/ledger.ts";
import type { Spend, TurnView, UsageRow } from "../../core/control/types.ts";
import type { Database } from "../../core/sqlite.ts";
import { addSpend, NOTHING_SPENT } from "../decide/budget.ts";
import type { Spending } from "../decide/situation.ts";

/** Totals by day, so that a budget outlives the turns that the ledger no longer lists. */
export class UsageTable {
  private cached?: { day: string; spending: Spending };

  constructor(private readonly db: Database) {}

  add(turn: Pick<TurnView, "space" | "profile" | "requester">, spend: Partial<Spend>): void {
    const { turns, tokens, costMicroUsd } = { ...NOTHING_SPENT, ...spend };
    this.db.run(
      `INSERT INTO usage VALUES (?, ?, ?, ?, ?, ?, ?) ON CONFLICT DO UPDATE SET
       turns = turns + excluded.turns, tokens = tokens + excluded.tokens, cost = cost + excluded.cost`,
      [dayOf(), turn.space, turn.profile, turn.requester, turns, tokens, costMicroUsd],
    );
    this.cached = undefined;
  }

  rows(days: number): UsageRow[] {
    return usageRows(this.db, days);
  }

  today(): Spending {
    const day = dayOf();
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
    this.db.run("DELETE FROM usage WHERE day <= ?", [dayOf(MAX_USAGE_DAYS)]);
  }
}
