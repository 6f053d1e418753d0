import { z } from "zod";
import { MAX_LEASE_MS } from "../../core/claims/lease.ts";

const SECOND = 1000;
const MINUTE = 60 * SECOND;
const MAX_TIMER_MS = 2 ** 31 - 1;

/** A length of time that a timer can hold. */
export function milliseconds(least: number): z.ZodInt {
  return z.int().min(least).max(MAX_TIMER_MS);
}

const claims = z.strictObject({
  leaseMs: z.int().min(SECOND).max(MAX_LEASE_MS).default(2 * MINUTE).describe(
    "How long a claim lasts. It is renewed after a third of that. A crashed operator's request waits this long at most.",
  ),
  staggerMs: milliseconds(0).default(150).describe(
    "How long to wait for each agent that ranks ahead of this one before claiming.",
  ),
  confirmMs: milliseconds(1).default(2 * SECOND).describe(
    "How long to wait for a rival's repo when confirming a claim, before passing it over.",
  ),
  reviewStaggerMs: milliseconds(0).default(5 * SECOND).describe(
    "How long to wait for each reviewer that ranks ahead before requesting an auto-review.",
  ),
});

function allowance(turns: number, tokens: number, usd: number): z.ZodPrefault<
  z.ZodObject<Record<"turns" | "tokens" | "usd", z.ZodDefault<z.ZodNumber>>, z.core.$strict>
> {
  return z.strictObject({
    turns: z.int().min(0).default(turns).describe("Turns started."),
    tokens: z.int().min(0).default(tokens).describe("Input and output tokens, less cache reads."),
    usd: z.number().min(0).default(usd).describe("US dollars, for models with a known price."),
  }).prefault({});
}

const limits = z.strictObject({
  turn: z.strictObject({
    timeoutMs: milliseconds(SECOND).default(60 * MINUTE).describe("How long a turn may run."),
    silenceMs: milliseconds(100).default(15 * MINUTE).describe(
      "How long a harness may print nothing.",
    ),
    tokens: z.int().min(1).default(5_000_000).describe(
      "Input and output tokens, less cache reads.",
    ),
    usd: z.number().positive().default(20).describe("US dollars, for models with a known price."),
  }).prefault({}).describe("Limits on one turn, which is stopped on reaching one."),
  day: allowance(200, 100_000_000, 200).describe(
    "Limits on one day in UTC. Once one is reached no further turn starts, and at the limit on tokens or dollars running turns are stopped.",
  ),
  requester: allowance(100, 50_000_000, 100).describe("The same, for each requester."),
});

/** The keys of `run` that decide what is dispatched, and when. */
export const dispatchSettings = {
  concurrency: z.int().min(1).max(256).default(2).describe("Turns and check runs at one time."),
  attempts: z.int().min(1).max(20).default(3).describe(
    "Failed turns on one request before the daemon posts the cause as a question, which parks it.",
  ),
  retryMs: milliseconds(0).default(10 * SECOND).describe(
    "The wait after a first failure. It doubles with each further one.",
  ),
  pauseMs: milliseconds(1).default(MINUTE).describe(
    "How long a profile rests when its provider refuses it and names no time. It doubles each time, up to an hour.",
  ),
  claims: claims.prefault({}).describe("The timing of claims on open requests."),
  limits: limits.prefault({}).describe("What turns may use."),
};

export type DispatchSettings = z.output<z.ZodObject<typeof dispatchSettings>>;
