import { latestTime } from "../../core/cron.ts";
import { nextAsk } from "../../core/fold/allowance.ts";
import { askFor } from "./asks.ts";
import type { Decision, Situation, SpaceState } from "./situation.ts";

/** Asks for one run of each schedule whose time has come, however many times have passed. */
export function runSchedules(situation: Situation, space: SpaceState, decision: Decision): void {
  const { now, skewed, halted } = situation;
  // A clock that is ahead would use up a time that has not come.
  if (skewed || halted) return;
  for (const { schedule, next } of space.schedules ?? []) {
    if (!decision.reached(next)) continue;
    const time = latestTime(schedule, next, now);
    const ask = nextAsk(schedule.allowance, { occurrence: new Date(time).toISOString() });
    if (ask) askFor(situation, space, decision, ask, next);
  }
}
