import { ApiError } from "../../../core/forge/api.ts";
import { type CiVerdict, type Job, job, verdictOf } from "../ci.ts";
import type { GitHubRepository } from "./pulls.ts";

export const MAX_CI_PAGES = 5;
const PAGE_SIZE = 100;
const HARMLESS = ["success", "neutral", "skipped"];
const UNDECIDED = [null, "action_required", "stale"];

interface CheckJob extends Job {
  /** The check suite that a check run belongs to. */
  suite?: number;
}

interface WorkflowRun {
  id: number;
  workflow_id: number;
  event: string;
  check_suite_id?: number;
}

interface CheckRun {
  name: string;
  conclusion: string | null;
  html_url: string | null;
  check_suite: { id: number } | null;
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
  async function list<Reply, T>(query: string, pick: (reply: Reply) => T[]): Promise<T[]> {
    const items: T[] = [];
    for (let page = 1; page <= MAX_CI_PAGES && items.length === (page - 1) * PAGE_SIZE; page++) {
      const url = `/repos/${path}/${query}per_page=${PAGE_SIZE}&page=${page}`;
      items.push(
        ...await api.poll(url, pick, signal).catch((error) => {
          // A fine-grained token may be allowed one list and not the other.
          if (error instanceof ApiError && error.status !== 401) return [];
          throw error;
        }),
      );
    }
    return items;
  }
  const checks = await list(`commits/${commit}/check-runs?`, fromCheckRuns);
  const suites = new Set(checks.map(({ suite }) => suite));
  const doubtful = suites.size > 1 && checks.some(({ verdict }) => verdict === "failed");
  const runs = doubtful ? await list(`actions/runs?head_sha=${commit}&`, fromWorkflowRuns) : [];
  const replaced = replacedSuites(runs.filter((run) => suites.has(run.check_suite_id)));
  const jobs = [
    ...checks.filter(({ suite }) => suite === undefined || !replaced.has(suite)),
    ...await list(`commits/${commit}/status?`, fromStatuses),
  ];
  return verdictOf(jobs);
}

/**
 * A workflow that is started again on one commit, as an edit to the pull request can do, gets a new
 * suite. The old one stays listed, often as cancelled. Names cannot tell: workflows share them.
 */
function replacedSuites(runs: WorkflowRun[]): Set<number | undefined> {
  const replaced = runs.filter(({ id, workflow_id, event }) =>
    runs.some((other) =>
      other.workflow_id === workflow_id && other.event === event && other.id > id
    )
  );
  return new Set(replaced.map((run) => run.check_suite_id));
}

function fromWorkflowRuns(reply: { workflow_runs: WorkflowRun[] }): WorkflowRun[] {
  return reply.workflow_runs.map(({ id, workflow_id, event, check_suite_id }) => (
    { id, workflow_id, event, check_suite_id }
  ));
}

function fromCheckRuns(reply: { check_runs: CheckRun[] }): CheckJob[] {
  return reply.check_runs.map(({ name, conclusion, html_url, output, check_suite }) => {
    const verdict = UNDECIDED.includes(conclusion)
      ? "pending"
      : HARMLESS.includes(conclusion!)
      ? "passed"
      : "failed";
    const lines = [`${name}: ${conclusion}`, html_url, output.title, output.summary];
    return { ...job(verdict, lines), suite: check_suite?.id };
  });
}

function fromStatuses(reply: { statuses: Status[] }): Job[] {
  return reply.statuses.map(({ context, state, description, target_url }) => {
    const verdict = state === "success" ? "passed" : state === "pending" ? "pending" : "failed";
    return job(verdict, [`${context}: ${state}`, target_url, description]);
  });
}
