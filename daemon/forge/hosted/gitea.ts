import type { HostedRepository } from "../../../core/forge/hosted.ts";
import { type Job, job, verdictOf } from "../ci.ts";
import type { PullComment } from "../forge.ts";
import { failedActions } from "../job-logs.ts";
import type { Dialect } from "./dialect.ts";

/** The most that a server gives unless it is set otherwise. */
const PAGE = "limit=50";
const VERDICTS: Record<string, Job["verdict"]> = {
  success: "passed",
  skipped: "passed",
  pending: "pending",
};

interface RepositoryReply {
  full_name: string;
  archived: boolean;
  has_pull_requests: boolean;
  permissions: { push: boolean };
}

interface Status {
  id: number;
  context: string;
  status: string;
  description: string;
  target_url: string;
}

/** What a review, a line comment and a conversation comment have between them. */
interface Said {
  id: number;
  user: { login: string } | null;
  body: string;
  created_at?: string;
  submitted_at?: string;
  state?: string;
  comments_count?: number;
  path?: string;
  position?: number;
  diff_hunk?: string;
}

export function giteaDialect({ api, route, web }: HostedRepository): Dialect {
  /** Only a repository's administrator may ask this of others, so no answer is not a no. */
  async function onlyReads(login: string, signal: AbortSignal): Promise<boolean> {
    const path = `${route}/collaborators/${encodeURIComponent(login)}/permission`;
    const reply = await api.find<{ permission: string }>(path, [403], signal);
    return reply !== undefined && !["write", "admin", "owner"].includes(reply.permission);
  }

  return {
    recent: `state=all&sort=recentupdate&${PAGE}`,
    openFrom: () => `state=open&${PAGE}`,
    updateMethod: "PATCH",
    encode: ({ branch, closed, ...same }) => ({ ...same, head: branch, state: closed && "closed" }),

    describe: (signal) =>
      api.poll(route, (reply: RepositoryReply) => ({
        path: reply.full_name,
        archived: reply.archived,
        pulls: reply.has_pull_requests,
        // Gitea lets a reader begin a push, since one to `refs/for/` only proposes a change.
        readOnly: !reply.permissions.push,
      }), signal),

    lacksScope: async (signal) =>
      await api.find(`${route}/issues/comments?limit=1`, [403], signal) === undefined,

    // Gitea's own Actions report as statuses too. The combined status covers only its one page.
    async ci({ commit }, signal): ReturnType<Dialect["ci"]> {
      const all = await api.list<Status>(
        `${route}/commits/${commit}/statuses?sort=highestindex&${PAGE}`,
        signal,
      );
      const latest = new Map(all.sort((a, b) => a.id - b.id).map((each) => [each.context, each]));
      return verdictOf([...latest.values()].map(({ context, status, description, target_url }) => {
        const link = target_url && URL.parse(target_url, web)?.href;
        return job(VERDICTS[status] ?? "failed", [`${context}: ${status}`, link, description]);
      }));
    },

    failedJobs: ({ commit }, signal) => failedActions(api, { route, commit }, signal),

    async comments(number, signal): Promise<PullComment[]> {
      const read = <T>(path: string): Promise<T[]> => api.json({ path: route + path, signal });
      const reviews = (await api.list<Said>(`${route}/pulls/${number}/reviews?${PAGE}`, signal))
        .filter(({ state }) => state !== "PENDING");
      const said = [...reviews, ...await read<Said>(`/issues/${number}/comments`)];
      // Those who can write, and the members of any team that has the repository.
      const insiders = new Set((await read<{ login: string }>("/assignees")).map((u) => u.login));
      for (const login of new Set(said.map(({ user }) => user?.login ?? ""))) {
        if (insiders.has(login) && await onlyReads(login, signal)) insiders.delete(login);
      }
      for (const { id, user, comments_count } of reviews) {
        if (!comments_count || !insiders.has(user?.login ?? "")) continue;
        said.push(...await read<Said>(`/pulls/${number}/reviews/${id}/comments`));
      }
      return said.filter(({ user, body }) => body.trim() && insiders.has(user?.login ?? ""))
        .map((each) => ({
          author: each.user!.login,
          createdAt: new Date(each.submitted_at ?? each.created_at!).toISOString(),
          body: each.body,
          path: each.path,
          // Zero for a line that was removed.
          line: each.position || undefined,
          code: each.diff_hunk,
        }));
    },

    comment: (number, body, signal) =>
      api.json({
        method: "POST",
        path: `${route}/issues/${number}/comments`,
        body: { body },
        signal,
      }),
  };
}
