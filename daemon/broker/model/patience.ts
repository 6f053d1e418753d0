import { backoff } from "../../../core/backoff.ts";
import { isUsedUp, minuteQuotaWaitMs, refusalOf } from "./refusal.ts";

/** How long a provider may go on refusing before the turn gives up its slot. */
export const MAX_REFUSED_MS: number = 5 * 60_000;
const FIRST_WAIT_MS = 500;
const LONGEST_WAIT_MS = 30_000;
/** A rate limit, an overload or an outage. */
const PASSING = new Set([408, 429, 500, 502, 503, 504, 529]);

/**
 * Decides whether to wait out a provider's refusal. The time runs from the first refusal in a row,
 * for all of a turn's calls together, so a harness that hangs up and calls again gains none.
 */
export class Patience {
  #refusedSince: number | undefined;
  #hasAnswered = false;

  answered(): void {
    this.#refusedSince = undefined;
    this.#hasAnswered = true;
  }

  /** How long to wait before sending a call again, if that can help. `body` is the reply's text. */
  afterRefusal(reply: Response, body: string, tries: number, now = Date.now()): number | undefined {
    if (!PASSING.has(reply.status)) return undefined;
    const { message, retryAt } = refusalOf(reply, body);
    const named = minuteQuotaWaitMs(body) ?? (retryAt && retryAt - now);
    return named === undefined && isUsedUp(message) ? undefined : this.#wait(tries, now, named);
  }

  /** The same when nothing answered. An address that never has is more likely wrong than down. */
  afterSilence(tries: number, now = Date.now()): number | undefined {
    return this.#hasAnswered ? this.#wait(tries, now) : undefined;
  }

  #wait(tries: number, now: number, named = 0): number | undefined {
    this.#refusedSince ??= now;
    const waitMs = Math.max(named, backoff(FIRST_WAIT_MS, tries, LONGEST_WAIT_MS));
    return now + waitMs <= this.#refusedSince + MAX_REFUSED_MS ? waitMs : undefined;
  }
}
