// Follows a request through its checks and its fix-ups, until a person is needed.
import { capableAgents } from "../../core/claims/rank.ts";
import { notice } from "../../core/command/output.ts";
import type { ControlClient } from "../../core/control/client.ts";
import { allowanceFor, nextAsk } from "../../core/fold/allowance.ts";
import { isFinished } from "../../core/fold/standing.ts";
import type { RequestView } from "../../core/fold/views.ts";
import { follow } from "../../core/follow.ts";
import type { SpaceIndex } from "../../core/replica/index.ts";
import type { WritingScope } from "../scope.ts";
import { awaitChecks } from "./checks.ts";
import type { Outcome } from "./report.ts";
import { steerByTyping } from "./typing.ts";
import { type Watching, watchRequest } from "./watch.ts";

/** For a daemon to take a step that needs no turn, and for a review or CI to end. */
const STEP_WAIT_MS = 60_000;
const VERDICT_WAIT_MS = 3_600_000;

export async function followRounds(
  scope: WritingScope,
  control: ControlClient,
  { waited, ...watching }: Watching & { waited: boolean },
): Promise<Outcome> {
  const { signal } = watching;
  for (let { uri, replied } = watching;; replied = false) {
    const done = scope.index.request(uri)?.state === "done";
    const stopTyping = done ? undefined : steerByTyping(scope, uri);
    const watched = await watchRequest(scope, control, { ...watching, uri, replied })
      .finally(stopTyping);
    if (!waited) return { ...watched, waited };
    const unchecked = await awaitChecks(scope, control, watched.request, signal);
    const gaveUp = unchecked ?? await awaitVerdicts(scope, watched.request, signal);
    const next = signal.aborted ? undefined : roundAfter(scope.index, watched.request);
    if (!next) return { ...watched, waited, unchecked: gaveUp };
    const { purpose, slot } = next.asked!;
    const { turns } = allowanceFor(scope.index.target(next.target)!, next, purpose)!;
    notice(`${purpose === "fixUp" ? "Fix-up" : "Update"} ${slot} of ${turns}: request ${next.id}.`);
    uri = next.uri;
  }
}

function roundAfter(index: SpaceIndex, { target, result }: RequestView): RequestView | undefined {
  return result &&
    index.target(target)?.requests.find(({ asked, revises, state }) =>
      asked && asked.purpose !== "occurrence" && revises?.uri === result.uri &&
      state !== "retracted"
    );
}

/** What may yet lead to a fix-up of a request's result, and how long that is worth waiting for. */
function awaited(index: SpaceIndex, request: RequestView): [string, number] | undefined {
  const artifact = request.result && index.artifact(request.result.uri);
  if (!artifact?.fixUp || !artifact.head || isFinished(artifact)) return undefined;
  const { due, fixUp, pr, pull, type, reviewAsked, unchanged } = artifact;
  const left = nextAsk(allowanceFor(index.target(request.target)!, request, "fixUp"), {});
  if (!left || fixUp.stopped || roundAfter(index, request)) return undefined;
  if (due) return ["a daemon to start the fix-up", STEP_WAIT_MS];
  if (fixUp.underway) return ["an agent's review", VERDICT_WAIT_MS];
  const reviewed = index.project(artifact.project)!.autoReview.includes(type) &&
    capableAgents(index.space().agents, "review").length > 0;
  if (reviewed && !reviewAsked && !unchanged) return ["an agent's review", STEP_WAIT_MS];
  if (pull?.ci === "pending") return ["the forge's CI", VERDICT_WAIT_MS];
  return pr && !pull ? ["the forge's CI", STEP_WAIT_MS] : undefined;
}

/** Returns why it gave up, if it did. */
async function awaitVerdicts(
  scope: WritingScope,
  request: RequestView,
  signal: AbortSignal,
): Promise<string | undefined> {
  if (!awaited(scope.index, request)) return undefined;
  let [said, since] = ["", 0];
  await follow(await scope.openBus(), { signal, warn: scope.warn }, () => {
    const [what, limitMs] = awaited(scope.index, request) ?? [];
    if (what === undefined) return true;
    if (what !== said) {
      [said, since] = [what, Date.now()];
      notice(`Waiting for ${what}.`);
    }
    return Date.now() > since + limitMs! || undefined;
  });
  const [what] = awaited(scope.index, request) ?? [];
  return what && `Stopped waiting for ${what}; the work goes on`;
}
