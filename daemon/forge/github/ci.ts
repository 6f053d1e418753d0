// A commit's CI is in three lists: check runs, Actions' workflow runs and commit statuses. A token
// may be refused any of them, and a fine-grained one is always refused the first. What can be seen
// may prove a failure, but only the whole proves a pass, so GitHub's own summary then decides.
import { ApiError } from "../../../core/forge/api.ts";
import { type CiVerdict, type Job, job, verdictOf } from "../ci.ts";
import type { GitHubRepository } from "./pulls.ts";

export const MAX_CI_PAGES = 5;
const PAGE_SIZE = 100;
const HARMLESS = ["success", "neutral", "skipped"];
const UNDECIDED = [null, "pending", "expected", "action_required", "stale"];
/** Asked for beside `contexts`, the state would count runs that later ones have replaced. */
const SUMMARY = `query RadialCi($owner: String!, $name: String!, $commit: GitObjectID!) {
  repository(owner: $owner, name: $name) {
    object(oid: $commit) { ... on Commit { statusCheckRollup { state } } }
  }
}`;

interface Run {
  name: string;
  conclusion: string | null;
  html_url: string | null;
}

interface WorkflowRun extends Run {
  id: number;
  workflow_id: number;
  event: string;
  check_suite_id?: number;
}

interface CheckRun extends Run {
  check_suite: { id: number } | null;
  output: { title: string | null; summary: string | null };
}

interface Status {
  context: string;
  state: string;
  description: string | null;
  target_url: string | null;
}

export async function readCi(
  repository: GitHubRepository,
  commit: string,
  signal: AbortSignal,
): Promise<CiVerdict> {
  const { api, path } = repository;
  async function list<Reply, T>(
    query: string,
    pick: (reply: Reply) => T[],
  ): Promise<{ items: T[]; whole: boolean }> {
    const items: T[] = [];
    for (let page = 1; page <= MAX_CI_PAGES; page++) {
      const url = `/repos/${path}/${query}per_page=${PAGE_SIZE}&page=${page}`;
      const found = await api.poll(url, pick, signal).catch(unlessRefused);
      if (found === undefined) break;
      items.push(...found);
      if (found.length < PAGE_SIZE) return { items, whole: true };
    }
    return { items, whole: false };
  }
  const checks = await list(`commits/${commit}/check-runs?`, fromCheckRuns);
  const { items: runs } = await list(`actions/runs?head_sha=${commit}&`, fromWorkflowRuns);
  const statuses = await list(`commits/${commit}/status?`, fromStatuses);

  const replaced = replacedSuites(runs);
  const seen = new Set(checks.items.map(({ suite }) => suite));
  const jobs = [
    ...checks.items.filter(({ suite }) => suite === undefined || !replaced.has(suite)),
    ...statuses.items,
  ];
  // These are queued, could not start, or have check runs that the token may not read.
  for (const run of runs) {
    if (seen.has(run.check_suite_id) || replaced.has(run.check_suite_id)) continue;
    const whole = jobOf(run);
    const parts = whole.verdict === "passed"
      ? []
      : (await list(`actions/runs/${run.id}/jobs?`, fromJobs)).items;
    jobs.push(...parts.some(({ verdict }) => verdict === "failed") ? parts : [whole]);
  }
  const verdict = verdictOf(jobs);
  if (verdict.ci === "failed" || checks.whole && statuses.whole) return verdict;
  const summary = await summaryOf(repository, commit, signal);
  if (summary) return verdictOf([...jobs, summary]);
  return verdict.ci === "pending" ? verdict : {};
}

async function summaryOf(
  { api, path }: GitHubRepository,
  commit: string,
  signal: AbortSignal,
): Promise<Job | undefined> {
  const [owner, name] = path.split("/");
  const body = { query: SUMMARY, variables: { owner, name, commit } };
  type Reply = { data?: { repository?: { object?: { statusCheckRollup?: { state: string } } } } };
  const reply = await api.json<Reply>({ method: "POST", path: "/graphql", body, signal })
    .catch(unlessRefused);
  const conclusion = reply?.data?.repository?.object?.statusCheckRollup?.state.toLowerCase();
  if (conclusion === undefined) return undefined;
  return jobOf({ name: "a check that the token may not read", conclusion, html_url: null });
}

function unlessRefused(error: unknown): undefined {
  if (!(error instanceof ApiError) || error.status === 401) throw error;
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

function jobOf({ name, conclusion, html_url }: Run, ...more: (string | null)[]): Job {
  const verdict = UNDECIDED.includes(conclusion)
    ? "pending"
    : HARMLESS.includes(conclusion!)
    ? "passed"
    : "failed";
  return job(verdict, [`${name}: ${conclusion}`, html_url, ...more]);
}

function fromWorkflowRuns(reply: { workflow_runs: WorkflowRun[] }): WorkflowRun[] {
  return reply.workflow_runs.map((
    { id, workflow_id, event, check_suite_id, name, conclusion, html_url },
  ) => ({ id, workflow_id, event, check_suite_id, name, conclusion, html_url }));
}

function fromJobs(reply: { jobs: (Run & { steps?: Omit<Run, "html_url">[] })[] }): Job[] {
  return reply.jobs.map((run) => {
    const failed = run.steps?.filter(({ conclusion }) => conclusion === "failure") ?? [];
    return jobOf(run, ...failed.map(({ name }) => `at the step: ${name}`));
  });
}

function fromCheckRuns(reply: { check_runs: CheckRun[] }): (Job & { suite?: number })[] {
  return reply.check_runs.map((run) => (
    { ...jobOf(run, run.output.title, run.output.summary), suite: run.check_suite?.id }
  ));
}

function fromStatuses(reply: { statuses: Status[] }): Job[] {
  return reply.statuses.map(({ context, state, description, target_url }) =>
    jobOf({ name: context, conclusion: state, html_url: target_url }, description)
  );
}
