import { git } from "../git.ts";
import { ISSUE_ROUTES } from "./issues.ts";
import { type CheckRun, type HostedRepository, type Pull, Rejected, type Remark } from "./model.ts";
import type { Json } from "./schemas.ts";

export interface RestCall {
  repository: HostedRepository;
  /** The last parameter in the path. */
  id: string;
  query: URLSearchParams;
  body: Json;
  accept: string;
}

const TIME = "2026-01-01T00:00:00Z";
const REPO = "/repos/{owner}/{repo}";

function repositoryJson(repository: HostedRepository): Json {
  return {
    node_id: repository.id,
    full_name: repository.fullName,
    html_url: repository.url,
    private: repository.isPrivate,
    visibility: repository.isPrivate ? "private" : "public",
    default_branch: repository.git.branch,
    archived: false,
    permissions: { admin: false, pull: true, push: repository.canPush },
    temp_clone_token: "made-up-clone-token",
  };
}

function pullJson(repository: HostedRepository, pull: Pull, heads: Map<string, string>): Json {
  const end = (ref: string) => (
    { ref, sha: heads.get(ref) ?? "", repo: repositoryJson(repository) }
  );
  return {
    node_id: pull.id,
    number: pull.number,
    html_url: pull.url,
    title: pull.title,
    body: pull.body || null,
    state: pull.state === "open" ? "open" : "closed",
    merged_at: pull.state === "merged" ? "2026-01-01T00:00:00Z" : null,
    head: end(pull.head),
    base: end(pull.base),
  };
}

function pullOf({ repository, id }: RestCall): Pull {
  const pull = repository.pulls[Number(id) - 1];
  if (pull) return pull;
  throw new Rejected("Not Found");
}

async function one({ repository }: RestCall, pull: Pull): Promise<Json> {
  const state = { merged: pull.state === "merged", mergeable: true };
  return { ...pullJson(repository, pull, await repository.heads()), ...state };
}

/** Everyone is given as a member of the organisation, which says nothing of their access. */
function remarks(call: RestCall, wanted: (remark: Remark) => boolean): Json[] {
  return call.repository.remarks.filter((it) => it.pull === pullOf(call).number && wanted(it))
    .map(({ pull: _pull, login, ...fields }) => ({
      ...fields,
      user: { login, type: login.endsWith("[bot]") ? "Bot" : "User" },
      author_association: "MEMBER",
      ...!fields.submitted_at && { created_at: "2026-01-01T00:00:00Z" },
    }));
}

/** A workflow that cannot start has a run, and no job. */
const isJob = ({ conclusion }: CheckRun) => conclusion !== "startup_failure";

export function page<T>(items: T[], query: URLSearchParams): T[] {
  const size = Number(query.get("per_page") ?? 30);
  return items.slice((Number(query.get("page") ?? 1) - 1) * size).slice(0, size);
}

/** By the route's name in GitHub's OpenAPI description. A string is sent as it is. */
export const ROUTES: Record<string, (call: RestCall) => unknown> = {
  ...ISSUE_ROUTES,
  [`GET ${REPO}`]: ({ repository }) => repositoryJson(repository),
  [`GET ${REPO}/pulls`]: async ({ repository, query }) => {
    const heads = await repository.heads();
    const head = query.get("head")?.replace(/^.*:/, "");
    const order = query.get("sort") === "updated" ? "updated" : "number";
    return repository.pulls.toSorted((a, b) => b[order] - a[order])
      .filter((pull) => pull.head === (head ?? pull.head))
      .filter((pull) => query.get("state") === "all" || pull.state === "open")
      .map((pull) => pullJson(repository, pull, heads));
  },
  [`POST ${REPO}/pulls`]: (call) => one(call, call.repository.openPull(call.body)),
  [`GET ${REPO}/pulls/{pull_number}`]: (call) => {
    const pull = pullOf(call);
    if (!call.accept.includes("diff")) return one(call, pull);
    return git(call.repository.git.path, "diff", `${pull.base}...${pull.head}`);
  },
  [`PATCH ${REPO}/pulls/{pull_number}`]: (call) =>
    one(call, call.repository.update(pullOf(call), call.body)),
  [`PUT ${REPO}/pulls/{pull_number}/merge`]: async (call) => {
    const { repository, body } = call;
    const pull = pullOf(call);
    if (body?.sha && body.sha !== (await repository.heads()).get(pull.head)) {
      throw new Rejected("Head branch was modified. Review and try the merge again.", 409);
    }
    await repository.merge(pull);
    return { merged: true, sha: (await repository.heads()).get(pull.base) };
  },
  [`GET ${REPO}/pulls/{pull_number}/reviews`]: (call) => remarks(call, (it) => !!it.submitted_at),
  [`GET ${REPO}/pulls/{pull_number}/comments`]: (call) => remarks(call, (it) => !!it.path),
  [`GET ${REPO}/issues/{issue_number}/comments`]: (call) =>
    remarks(call, (it) => !it.path && !it.submitted_at),
  [`GET ${REPO}/collaborators/{username}/permission`]: ({ repository, id }) => (
    { permission: repository.permissions.get(id) ?? "read" }
  ),
  [`GET ${REPO}/compare/{basehead}`]: async ({ repository, id }) => {
    const counts = await git(repository.git.path, "rev-list", "--left-right", "--count", id);
    const [behind_by, ahead_by] = counts.split("\t").map(Number);
    return { ahead_by, behind_by };
  },
  [`GET ${REPO}/git/matching-refs/{ref}`]: async ({ repository, id }) =>
    [...await repository.heads()].filter(([name]) => `heads/${name}`.startsWith(id))
      .map(([name, sha]) => ({ ref: `refs/heads/${name}`, object: { sha } })),
  [`DELETE ${REPO}/git/refs/{ref}`]: async ({ repository, id }) =>
    void await git(repository.git.path, "update-ref", "-d", `refs/${id}`),
  [`POST ${REPO}/issues/{issue_number}/comments`]: (call) => (
    { id: pullOf(call).comments.push(call.body.body), body: call.body.body }
  ),
  [`GET ${REPO}/commits/{ref}/check-runs`]: ({ repository, id, query }) => {
    const runs = (repository.checkRuns.get(id) ?? []).filter(isJob);
    const check_runs = page(runs, query).map(({ name, conclusion, summary = null, run }) => ({
      name,
      conclusion,
      status: conclusion ? "completed" : "in_progress",
      output: { summary },
      check_suite: { id: run?.id ?? 0 },
    }));
    return { total_count: runs.length, check_runs };
  },
  [`GET ${REPO}/actions/runs`]: ({ repository, query }) => {
    const byRun = Map.groupBy(
      repository.checkRuns.get(query.get("head_sha")!) ?? [],
      ({ run }) => run?.id,
    );
    const runs = [...byRun].filter(([id]) => id !== undefined).map(([id, jobs]) => {
      const { conclusion } = jobs.find((job) => job.conclusion === null) ??
        jobs.find((job) => job.conclusion !== "success") ?? jobs[0];
      const status = conclusion ? "completed" : "in_progress";
      const html_url = `${repository.url}/actions/runs/${id}`;
      const times = { created_at: TIME, updated_at: TIME };
      return {
        ...jobs[0].run,
        ...times,
        name: "CI",
        check_suite_id: id,
        status,
        conclusion,
        html_url,
      };
    });
    return { total_count: runs.length, workflow_runs: page(runs, query) };
  },
  [`GET ${REPO}/actions/runs/{run_id}/jobs`]: ({ repository, id }) => {
    const all = [...repository.checkRuns.values()].flat();
    const jobs = all.filter(isJob)
      .filter(({ run }) => run?.id === Number(id)).map((job) => {
        const { name, conclusion } = job;
        const status = conclusion ? "completed" : "in_progress";
        const steps = [{ name: `Run ${name}`, number: 1, status, conclusion }];
        return { id: all.indexOf(job) + 1, name, status, conclusion, steps };
      });
    return { total_count: jobs.length, jobs };
  },
  // GitHub redirects to the text, which is in its storage.
  [`GET ${REPO}/actions/jobs/{job_id}/logs`]: ({ repository, id }) => {
    const log = [...repository.checkRuns.values()].flat()[Number(id) - 1]?.log;
    if (log === undefined) throw new Rejected("Gone", 410);
    return log;
  },
  [`GET ${REPO}/actions/workflows`]: () => {
    const times = { created_at: TIME, updated_at: TIME };
    return { total_count: 1, workflows: [{ id: 1, name: "CI", ...times }] };
  },
  [`GET ${REPO}/rules/branches/{branch}`]: ({ repository }) =>
    repository.requiresSignatures ? [{ type: "required_signatures" }] : [],
  [`GET ${REPO}/commits/{ref}/status`]: ({ repository, id, query }) => {
    const statuses = repository.statuses.get(id) ?? [];
    return { sha: id, total_count: statuses.length, statuses: page(statuses, query) };
  },
};
