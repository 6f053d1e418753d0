// What a daemon tells a space of the requests that it leaves waiting, and how people read that.
import type { ReportedWait } from "../records/types.ts";
import { plural } from "../text/plural.ts";

/** A status that lists anything is written again this often, to show that its daemon lives. */
export const STATUS_RENEW_MS = 300_000;
/** After this long without a renewal, a status is not believed. */
export const STATUS_LIFETIME_MS: number = 2.5 * STATUS_RENEW_MS;

/** When checks have failed to run this often in a row, the fault is no passing one. */
export const LASTING_FAILURES = 3;

export type Hindrance = Omit<ReportedWait, "request">;

/** The cause, and what ends it. `agent` is a name, and `at` words a time. */
export function describeHindrance(
  agent: string,
  { cause, until, failures = 0, detail }: Hindrance,
  at: (time: string) => string,
): string {
  const when = until ? at(until) : "shortly";
  const quoted = detail ? ` (${detail})` : "";
  switch (cause) {
    case "budget":
      return `today's budget of ${agent} is spent; it starts when that resets ${when}, or when its operator raises the limit`;
    case "retrying":
      return `${plural(failures, "attempt")} by ${agent} failed${quoted}; it tries again ${when}`;
    case "paused":
      return `${agent} is paused, as a service that it needs refused it${quoted}; it tries again ${when}`;
    case "busy":
      return `${agent} is busy with other work; it starts when a slot is free`;
    case "unit":
      return `another request for the same work goes first; ${agent} starts when that one is done`;
    case "repository":
      return `${agent} cannot use the project's repository; it starts once its operator gives it access, as \`radiald status\` tells them`;
    case "cancelled":
      return `the operator of ${agent} cancelled its turn; it starts if they retry it, or you ask again`;
    case "machine":
      return `the machine that runs ${agent} has a fault; it starts once its operator fixes what \`radiald status\` shows`;
    case "unread":
      return `${agent} cannot yet read a member's records; it starts once that member can be reached`;
    case "starting":
      return `${agent} is getting ready, and starts in a moment`;
    default:
      return `${agent} has not started; \`radiald status\` tells its operator why`;
  }
}
