import process from "node:process";
import type { DaemonStatus, ProfileStatus } from "../../core/control/types.ts";
import { VERSION } from "../../core/version.ts";
import { microUsd } from "../decide/budget.ts";
import type { Dispatcher } from "../dispatch/dispatcher.ts";

export function statusOf(dispatcher: Dispatcher): DaemonStatus {
  const { context: { settings, ledger, profiles }, turns, state, startedAt } = dispatcher;
  const { day } = settings.limits;
  return {
    version: VERSION,
    pid: process.pid,
    startedAt,
    state,
    faults: [...dispatcher.health.faults.values()],
    unapplied: dispatcher.unapplied,
    concurrency: settings.concurrency,
    profiles: [...profiles.values()].map(({ name, actor, harness, model, program }) => {
      const pause = turns.pauses.get(name);
      const paused: ProfileStatus["paused"] = pause && pause.until > Date.now()
        ? { until: new Date(pause.until).toISOString(), reason: pause.reason }
        : undefined;
      return { name, did: actor.did, harness, model, credentials: program.credentials, paused };
    }),
    spaces: [...dispatcher.spaces.values()].map((space) => space.status()),
    turns: [...turns.live.keys()].flatMap((id) => ledger.turns.get(id) ?? []),
    checks: [...dispatcher.errands.checking],
    waiting: dispatcher.waits,
    outbox: dispatcher.outbox.pending().length,
    today: ledger.usage.today().total,
    dailyLimit: { turns: day.turns, tokens: day.tokens, costMicroUsd: microUsd(day.usd) },
  };
}
