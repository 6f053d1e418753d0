import { setTimeout as sleep } from "node:timers/promises";
import { runningClaim } from "../../core/claims/running.ts";
import { print, printJson, wantsJson } from "../../core/command/output.ts";
import { logText } from "../../core/control/log-text.ts";
import type { TurnLogLine } from "../../core/control/types.ts";
import { UnavailableError } from "../../core/errors.ts";
import type { OutputFrom } from "../../core/operations/operation.ts";
import { requestLog } from "../../core/operations/reads.ts";
import type { Scope } from "../scope.ts";

const POLL_MS = 500;
/** After this long with no new line, a follower checks that the turn still has its claim. */
const QUIET_MS = 10_000;

/** A log's lines from its first page on. With `follow`, it outlasts a lost connection. */
export async function* logFrom(
  scope: Scope,
  first: OutputFrom<typeof requestLog>,
  { follow, signal }: { follow?: boolean; signal: AbortSignal },
): AsyncGenerator<TurnLogLine> {
  const { index } = scope;
  let lost: Error | undefined;
  for (let page = first, heard = Date.now();;) {
    const { request, agent, turn, next: from, lines, complete } = page;
    yield* lines;
    if (complete || lines.length === 0 && !follow) return;
    if (lines.length > 0) heard = Date.now();
    else await sleep(POLL_MS, undefined, { signal });
    // A daemon that was killed never says that its turn has ended.
    if (Date.now() > heard + QUIET_MS && !scope.offline) {
      await (await scope.openBus()).sync({ signal });
      heard = Date.now();
      const view = index.request(request);
      const gone = !view || !runningClaim(view, index.space().agents, heard);
      if (gone) throw lost ?? new UnavailableError("the turn has gone quiet; see `radial status`");
    }
    try {
      page = await requestLog.run({ ...scope, signal }, { request, agent, turn, from });
      lost = undefined;
    } catch (error) {
      if (!follow || !(error instanceof UnavailableError)) throw error;
      [lost, page] = [error, { ...page, lines: [] }];
    }
  }
}

export async function printLog(...log: Parameters<typeof logFrom>): Promise<void> {
  for await (const line of logFrom(...log)) {
    if (wantsJson()) printJson(line, 0);
    else print(logText(line));
  }
}
