import type { ClaimView } from "../fold/views.ts";
import { dollars } from "../text/money.ts";
import { plural } from "../text/plural.ts";

/** Such as `claude-opus-5, 12 steps, $0.42`. Empty for an older daemon's claim. */
export function describeEffort({ progress }: ClaimView): string {
  const { model, profile, steps, usage } = progress ?? {};
  const spend = usage?.costMicroUsd === undefined
    ? usage && plural(usage.inputTokens + usage.outputTokens, "token")
    : dollars(usage.costMicroUsd);
  return [model ?? profile, steps && plural(steps, "step"), spend].filter(Boolean).join(", ");
}
