import { markFailed, notice, printJson, wantsJson } from "../../core/command/output.ts";
import type { ControlClient } from "../../core/control/client.ts";
import { attemptsIn } from "../../core/fold/attempts.ts";
import { needsRevision } from "../../core/fold/standing.ts";
import { compareAttempts } from "../../core/operations/read/attempts.ts";
import type { WritingScope } from "../scope.ts";
import { printAttempts } from "../show/attempts.ts";
import { commandsFor, printNext, type Step, stepsFor } from "./report.ts";
import { followRounds } from "./rounds.ts";
import type { Watching } from "./watch.ts";

/** The attempts run at once, and are shown in turn. It fails if none is fit to pick. */
export async function followAttempts(
  scope: WritingScope,
  control: ControlClient,
  watching: Watching & { waited: boolean },
  flags: string,
): Promise<void> {
  const { index } = scope;
  const { id, target, attempt } = index.request(watching.uri)!;
  const steps: Step[] = [];
  for (const first of attemptsIn(index.target(target)!, attempt!.contest)) {
    if (watching.signal.aborted) break;
    // A person may have asked for a revision of it since.
    const { uri, attempt: each } = index.target(target)!.requests.findLast((it) =>
      it.unit === first.unit && !it.asked && it.state !== "retracted"
    ) ?? first;
    notice(`Attempt ${each!.number} of ${each!.of}:`);
    const replied = watching.replied && each!.number === attempt!.number;
    const { request, stuck, unchecked } = await followRounds(scope, control, {
      ...watching,
      uri,
      replied,
    });
    if (stuck ?? unchecked) {
      notice(`${stuck ?? unchecked}.`);
    }
    if (request.state === "parked") {
      steps.push(stepsFor(request)[0]);
    }
  }
  const comparison = await compareAttempts.run(scope, { attempt: watching.uri });
  const delivered = comparison.attempts.flatMap(({ artifact }) => artifact ?? []);
  if (delivered.some(({ commit }) => commit)) steps.push(["artifact diff ID", "read one's code"]);
  else if (delivered.length > 0) steps.push(["artifact show ID", "read one"]);
  if (delivered.length > 0) steps.push(["artifact pick ID", "keep it, and close the others"]);
  if (delivered.length < comparison.attempts.length) {
    steps.push([`run --follow ${id}`, "watch them"]);
  }

  const next = commandsFor(steps, flags);
  if (delivered.every(needsRevision)) {
    markFailed("No attempt is fit to pick", watching.signal.aborted ? "interrupted" : "failed");
  }
  if (wantsJson()) printJson({ ...comparison, next });
  else await printAttempts(comparison);
  printNext(next);
}
