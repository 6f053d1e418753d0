// A schedule is an allowance with a slot for each run. The fold has no clock and no time zones: it
// says whether the last run is over and when it ended, and a daemon asks for the next slot once a
// cron time has passed since then. Times that passed during a run are thus skipped, and any number
// that passed while no daemon ran get one run between them.
import { slotRef } from "../records/slot.ts";
import { type Folding, mapByUri } from "./folding.ts";
import { entryOf } from "./partition.ts";
import { isUnsettled } from "./rules.ts";
import { headOf } from "./units.ts";
import type { ScheduleView, TargetView, UnitView } from "./views.ts";

/** The lexicon's bound. */
export const MAX_RUNS = 1000;

/** Also marks the results of runs that found nothing to do. */
export function foldSchedules(
  { partition, placed, title, ended }: Folding,
  { allowances, requests, units }: TargetView,
): ScheduleView[] {
  const granted = allowances.filter(({ purpose }) => purpose === "occurrence");
  if (granted.length === 0) return [];
  const [records, byUri] = [mapByUri(partition.all()), mapByUri(requests)];
  const schedules = mapByUri(partition.of("schedule"));
  const heads = new Map(units.map((unit) => [unit.key, headOf(unit)]));
  const versions = mapByUri(units.flatMap((unit) => unit.versions));
  for (const version of versions.values()) {
    const scheduled = byUri.get(version.request.uri)!.asked?.purpose === "occurrence";
    if (scheduled && version.unchanged) version.idle = true;
  }

  return granted.map((allowance): ScheduleView => {
    const record = schedules.get(allowance.under.uri)!;
    const { cron, timezone, body = "", createdAt } = record.value;
    const run = byUri.get(slotRef({ ...allowance, slot: allowance.used }).uri);
    const head = run && heads.get(run.unit);
    const busy = head?.due ?? head?.checksPending ??
      requests.some((request) => request.unit === run?.unit && isUnsettled(request));
    const occurrence = run?.asked?.occurrence ?? run?.createdAt;
    const ending = run?.state === "retracted"
      ? partition.of("retractRequest").find(({ value }) => value.request === run.uri)
      : records.get((run?.result ?? run?.question)?.uri ?? "");
    const times = [createdAt, occurrence, ending?.value.createdAt, head?.createdAt];
    const since = Math.max(...times.map((time) => Date.parse(time ?? createdAt) || 0));

    let state: ScheduleView["state"] = "active";
    if (allowance.withdrawn) state = "removed";
    else if (ended) state = "paused";
    else if (busy) state = "busy";
    else if (allowance.used >= allowance.turns) state = "spent";
    return {
      ...entryOf(record),
      ...{ project: placed.project, title, body, cron, timezone, allowance, state },
      since: new Date(since).toISOString(),
      last: run && {
        uri: run.uri,
        id: run.id,
        occurrence: occurrence!,
        outcome: versions.get(run.result?.uri ?? "")?.idle ? "idle" : run.state,
      },
    };
  });
}

/** Its head says that there was nothing to do, and repeats no version that still needs a review. */
export function isQuiet(unit: UnitView): boolean {
  return headOf(unit).idle === true &&
    unit.versions.findLast(({ idle }) => !idle)?.approval !== "unreviewed";
}
