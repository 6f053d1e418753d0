// Which claim holds a request. Time is an argument of these rules, never part of the fold.
import { byTime } from "../fold/order.ts";
import type { ClaimView } from "../fold/views.ts";

/** However far off its `expiresAt` is, a claim lapses this long after it was last written. */
export const MAX_LEASE_MS = 600_000;

/** How far two operators' clocks may differ. A claim dated further ahead does not count yet. */
export const MAX_SKEW_MS = 30_000;

function writtenAt(claim: ClaimView): number {
  return Math.max(Date.parse(claim.createdAt), Date.parse(claim.renewedAt ?? claim.createdAt));
}

/** When a claim stops counting, or stopped. */
export function leaseEnd(claim: ClaimView): number {
  if (claim.released) return writtenAt(claim);
  return Math.min(Date.parse(claim.expiresAt), writtenAt(claim) + MAX_LEASE_MS);
}

export function isLive(claim: ClaimView, now: number): boolean {
  return !claim.released && writtenAt(claim) <= now + MAX_SKEW_MS && now < leaseEnd(claim);
}

/** The earliest live claim by one of the `capable` agents; of equals, the lowest URI. */
export function winningClaim(
  claims: ClaimView[],
  capable: string[],
  now: number,
): ClaimView | undefined {
  return claims
    .filter((claim) => capable.includes(claim.author) && isLive(claim, now))
    .sort(byTime)
    .at(0);
}
