// What an agent is told of its time and budget, at the start and as either runs out.
import type { Usage } from "../../core/records/types.ts";
import type { TurnLimits } from "./job.ts";

/** A warning comes when this much of a limit is used. */
export const WARNING_SHARE = 0.8;

const WRAP_UP = "Finish the step that you are on, and hand in what is done, saying what is not. " +
  "If it cannot be handed in yet, commit it and note what remains in /work/notes: a later " +
  "attempt starts from there.";

/** The same for every turn of a daemon, so that it can be in the cached part of a prompt. */
export function allowanceText({ timeoutMs, budget }: TurnLimits): string {
  return `This turn is stopped after ${duration(timeoutMs)}, or once it has used ${
    budget.tokens.toLocaleString("en-US")
  } tokens (cache reads aside) or ${dollars(budget.costMicroUsd)}. You will be warned before then.`;
}

export function timeWarning(leftMs: number): string {
  return `# Time is running out\n\nThis turn is stopped in ${duration(leftMs)}. ${WRAP_UP}`;
}

/** Nothing while the budget is ample. */
export function budgetWarning(usage: Usage, { budget }: TurnLimits): string | undefined {
  const tokens = usage.inputTokens + usage.outputTokens;
  const cost = usage.costMicroUsd ?? 0;
  const left = tokens >= budget.tokens * WARNING_SHARE
    ? `${Math.max(0, budget.tokens - tokens).toLocaleString("en-US")} tokens`
    : cost >= budget.costMicroUsd * WARNING_SHARE && dollars(budget.costMicroUsd - cost);
  return left ? `# The budget is running out\n\nThis turn has ${left} left. ${WRAP_UP}` : undefined;
}

function duration(ms: number): string {
  const seconds = Math.max(0, Math.round(ms / 1000));
  return seconds < 120 ? `${seconds} seconds` : `${Math.floor(seconds / 60)} minutes`;
}

function dollars(microUsd: number): string {
  return `$${(Math.max(0, microUsd) / 1e6).toFixed(2)}`;
}
