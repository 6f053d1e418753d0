// Which heads are due a revision under an allowance. A daemon asks for it; see allowance.ts.
import { nextFixUp } from "./fix-ups.ts";
import { type Folding, mapByUri } from "./folding.ts";
import { isUnsettled } from "./rules.ts";
import { isFinished } from "./standing.ts";
import { headOf } from "./units.ts";
import type { Ask, RequestView, TargetView, UnitView } from "./views.ts";
import { nextUpdate } from "./waits.ts";

/** `request` is the one that the unit's head answered. */
export type DueRule = (
  unit: UnitView,
  request: RequestView,
  view: TargetView,
  folding: Folding,
) => Ask | undefined;

/** The first to name a turn decides. */
const RULES: DueRule[] = [nextUpdate, nextFixUp];

export function markDue(folding: Folding, view: TargetView): void {
  if (view.allowances.length === 0) return;
  const requests = mapByUri(view.requests);
  const revisions = Map.groupBy(view.requests, ({ unit }) => unit);
  for (const unit of view.units) {
    const head = headOf(unit);
    // A turn on this head that was asked for and then called off is not asked for again.
    const taken = revisions.get(unit.key)?.some((request) =>
      isUnsettled(request) ||
      request.asked && !request.result && request.inputs.some(({ uri }) => uri === head.uri)
    );
    // One that is behind its stack is about to be moved, and checked again.
    if (taken || isFinished(head) || head.stack?.state === "behind") continue;
    for (const rule of RULES) {
      head.due ??= rule(unit, requests.get(head.request.uri)!, view, folding);
    }
  }
}
