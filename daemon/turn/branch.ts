import type { RequestView } from "../../core/fold/views.ts";
import { shortId } from "../../core/records/id.ts";

/** The one branch that a unit's turns may push. No field that a member writes can steer it. */
export function reservedBranch({ unit }: Pick<RequestView, "unit">): string {
  return `radial/impl-${shortId(unit)}`;
}
