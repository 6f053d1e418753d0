import { MAX_SKEW_MS } from "../core/claims/lease.ts";

const TIMEOUT_MS = 10_000;
/** A `Date` header is rounded down to the second. */
const ROUNDING_MS = 500;

/** How far this machine's clock is ahead of a PDS's, if the PDS says, and beyond any doubt. */
async function offsetFrom(pds: string, signal: AbortSignal): Promise<number | undefined> {
  try {
    const sent = Date.now();
    const response = await fetch(new URL("/xrpc/_health", pds), {
      redirect: "manual",
      signal: AbortSignal.any([signal, AbortSignal.timeout(TIMEOUT_MS)]),
    });
    const received = Date.now();
    await response.body?.cancel();
    const theirs = Date.parse(response.headers.get("date") ?? "") + ROUNDING_MS;
    if (Number.isNaN(theirs)) return undefined;
    return Math.min(Math.max(theirs, sent), received) - theirs;
  } catch {
    return undefined;
  }
}

export interface ClockVerdict {
  /** What is wrong with this machine's clock, if every PDS that answers disagrees with it. */
  fault?: string;
  /** There is a PDS to ask, but none answered. */
  unknown?: boolean;
}

/** Two machines that are each within half the tolerated skew of the truth are within it of each other. */
export async function judgeClock(hosts: string[], signal: AbortSignal): Promise<ClockVerdict> {
  const answers = await Promise.all([...new Set(hosts)].map((pds) => offsetFrom(pds, signal)));
  const offsets = answers.filter((offset) => offset !== undefined);
  if (offsets.length === 0) return { unknown: hosts.length > 0 };
  if (offsets.some((ms) => Math.abs(ms) <= MAX_SKEW_MS / 2)) return {};
  const seconds = Math.round(Math.abs(offsets[0]) / 1000);
  return {
    fault: `this machine's clock is ${seconds} s ${offsets[0] > 0 ? "ahead of" : "behind"} its ` +
      "PDS's, which breaks leases; turn on time synchronisation",
  };
}
