import { describeEffort } from "../../core/claims/progress.ts";
import { notice } from "../../core/command/output.ts";
import { logText } from "../../core/control/log-text.ts";
import { messageOf } from "../../core/errors.ts";
import type { ClaimView } from "../../core/fold/views.ts";
import { requestLog } from "../../core/operations/reads.ts";
import { nameOf } from "../people.ts";
import type { Scope } from "../scope.ts";
import { logFrom } from "../show/log.ts";

/** Tells of another machine's turn: by its log if that is shared, and else by its claim's notes. */
export function remoteTeller(
  scope: Scope,
  request: string,
  signal: AbortSignal,
): (claim: ClaimView) => void {
  let [current, said, following] = ["", "", false];
  const follow = async (): Promise<void> => {
    const first = await requestLog.run({ ...scope, signal }, { request });
    for await (const line of logFrom(scope, first, { follow: true, signal })) {
      if (line.kind === "timing" || line.kind === "notice") continue;
      for (const row of logText(line).split("\n")) notice(`  ${row}`);
    }
  };
  return (claim) => {
    const { note, sharesLog } = claim.progress ?? {};
    if (claim.uri !== current) {
      notice(`${nameOf(claim.author)} is working on it.`);
      [current, following] = [claim.uri, sharesLog === true];
      if (following) {
        follow().catch((error) => {
          following = false;
          if (!signal.aborted) notice(`Cannot follow its log: ${messageOf(error)}`);
        });
      }
    }
    const news = `  ${note} (${describeEffort(claim)})`;
    if (note && !following && news !== said) notice(said = news);
  };
}
