import { runningClaim } from "../../claims/running.ts";
import type { ArtifactSummary, ClaimView, InboxItem, RequestView } from "../../fold/views.ts";
import { checksDelayOf, type Delay, delayOf } from "../delay.ts";
import { type Context, type Listing, read, upTo } from "../operation.ts";
import { UNSETTLED } from "../resolve.ts";

/** Of each list, so that all of them fit one screen. */
const DEFAULT_ROWS = 5;

/** A request, or a result whose checks are owed. */
export type Work = Pick<RequestView, "uri" | "cid" | "id" | "type" | "target" | "targetTitle">;
export type Running = Work & { claim: ClaimView };
export type Delayed = Work & { since: string; delay: Delay };

export interface Status {
  running: Listing<Running>;
  inbox: Listing<InboxItem>;
  /** It will not move until somebody acts, or a limit resets. The oldest first. */
  stuck: Listing<Delayed>;
  /** It starts by itself. */
  queued: Listing<Delayed>;
}

const workOf = ({ uri, cid, id, type, target, targetTitle }: Work): Work => (
  { uri, cid, id, type, target, targetTitle }
);

export const status = read({
  summary: "What runs now, what waits on the user, what is stuck and why, and what is queued.",
  input: ({ limit }) => ({ limit: limit.describe(`Of each list; ${DEFAULT_ROWS} unless given`) }),
  run(context, { limit = DEFAULT_ROWS }): Status {
    const { index } = context;
    const [me, now] = [context.viewer(), Date.now()];
    const running: Running[] = [];
    const delayed: Delayed[] = [];
    for (const request of index.requests({ states: UNSETTLED, live: true })) {
      const claim = runningClaim(request, index.space().agents, now);
      const delay = delayOf(context, request, now);
      if (claim) running.push({ ...workOf(request), claim });
      else if (delay) delayed.push({ ...workOf(request), since: request.createdAt, delay });
    }
    delayed.push(...index.needing("checks").flatMap((head) => heldUpChecks(context, head)));
    return {
      running: upTo(limit, () => running),
      inbox: upTo(limit, (limit) => me ? index.inbox(me, limit) : []),
      stuck: upTo(limit, () => delayed.filter(({ delay }) => delay.attention)),
      queued: upTo(limit, () => delayed.filter(({ delay }) => !delay.attention)),
    };
  },
});

function heldUpChecks(context: Context, head: ArtifactSummary): Delayed[] {
  const delay = checksDelayOf(context, head);
  if (!delay) return [];
  const work = workOf({ ...head, type: "checks", targetTitle: head.title });
  return [{ ...work, since: head.createdAt, delay }];
}
