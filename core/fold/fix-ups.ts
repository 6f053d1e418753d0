// Self-repair: a faulty version is revised under its request's allowance before anyone is asked.
//
// Say Ann allows two fix-ups, and v1 fails its checks. Nothing reaches her inbox: v1 is due a fix-up.
// If v2 passes, she is asked to review that. If it fails and is the same code as v1, a third try
// would go the same way, so she is told of the failure although a turn is left.
import { plural } from "../text/plural.ts";
import { allowanceFor, nextAsk } from "./allowance.ts";
import { mapByUri } from "./folding.ts";
import { sameText } from "./outline.ts";
import { isFinished, mergeState } from "./standing.ts";
import { pin } from "../records/uri.ts";
import { headOf } from "./units.ts";
import type * as views from "./views.ts";

/** The lexicon's bound on an ask. */
export const MAX_INPUTS = 50;

const STOPS: Record<NonNullable<views.FixUpView["stopped"]>, string> = {
  spent: "no fix-up is left",
  unchanged: "the last fix-up changed nothing",
  base: "its base fails in the same way",
  withdrawn: "its fix-ups were withdrawn",
};

/** For each thing that is wrong with a version, whether its base has that fault too. */
function faultsOf(head: views.ArtifactView): boolean[] {
  const { checks, pull, reviews, approval } = head;
  const advice = new Map(reviews.filter(({ human }) => !human).map((it) => [it.author, it]));
  const errors = approval === "unreviewed" &&
    [...advice.values()].some(({ verdict, findings }) =>
      verdict === "request_changes" && findings.some(({ severity }) => severity === "error")
    );
  return [
    ...checks?.results.filter(({ exitCode }) => exitCode !== 0).map((it) => !!it.baseFails) ?? [],
    ...pull?.ci === "failed" ? [!!pull.baseFails] : [],
    ...errors || mergeState(head) === "conflicts" ? [false] : [],
  ];
}

function repeats(version: views.ArtifactView, before: views.ArtifactView): boolean {
  if (version.commit === undefined) return sameText(version.body, before.body);
  return version.commit === before.commit ||
    version.change?.round?.count === 0 && version.baseCommit === before.baseCommit;
}

function testsAfter(
  earlier: views.FixUpView["tests"],
  { change }: views.ArtifactView,
): views.FixUpView["tests"] {
  const { testCount = 0, tests = [] } = change?.round ?? {};
  if (testCount === 0) return earlier;
  const paths = [...new Set([...earlier?.paths ?? [], ...tests])];
  return { count: Math.max(paths.length, testCount, earlier?.count ?? 0), paths };
}

/** Sets `fixUp` on each version that comes from a request that allows them. */
export function markFixUps(view: views.TargetView): void {
  if (!view.allowances.some(({ purpose }) => purpose === "fixUp")) return;
  const requests = mapByUri(view.requests);
  const beingReviewed = new Set(
    view.requests.filter(({ type, state, assignee }) =>
      type === "review" && state === "open" && !assignee
    ).map(({ subject }) => subject!.uri),
  );
  for (const { versions } of view.units) {
    for (const [at, version] of versions.entries()) {
      const request = requests.get(version.request.uri)!;
      const allowance = allowanceFor(view, request, "fixUp");
      // Only a current daemon lists what it saw. An older one would never ask for the fix-up.
      if (!allowance || !version.saw) continue;
      const { asked } = request;
      const mended = asked?.purpose === "fixUp" && at > 0;
      const earlier = asked && asked.purpose !== "occurrence" ? versions[at - 1]?.fixUp : undefined;
      const fixUp: views.FixUpView = version.fixUp = {
        round: mended ? asked.slot : earlier?.round ?? 0,
        turns: allowance.turns,
        tests: mended ? testsAfter(earlier?.tests, version) : earlier?.tests,
      };
      if (!version.head || isFinished(version)) continue;
      const faults = faultsOf(version);
      const left = !allowance.withdrawn && allowance.used < allowance.turns;
      if (left && (version.checksPending || beingReviewed.has(version.uri))) fixUp.underway = true;
      else if (faults.length === 0) continue;
      else if (mended && repeats(version, versions[at - 1])) fixUp.stopped = "unchanged";
      else if (faults.every(Boolean)) fixUp.stopped = "base";
      else if (!left) fixUp.stopped = allowance.withdrawn ? "withdrawn" : "spent";
    }
  }
}

/** One round deals with every fault, so it waits for the checks and for an agent's review. */
export function nextFixUp(
  unit: views.UnitView,
  request: views.RequestView,
  view: views.TargetView,
): views.Ask | undefined {
  const head = headOf(unit);
  const { fixUp, approval, inputs } = head;
  // A person who has asked for changes has taken over.
  if (!fixUp || fixUp.underway || fixUp.stopped || approval === "changes_requested") {
    return undefined;
  }
  if (faultsOf(head).length === 0) return undefined;
  const others = inputs.filter(({ uri }) => !unit.versions.some((it) => it.uri === uri));
  const basedOn = [pin(head), ...others].slice(0, MAX_INPUTS);
  return nextAsk(allowanceFor(view, request, "fixUp"), { basedOn });
}

/** What a reviewer should know of a version's fix-ups, each as a short clause. */
export function fixUpNotes({ fixUp }: views.ArtifactSummary): string[] {
  return [
    fixUp?.stopped && STOPS[fixUp.stopped],
    fixUp?.tests && `fix-ups changed ${plural(fixUp.tests.count, "test file")}`,
  ].filter((note) => note !== undefined);
}

/** Such as "fix-up 1 of 2; no fix-up is left". Empty if there is nothing to say. */
export function describeFixUp(artifact: views.ArtifactSummary): string {
  const { fixUp, due } = artifact;
  return [
    fixUp?.round && `made after ${fixUp.round} of ${plural(fixUp.turns, "fix-up")}`,
    due?.purpose === "fixUp" && `fix-up ${due.slot} starts once a daemon asks for it`,
    fixUp?.stopped && STOPS[fixUp.stopped],
  ].filter(Boolean).join("; ");
}
