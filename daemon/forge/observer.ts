import type { ArtifactSummary } from "../../core/fold/views.ts";
import type { Observation } from "./forge.ts";
import { RateLimitError } from "../../core/forge/api.ts";
import { type CiVerdict, verdictOn } from "./ci.ts";

/** One listing this often shows every pull request that changed. */
export const PULL_POLL_MS = 30_000;
/** CI is asked about less and less often while its verdict stays the same, down to these. */
export const PENDING_CI_POLL_MS = 5 * 60_000;
export const SETTLED_CI_POLL_MS = 30 * 60_000;
/** In case over a page of others changed between two listings. */
export const UNLISTED_PULL_POLL_MS = 6 * 3_600_000;
const MAX_WATCHED = 10_000;

type State = Observation["state"];

/** What a forge says of one repository's pull requests, by their numbers. */
export interface PullSource {
  /** Those that changed last, in one call. */
  recent(signal: AbortSignal): Promise<Map<number, State>>;
  state(number: number, signal: AbortSignal): Promise<State>;
  ci(pull: { number: number; commit: string }, signal: AbortSignal): Promise<CiVerdict>;
}

interface Watch {
  dueAt: number;
  state?: State;
  stateAt: number;
  verdict: CiVerdict;
  ciDueAt: number;
  ciChangedAt: number;
}

/** Follows one repository's pull requests, at a cost that barely grows with their number. */
export class PullObserver {
  readonly #watches = new Map<string, Watch>();
  #observedAt = 0;
  #listing: { states: Promise<Map<number, State>>; at: number } | undefined;

  constructor(readonly source: PullSource, readonly intervalMs: number = PULL_POLL_MS) {}

  async observe(
    number: number,
    artifact: Pick<ArtifactSummary, "commit" | "baseCommit" | "fixUp">,
    signal: AbortSignal,
  ): Promise<Observation | undefined> {
    const { commit } = artifact;
    const now = Date.now();
    // Times taken from a clock that has since been set back would put off every look.
    if (now < this.#observedAt) {
      this.#listing = undefined;
      this.#watches.clear();
    }
    this.#observedAt = now;
    const key = `${number} ${commit}`;
    const watch = this.#watches.get(key) ??
      { dueAt: 0, stateAt: 0, verdict: {}, ciDueAt: 0, ciChangedAt: now };
    if (now < watch.dueAt) return undefined;
    if (this.#watches.size >= MAX_WATCHED) this.#watches.clear();
    this.#watches.set(key, watch);
    watch.dueAt = now + this.intervalMs;
    try {
      const was = watch.state;
      const state = watch.state = await this.#state(number, watch, signal);
      if (commit !== undefined && (now >= watch.ciDueAt || state !== was)) {
        const read = (commit: string): Promise<CiVerdict> =>
          this.source.ci({ number, commit }, signal);
        this.#updateCi(await verdictOn({ ...artifact, commit }, read), watch);
      }
      return { state, ...watch.verdict };
    } catch (error) {
      if (!(error instanceof RateLimitError)) throw error;
      watch.dueAt = error.until;
      return undefined;
    }
  }

  async #state(number: number, watch: Watch, signal: AbortSignal): Promise<State> {
    const now = Date.now();
    if (this.#listing === undefined || now - this.#listing.at >= this.intervalMs) {
      this.#listing = { states: this.source.recent(signal), at: now };
    }
    const listed = (await this.#listing.states).get(number);
    // A listing from before this pull request was first watched may show it as it used to be.
    if (listed === "open" || (listed !== undefined && watch.state !== undefined)) {
      watch.stateAt = now;
      return listed;
    }
    if (watch.state !== undefined && now - watch.stateAt < UNLISTED_PULL_POLL_MS) {
      return watch.state;
    }
    const state = await this.source.state(number, signal);
    watch.stateAt = now;
    return state;
  }

  #updateCi(verdict: CiVerdict, watch: Watch): void {
    const now = Date.now();
    if (JSON.stringify(verdict) !== JSON.stringify(watch.verdict)) watch.ciChangedAt = now;
    watch.verdict = verdict;
    // A verdict can be early: one workflow may pass before another has been queued.
    const longest = verdict.ci === "pending" ? PENDING_CI_POLL_MS : SETTLED_CI_POLL_MS;
    watch.ciDueAt = now + Math.min(now - watch.ciChangedAt, longest);
  }
}
