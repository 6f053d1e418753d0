import type { Observation } from "./forge.ts";

const MAX_JOB_CHARACTERS = 1500;
/** At three bytes each, these fit in a record's `ciDetail`. */
const MAX_DETAIL_CHARACTERS = 6000;

export type CiVerdict = Pick<Observation, "ci" | "ciDetail">;

export interface Job {
  verdict: NonNullable<Observation["ci"]>;
  detail: string;
}

/** `lines` are kept only for a failure. */
export function job(verdict: Job["verdict"], lines: (string | null | undefined)[]): Job {
  const detail = verdict === "failed" ? lines.filter(Boolean).join("\n  ") : "";
  return { verdict, detail: detail.slice(0, MAX_JOB_CHARACTERS) };
}

/** One failure is a failure, and a pass needs every job to have passed. */
export function verdictOf(jobs: Job[]): CiVerdict {
  const failures = jobs.filter(({ verdict }) => verdict === "failed").map(({ detail }) => detail);
  if (failures.length > 0) {
    const ciDetail = failures.sort().join("\n").slice(0, MAX_DETAIL_CHARACTERS).toWellFormed();
    return { ci: "failed", ciDetail };
  }
  if (jobs.length === 0) return {};
  return { ci: jobs.some(({ verdict }) => verdict === "pending") ? "pending" : "passed" };
}
