// Gitea, Forgejo and GitLab, through their APIs and with the person's own token.
import process from "node:process";
import { setTimeout as sleep } from "node:timers/promises";
import { RadialError } from "../../core/errors.ts";
import { ApiError } from "../../core/forge/api.ts";
import { hostedAt } from "../../core/forge/hosted.ts";
import { kindOfPull, type Pull, pullNumber, pullRoute, readPull } from "../../core/forge/pulls.ts";
import type { Landing, Work } from "./landing.ts";
import { pullLanding } from "./with-pull.ts";

/** Both forges look for conflicts in the background, after each push to either branch. */
const CHECK_WAITS_MS = [250, 500, 1000, 2000, 4000];

/** Nothing unless the work has a pull on its own repository. */
export async function tokenLanding(work: Work): Promise<Landing | undefined> {
  const { pr = "", commit, method } = work;
  const kind = kindOfPull(pr);
  if (kind === undefined || work.repository.kind === "local") return undefined;
  const repository = hostedAt(work.repository, { kind, env: process.env });
  const { api, route } = repository;
  const number = pullNumber(repository, pr);
  if (number === undefined) return undefined;
  const signal = AbortSignal.any([]);
  if (await api.login.find(signal) === undefined) {
    // GitLab sees a pushed merge commit for what it is. Gitea would leave the pull open.
    if (kind === "gitlab" && method === "merge") return undefined;
    throw new RadialError(`a ${method} of ${pr} takes your own token; ${api.login.remedy}`);
  }
  const gitea = kind === "gitea";
  if (!gitea && method === "rebase") {
    throw new RadialError("a GitLab project's own settings say whether to rebase; drop --rebase");
  }
  const branch = `${route}${gitea ? "" : "/repository"}/branches/${
    encodeURIComponent(work.branch ?? "")
  }`;
  const get = <T>(path: string): Promise<T> => api.json<T>({ path: route + path, signal });

  return pullLanding(work, {
    async read(): Promise<Pull> {
      let pull = await readPull(repository, number, signal);
      for (const wait of CHECK_WAITS_MS) {
        if (pull.state !== "open" || pull.mergeable !== undefined) return pull;
        await sleep(wait, undefined, { signal });
        pull = await readPull(repository, number, signal);
      }
      // Gitea never says more than that of a conflict.
      return gitea ? { ...pull, mergeable: pull.mergeable ?? false } : pull;
    },
    async contains(base, wanted): Promise<boolean> {
      const name = encodeURIComponent(base);
      return gitea
        ? (await get<{ total_commits: number }>(`/compare/${name}...${wanted}`)).total_commits === 0
        : (await get<{ id: string }>(`/repository/merge_base?refs[]=${name}&refs[]=${wanted}`))
          .id === wanted;
    },
    async merge(): Promise<string> {
      const path = `${pullRoute(repository, number)}/merge`;
      const call = gitea
        ? { method: "POST", body: { Do: method, head_commit_id: commit } }
        : { method: "PUT", body: { sha: commit, ...method === "squash" && { squash: true } } };
      await api.json({ ...call, path, signal }).catch((error) => {
        if (!(error instanceof ApiError) || error.status < 405) throw error;
        throw new RadialError(
          `${api.login.host} would not merge it (${error.reason}); see what it waits for at ${pr}`,
        );
      });
      const { state, landed } = await readPull(repository, number, signal);
      if (state === "merged") return landed;
      throw new RadialError(`${api.login.host} has yet to merge it; see ${pr}`);
    },
    branchHead: async () =>
      (await api.find<{ commit: { id: string } }>(branch, [404], signal))?.commit.id,
    deleteBranch: () => api.json({ method: "DELETE", path: branch, signal }),
  });
}
