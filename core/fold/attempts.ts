// Competing attempts are ordinary requests that one person filed together, each naming the first as
// its `contest`. Each starts a unit of its own, with its own branch. Once one is picked, whatever is
// still to be done on the others counts as retracted, and a daemon closes their pull requests.
import { isReservedBranch } from "../git/branch.ts";
import { splitUri } from "../records/uri.ts";
import type { Request } from "./allowance.ts";
import { type Folding, mapByUri } from "./folding.ts";
import { byCodeUnit } from "./order.ts";
import { isFinished, mergeState } from "./standing.ts";
import { artifactsOf, headOf } from "./units.ts";
import type * as views from "./views.ts";

/** Marks each attempt, its versions, and the requests to revise or review them. */
export function markAttempts(
  { partition, rules: { roster } }: Folding,
  requests: Map<string, Request>,
  units: views.UnitView[],
  allowances: views.AllowanceView[],
): void {
  const entered = [...requests.values()]
    .filter(({ did, value: { contest } }) => contest && splitUri(contest).did === did)
    .sort((a, b) => byCodeUnit(a.uri, b.uri));
  const byKey = new Map(units.map((unit) => [unit.key, unit]));
  const picks = partition.of(
    "pickAttempt",
    ({ did, value }) =>
      roster.notOwner(did, requests.get(value.request)?.did, "request") ||
      !byKey.has(value.request) && "its attempt has delivered nothing",
  );
  if (entered.length === 0) return;

  // Merging an attempt picks it.
  const merged = units.filter((unit) => unit.versions.some((it) => mergeState(it) === "merged"));
  const winners = new Map<string | undefined, string>();
  for (const uri of [...picks.map(({ value }) => value.request), ...merged.map(({ key }) => key)]) {
    const contest = requests.get(uri)?.value.contest;
    if (!winners.has(contest) && entered.includes(requests.get(uri)!)) winners.set(contest, uri);
  }
  for (const [contest, rivals] of Map.groupBy(entered, ({ value }) => value.contest!)) {
    const picked = winners.get(contest);
    for (const [at, request] of rivals.entries()) {
      const outcome = picked === undefined ? undefined : picked === request.uri ? "picked" : "lost";
      request.attempt = { contest, number: at + 1, of: rivals.length, outcome, picked };
    }
  }

  const artifacts = mapByUri(artifactsOf(units));
  for (const artifact of artifacts.values()) {
    artifact.attempt = requests.get(artifact.unit)?.attempt;
  }
  for (const request of requests.values()) {
    const { type, subject, basedOn = [] } = request.value;
    const about = type === "review"
      ? artifacts.get(subject?.uri ?? "")
      : basedOn.map(({ uri }) => artifacts.get(uri)).find((it) => it?.type === type);
    request.attempt ??= about?.attempt;
    if (request.attempt?.outcome === "lost") request.retracted = true;
  }
  for (const allowance of allowances) {
    if (requests.get(allowance.under.uri)?.retracted) allowance.withdrawn = true;
  }
}

/** What waits on an attempt waits on whichever is picked. */
export function standIn<Uri extends string | undefined>(
  requests: Map<string, Pick<Request, "attempt">>,
  uri: Uri,
): string | Uri {
  const attempt = requests.get(uri ?? "")?.attempt;
  return attempt?.outcome === "lost" ? attempt.picked! : uri;
}

/** Each attempt's first request, in order. */
export function attemptsIn(
  { requests }: Pick<views.TargetView, "requests">,
  contest: string,
): views.RequestView[] {
  return requests.filter(({ uri, unit, type, attempt }) =>
    attempt?.contest === contest && uri === unit && type !== "review"
  ).sort((a, b) => a.attempt!.number - b.attempt!.number);
}

export function isUndecided({ attempt }: { attempt?: views.Attempt }): boolean {
  return attempt !== undefined && attempt.outcome === undefined;
}

/** A lost attempt whose branch a daemon has yet to close. */
export function isLeftOver(head: views.ArtifactSummary): boolean {
  return head.attempt?.outcome === "lost" && mergeState(head) !== "merged" &&
    mergeState(head) !== "closed" && head.commit !== undefined &&
    isReservedBranch(head.branch ?? "");
}

/** The contests with no turn open. One is `mending` while it has checks or a revision to come. */
export function readyContests(
  requests: views.RequestView[],
  units: views.UnitView[],
): { first: views.ArtifactView; count: number; mending: boolean }[] {
  const busy = new Set(
    requests.filter(({ state, supersededBy }) => state === "open" && !supersededBy)
      .map(({ attempt }) => attempt?.contest),
  );
  const heads = units.map(headOf).filter((head) => isUndecided(head) && !isFinished(head));
  return [...Map.groupBy(heads, ({ attempt }) => attempt!.contest)]
    .filter(([contest]) => !busy.has(contest))
    .map(([, rivals]) => ({
      first: rivals[0],
      count: rivals.length,
      mending: rivals.some(({ due, checksPending }) => due ?? checksPending),
    }));
}
