import { count, fields, items, parseJson, text } from "../../../core/text/json.ts";
import type { HarnessFailure } from "./budget.ts";

/** A provider that names a later time is asked again after this long. */
const MAX_PAUSE_MS = 7 * 24 * 3_600_000;
const MINUTE_MS = 60_000;

const USED_UP = /usage[ _]limit|hit your .*limit|insufficient_quota|current quota|credit balance/i;
const TOO_FAST = /\b429\b|rate[ _]limit|too many requests/i;
const NOT_ACCEPTED =
  /\b401\b|unauthori[sz]ed|authentication|(invalid|incorrect).{0,3}api.key|api key not valid/i;
/**
 * A 403 that is no fault of the key: OpenRouter's for a prompt that its moderation flags, and
 * Bedrock's for one model, in whose place Claude Code tries another.
 */
const FLAGGED = /requires moderation|access to the model|not authorized to perform: bedrock:/i;

/** Whether waiting a few seconds cannot help. */
export function isUsedUp(message: string): boolean {
  return USED_UP.test(message);
}

/** Sorts an error by its status where there is one, and by its words. */
export function failureOf(message: string, status = 0, retryAt = 0): HarnessFailure {
  const when = retryAt > Date.now() && { retryAt: Math.min(retryAt, Date.now() + MAX_PAUSE_MS) };
  const failed: HarnessFailure = { kind: "error", message: `the model call failed: ${message}` };
  // This reply quotes the name of a model, which the turn chose.
  if (status === 404) return failed;
  if (status === 403 && FLAGGED.test(message)) return failed;
  if (status === 402 || status === 429 || isUsedUp(message) || !status && TOO_FAST.test(message)) {
    return { kind: "quota", message: `the model provider's limit is reached: ${message}`, ...when };
  }
  if (status === 401 || status === 403 || status < 500 && NOT_ACCEPTED.test(message)) {
    return { kind: "credential", message: `the model provider refused the credential: ${message}` };
  }
  return failed;
}

/** Reads a provider's error reply, whose text is `body`. */
export function refusalOf({ status, headers }: Response, body: string): HarnessFailure {
  // Vertex AI puts the error of a streamed call in a list.
  const reply = fields([parseJson(body)].flat()[0]);
  const error = fields(reply.error ?? reply);
  const said = [
    text(error.code) || text(error.type),
    text(error.message ?? error.Message ?? error.detail),
  ];
  const after = headers.get("retry-after") ?? "";
  const resets = count(error.resets_at) ||
    Number(status === 429 && headers.get("anthropic-ratelimit-unified-reset"));
  const retryAt = /^\d+$/.test(after)
    ? Date.now() + Number(after) * 1000
    : Date.parse(after) || resets * 1000;
  return failureOf([status, ...said].filter(Boolean).join(" "), status, retryAt);
}

/**
 * How long to wait, if `body` says that only Gemini's quotas by the minute are spent. Its words are
 * those for an account with no credit, and pi does not try again after them.
 */
export function minuteQuotaWaitMs(body: string): number | undefined {
  const details = items(fields(fields(parseJson(body)).error).details);
  const quotas = details.flatMap(({ violations }) => items(violations));
  if (quotas.length === 0 || !quotas.every(({ quotaId }) => text(quotaId).includes("PerMinute"))) {
    return undefined;
  }
  const delay = details.map(({ retryDelay }) => parseInt(text(retryDelay))).find((s) => s >= 0);
  // The delay is rounded down to a whole second.
  return Math.min((delay ?? Infinity) * 1000 + 1000, MINUTE_MS);
}
