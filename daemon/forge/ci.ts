import type { ArtifactSummary } from "../../core/fold/views.ts";
import { checkCommitId } from "../../core/git/branch.ts";
import type { Observation } from "./forge.ts";

const MAX_JOB_CHARACTERS = 1500;
/** At three bytes each, these fit in a record's `ciDetail`. */
const MAX_DETAIL_CHARACTERS = 6000;

export type CiVerdict = Pick<Observation, "ci" | "ciDetail" | "baseFails">;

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

/** Gitea ends a job's name with the event that started it, which differs between the two. */
function failedJobs({ ciDetail = "" }: CiVerdict): string[] {
  return ciDetail.split("\n").filter((line) => /^\S/.test(line))
    .map((line) => line.replace(/ \((pull_request|push)\):/, ":"));
}

/** A commit's verdict. Where a failure would cost a fix-up, it is compared with the base's. */
export async function verdictOn(
  { commit, baseCommit, fixUp }: Pick<ArtifactSummary, "baseCommit" | "fixUp"> & { commit: string },
  read: (commit: string) => Promise<CiVerdict>,
): Promise<CiVerdict> {
  const verdict = await read(checkCommitId(commit));
  const whole = verdict.ci === "failed" && verdict.ciDetail!.length < MAX_DETAIL_CHARACTERS;
  if (!whole || !fixUp || !baseCommit) return verdict;
  const known = failedJobs(await read(checkCommitId(baseCommit)));
  const alike = failedJobs(verdict).every((name) => known.includes(name));
  return alike && known.length > 0 ? { ...verdict, baseFails: true } : verdict;
}
