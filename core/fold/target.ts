import type { Stored } from "../records/types.ts";
import { pin } from "../records/uri.ts";
import { foldAllowances } from "./allowance.ts";
import { foldArtifacts } from "./artifacts.ts";
import { markAttempts } from "./attempts.ts";
import { foldDeliveries } from "./deliveries.ts";
import { markDue } from "./due.ts";
import { markPendingChecks } from "./evidence.ts";
import { carryFeedback } from "./feedback.ts";
import { markFixUps } from "./fix-ups.ts";
import { goalsIn, wordingOf } from "./goal.ts";
import { foldInbox } from "./inbox.ts";
import { entryOf, Partition } from "./partition.ts";
import { admitRequests, foldRequests } from "./requests.ts";
import { isUnsettled } from "./rules.ts";
import type { Folding, SpaceRules } from "./folding.ts";
import { foldSchedules } from "./schedules.ts";
import { foldSpend } from "./spend.ts";
import { foldBlessings, foldThread } from "./thread.ts";
import { foldUnits, headOf } from "./units.ts";
import type { GoalSummary, InboxItem, Problem, TargetView } from "./views.ts";
import { foldWaits, markTasks } from "./waits.ts";

export interface FoldedTarget {
  /** Absent if the goal or project itself does not count. */
  view?: TargetView;
  inbox: InboxItem[];
  problems: Problem[];
}

/**
 * Folds everything filed under one goal or project. `elsewhere` is for requests that wait on others':
 * it gives another goal or project as it folds with no `elsewhere`.
 */
export function foldTarget(
  rules: SpaceRules,
  uri: string,
  records: Stored[],
  elsewhere?: (target: string) => TargetView | undefined,
): FoldedTarget {
  const partition = new Partition(records.filter((record) => !rules.roster.notMember(record)));
  for (const record of records) {
    const reason = rules.roster.notMember(record);
    if (reason) partition.reject(record, reason);
  }
  const { problems } = partition;
  const goals = goalsIn(partition, rules.roster);
  const [goal] = goals;
  const project = rules.projects.get(goal?.value.project ?? uri);
  if (!project) {
    for (const record of partition.all()) {
      partition.reject(record, `its ${record === goal ? "project" : "goal or project"} is unknown`);
    }
    return { inbox: [], problems };
  }

  const closure = goal && partition.of("closeGoal").at(-1)?.value;
  const { wording, source } = goal ? wordingOf(partition, rules.roster, goals) : {};
  const folding: Folding = {
    rules,
    partition,
    placed: { target: uri, goal: goal && uri, project: project.uri },
    title: wording?.title ?? project.name,
    worded: source && { record: source, about: { ...entryOf(source), uri, id: goal.id } },
    ended: closure?.closed ?? false,
  };
  const admitted = admitRequests(folding);
  const allowances = foldAllowances(folding, admitted);
  const units = foldUnits(folding, foldArtifacts(folding, admitted));
  units.forEach(carryFeedback);
  markAttempts(folding, admitted, units, allowances);
  for (const unit of units) markPendingChecks(folding, headOf(unit));
  const messages = foldThread(folding, admitted);
  const requests = foldRequests(folding, admitted, units, messages);
  const work = { requests, units };
  markTasks(work);
  foldWaits(rules, work, (target) => target === uri ? work : elsewhere?.(target));
  foldDeliveries(folding, requests, messages);
  const blessings = goal ? foldBlessings(folding) : [];
  const spend = foldSpend(folding, requests);
  const view: TargetView = {
    uri,
    project: project.uri,
    requests,
    allowances,
    schedules: [],
    units,
    messages,
    blessings,
    spend,
  };
  markFixUps(view);
  markDue(folding, view);
  view.schedules = foldSchedules(folding, view);
  const inbox = foldInbox(folding, view, goal?.did);

  if (goal && wording) {
    view.goal = {
      ...entryOf(goal),
      uri,
      project: project.uri,
      ...wording,
      origin: goal.value.origin && pin(goal.value.origin),
      labels: partition.of("labelGoal").at(-1)?.value.labels ?? wording.issue?.labels ?? [],
      state: folding.ended ? "ended" : "live",
      disposition: folding.ended ? closure?.disposition : undefined,
      stage: folding.ended ? "ended" : stageOf(view, inbox),
      updatedAt: partition.all().findLast(({ kind }) =>
        kind !== "claim" && kind !== "turnSpend" && kind !== "dismissal"
      )!.value.createdAt,
      counts: {
        units: units.length,
        unsettled: requests.filter(isUnsettled).length,
        messages: messages.length,
      },
      spend,
    };
  }
  return { view, inbox, problems };
}

function stageOf({ requests, units }: TargetView, inbox: InboxItem[]): GoalSummary["stage"] {
  const waits = new Set(inbox.filter(({ from }) => !from).map((item) => item.kind));
  if (waits.has("question") || waits.has("held") || waits.has("failure")) return "blocked";
  if (waits.has("review")) return "review";
  const unsettled = new Set(requests.filter(isUnsettled).map(({ unit }) => unit));
  const unrevised = units.map(headOf).some(({ approval, unit, pull }) =>
    approval === "changes_requested" && !unsettled.has(unit) && (pull?.state ?? "open") === "open"
  );
  if (unrevised) return "blocked";
  const mending = units.map(headOf).some(({ due, fixUp }) => due ?? fixUp?.underway);
  if (unsettled.size > 0 || mending) return "working";
  return requests.some(({ state }) => state === "done") ? "settled" : "new";
}
