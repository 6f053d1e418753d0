import type { HostedRepository } from "../../../core/forge/hosted.ts";
import { ApiError } from "../../../core/forge/api.ts";
import { type Job, job, verdictOf } from "../ci.ts";
import type { PullComment } from "../forge.ts";
import type { Dialect } from "./dialect.ts";

const PAGE = "per_page=100";
/** The least role that can push. */
const DEVELOPER = 30;
/** The user behind a project's or a group's access token. */
const BOT = /^(project|group)_\d+_bot/;
const FAILED = ["failed", "canceled"];

interface Project {
  path_with_namespace: string;
  archived: boolean;
  merge_requests_access_level: string;
}

interface Pipeline {
  id: number;
  sha: string;
  ref: string;
  source: string;
  status: string;
  web_url: string;
}

interface PipelineJob {
  id: number;
  name: string;
  allow_failure: boolean;
  failure_reason?: string;
  web_url: string;
}

interface Note {
  body: string;
  author: { id: number; username: string };
  created_at: string;
  system: boolean;
  internal: boolean;
  position?: { new_path: string; new_line: number | null };
}

/**
 * GitLab runs a line such as `/merge` in a description or a note, as the token's user. Versions
 * disagree on what counts as code, but none runs a line that does not start with the slash.
 */
export function withoutQuickActions(text: string): string {
  // It also drops every carriage return before it looks, and may trim the text.
  return text.replaceAll("\r", "").replace(/^([\s\0]*)\//, "$1\\/").replaceAll("\n/", "\n /");
}

export function gitlabDialect({ api, route }: HostedRepository): Dialect {
  /** A "merged results" pipeline runs on a commit of GitLab's own, a child of the one it tests. */
  async function onMergeOf(
    number: number,
    commit: string,
    signal: AbortSignal,
  ): Promise<Pipeline[]> {
    const path = `${route}/merge_requests/${number}`;
    const { head_pipeline: head } = await api.json<{ head_pipeline?: Pipeline }>({ path, signal });
    if (!head || !/^refs\/merge-requests\/\d+\/merge$/.test(head.ref)) return [];
    const { parent_ids } = await api.poll(
      `${route}/repository/commits/${head.sha}`,
      ({ parent_ids }: { parent_ids: string[] }) => ({ parent_ids }),
      signal,
    );
    // The first parent is the base, whose own verdict this is not.
    return parent_ids.at(-1) === commit ? [head] : [];
  }

  async function pipelinesOn(
    { number, commit }: { number: number; commit: string },
    signal: AbortSignal,
  ): Promise<Pipeline[]> {
    const pipelines = [
      ...await api.list<Pipeline>(`${route}/pipelines?sha=${commit}&${PAGE}`, signal),
      ...await onMergeOf(number, commit, signal),
    ].sort((a, b) => a.id - b.id);
    // One that is run again by hand has another source, and replaces the earlier one.
    const key = ({ ref, source }: Pipeline): string => `${ref} ${source === "external"}`;
    return [...new Map(pipelines.map((each) => [key(each), each])).values()];
  }

  async function failuresIn(pipeline: number, signal: AbortSignal): Promise<PipelineJob[]> {
    const path = `${route}/pipelines/${pipeline}/jobs?scope=failed&${PAGE}`;
    return (await api.list<PipelineJob>(path, signal)).filter((each) => !each.allow_failure);
  }

  async function jobsOf({ id, status, web_url }: Pipeline, signal: AbortSignal): Promise<Job[]> {
    if (status === "skipped") return [];
    if (!FAILED.includes(status)) return [job(status === "success" ? "passed" : "pending", [])];
    const jobs = await failuresIn(id, signal);
    if (jobs.length === 0) return [job("failed", [`pipeline: ${status}`, web_url])];
    return jobs.map((each) =>
      job("failed", [`${each.name}: failed`, each.web_url, each.failure_reason])
    );
  }

  return {
    recent: `state=all&order_by=updated_at&sort=desc&${PAGE}`,
    openFrom: (branch) => `state=opened&source_branch=${encodeURIComponent(branch)}&${PAGE}`,
    updateMethod: "PUT",
    encode: ({ title, body, branch, base, closed }) => ({
      title,
      description: body && withoutQuickActions(body),
      source_branch: branch,
      target_branch: base,
      state_event: closed && "close",
    }),

    describe: (signal) =>
      api.poll(route, (project: Project) => ({
        path: project.path_with_namespace,
        archived: project.archived,
        pulls: project.merge_requests_access_level !== "disabled",
      }), signal),

    async lacksScope(signal): Promise<boolean> {
      // An OAuth token has no answer here, and a fine-grained one has neither scope.
      const path = "/personal_access_tokens/self";
      const token = await api.find<{ scopes: string[] }>(path, [400, 401, 403, 404], signal);
      return token !== undefined && token.scopes.includes("read_api") &&
        !token.scopes.includes("api");
    },

    async ci(pull, signal): ReturnType<Dialect["ci"]> {
      try {
        const jobs: Job[] = [];
        for (const pipeline of await pipelinesOn(pull, signal)) {
          jobs.push(...await jobsOf(pipeline, signal));
        }
        return verdictOf(jobs);
      } catch (error) {
        // The project has CI turned off, or hides it from this token.
        if (error instanceof ApiError && error.status === 403) return {};
        throw error;
      }
    },

    async failedJobs(pull, signal): ReturnType<Dialect["failedJobs"]> {
      const jobs: PipelineJob[] = [];
      for (const { id, ref, status } of await pipelinesOn(pull, signal)) {
        // A member's record can name any commit, and a protected branch's jobs see more secrets.
        const own = ref === pull.branch || ref.startsWith(`refs/merge-requests/${pull.number}/`);
        if (own && FAILED.includes(status)) jobs.push(...await failuresIn(id, signal));
      }
      return jobs.map(({ id, name }) => ({ name, path: `${route}/jobs/${id}/trace` }));
    },

    async comments(number, signal): Promise<PullComment[]> {
      const path = `${route}/merge_requests/${number}/notes?sort=asc&${PAGE}`;
      // An internal note is hidden from some who can read the project, and an agent may repeat it.
      const notes = (await api.list<Note>(path, signal))
        .filter(({ system, internal, author }) =>
          !system && !internal && !BOT.test(author.username)
        );
      const writers = new Set<number>();
      for (const id of new Set(notes.map(({ author }) => author.id))) {
        const path = `${route}/members/all/${id}`;
        const member = await api.find<{ access_level: number }>(path, [404], signal);
        if (member && member.access_level >= DEVELOPER) writers.add(id);
      }
      return notes.filter(({ author }) => writers.has(author.id)).map((note) => ({
        author: note.author.username,
        createdAt: note.created_at,
        body: note.body,
        path: note.position?.new_path,
        line: note.position?.new_line ?? undefined,
      }));
    },

    comment: (number, text, signal) =>
      api.json({
        method: "POST",
        path: `${route}/merge_requests/${number}/notes`,
        body: { body: withoutQuickActions(text) },
        signal,
      }),
  };
}
