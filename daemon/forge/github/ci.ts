import type { Observation } from "../forge.ts";
import { ApiError } from "./api.ts";
import type { GitHubRepository } from "./pulls.ts";

export const MAX_CI_PAGES = 5;
const PAGE_SIZE = 100;
const MAX_JOB_CHARACTERS = 1500;
/** At three bytes each, these fit in a record's `ciDetail`. */
const MAX_DETAIL_CHARACTERS = 6000;
const HARMLESS = ["success", "neutral", "skipped"];
const UNDECIDED = [null, "action_required", "stale"];

export type CiVerdict = Pick<Observation, "ci" | "ciDetail">;

interface Job {
  verdict: NonNullable<Observation["ci"]>;
  detail: string;
}

interface CheckRun {
  name: string;
  conclusion: string | null;
  html_url: string | null;
  output: { title: string | null; summary: string | null };
}

interface Status {
  context: string;
  state: string;
  description: string | null;
  target_url: string | null;
}

/** Check runs and commit statuses are separate lists, and a failure in either is a failure. */
export async function readCi(
  { api, path }: GitHubRepository,
  commit: string,
  signal: AbortSignal,
): Promise<CiVerdict> {
  async function list<Reply>(name: string, pick: (reply: Reply) => Job[]): Promise<Job[]> {
    const jobs: Job[] = [];
    for (let page = 1; page <= MAX_CI_PAGES && jobs.length === (page - 1) * PAGE_SIZE; page++) {
      const url = `/repos/${path}/commits/${commit}/${name}?per_page=${PAGE_SIZE}&page=${page}`;
      jobs.push(
        ...await api.poll(url, pick, signal).catch((error) => {
          // A fine-grained token may be allowed one list and not the other.
          if (error instanceof ApiError && error.status !== 401) return [];
          throw error;
        }),
      );
    }
    return jobs;
  }
  const jobs = [
    ...await list("check-runs", (r: { check_runs: CheckRun[] }) => r.check_runs.map(fromCheckRun)),
    ...await list("status", (r: { statuses: Status[] }) => r.statuses.map(fromStatus)),
  ];
  const failures = jobs.filter(({ verdict }) => verdict === "failed").map(({ detail }) => detail);
  if (failures.length > 0) {
    const ciDetail = failures.sort().join("\n").slice(0, MAX_DETAIL_CHARACTERS).toWellFormed();
    return { ci: "failed", ciDetail };
  }
  if (jobs.length === 0) return {};
  return { ci: jobs.some(({ verdict }) => verdict === "pending") ? "pending" : "passed" };
}

function fromCheckRun({ name, conclusion, html_url, output }: CheckRun): Job {
  const verdict = UNDECIDED.includes(conclusion)
    ? "pending"
    : HARMLESS.includes(conclusion!)
    ? "passed"
    : "failed";
  return job(verdict, [`${name}: ${conclusion}`, html_url, output.title, output.summary]);
}

function fromStatus({ context, state, description, target_url }: Status): Job {
  const verdict = state === "success" ? "passed" : state === "pending" ? "pending" : "failed";
  return job(verdict, [`${context}: ${state}`, target_url, description]);
}

function job(verdict: Job["verdict"], lines: (string | null)[]): Job {
  const detail = verdict === "failed" ? lines.filter(Boolean).join("\n  ") : "";
  return { verdict, detail: detail.slice(0, MAX_JOB_CHARACTERS) };
}
