// What makes an allowance a bound on turns, and not only on requests: each of its requests has a few.
//
// A daemon writes a claim before each such turn, then reads the other agents' repos, and starts only
// if the claims that count, its own among them, are within the limit. Of any turns that started, the
// one whose claim landed last has counted them all. A claim counts until its agent says that it started
// nothing, so a crash can waste a turn but never hide one.
import type { ClaimView, RequestView } from "../fold/views.ts";

/** A first try and two more, on all machines together. A person's reply to a question adds as many. */
export const TURNS_PER_REQUEST = 3;

export function countedClaims({ claims }: Pick<RequestView, "claims">): ClaimView[] {
  return claims.filter(({ noTurn }) => !noTurn);
}

/** An assignee has no rival, so it claims first only if its turns are counted. */
export function needsClaim({ assignee, maxTurns }: RequestView): boolean {
  return assignee === undefined || maxTurns !== undefined;
}
