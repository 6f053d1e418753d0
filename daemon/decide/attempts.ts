// What a failure does to a request's remaining attempts, and to the profile that met it.
import { backoff } from "../../core/backoff.ts";
import type { RequestView } from "../../core/fold/views.ts";
import { formatRef } from "../../core/records/uri.ts";
import type { DispatchSettings } from "../config/dispatch-settings.ts";
import type { HarnessFailure } from "../broker/model/budget.ts";

const MAX_BACKOFF_MS = 3_600_000;
/** A provider may name a later time, but it is asked again after this long. */
const MAX_PAUSE_MS = 24 * 3_600_000;

/** What this daemon alone knows of one version of a request. */
export interface Note {
  /** The highest claim generation that this daemon has begun to write. */
  generation: number;
  /** The rest holds for this round only: an answered question starts afresh. */
  round: number;
  failures: number;
  cause?: string;
  /** Another attempt would fail alike, so none is made. */
  hopeless?: boolean;
  notBefore?: number;
  cancelled?: boolean;
  /** The operator asked for a turn, so it runs even if the request is parked. */
  retried?: boolean;
}

export interface Pause {
  until: number;
  reason: string;
  /** Refusals in a row. */
  strikes: number;
}

export function noteOn(request: RequestView, notes: ReadonlyMap<string, Note>): Note {
  const note = notes.get(formatRef(request));
  if (note?.round === request.round) return note;
  return { generation: note?.generation ?? 0, round: request.round, failures: 0 };
}

export function afterFailure(
  note: Note,
  { cause, failure, hopeless }: { cause: string; failure?: HarnessFailure; hopeless?: boolean },
  settings: DispatchSettings,
  now: number,
): Note {
  return {
    ...note,
    cause,
    failures: note.failures + 1,
    hopeless: hopeless || failure?.kind === "budget",
    notBefore: now + backoff(settings.retryMs, note.failures, MAX_BACKOFF_MS),
    retried: false,
  };
}

export function exhausted(note: Note, settings: DispatchSettings): boolean {
  return note.hopeless === true || note.failures >= settings.attempts;
}

/** The pause that a failure calls for, if the provider refused the profile and not just the turn. */
export function pauseAfter(
  previous: Pause | undefined,
  failure: HarnessFailure | undefined,
  settings: DispatchSettings,
  now: number,
): Pause | undefined {
  if (failure?.kind !== "credential" && failure?.kind !== "quota") return undefined;
  // Turns that were already running meet the same refusal, which is one strike and not several.
  if (previous && now < previous.until) return previous;
  const strikes = previous?.strikes ?? 0;
  const named = failure.retryAt !== undefined && failure.retryAt > now
    ? failure.retryAt
    : undefined;
  const ownChoice = now + backoff(settings.pauseMs, strikes, MAX_BACKOFF_MS);
  const until = Math.min(named ?? ownChoice, now + MAX_PAUSE_MS);
  return { until, reason: failure.message, strikes: strikes + 1 };
}
