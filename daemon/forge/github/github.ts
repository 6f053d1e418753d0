import { RadialError } from "../../../core/errors.ts";
import type { GitUrl } from "../../../core/git/url.ts";
import { operatorRemote, type Remote, withToken } from "../../git/remote.ts";
import type { ForgeDriver, ForgeHost, HostOptions } from "../driver.ts";
import type { JobLog, PullComment, PullState } from "../forge.ts";
import { failedActions, readLogs } from "../job-logs.ts";
import { PullObserver } from "../observer.ts";
import { BRANCH_POLL_MS, branchObserver } from "../plain.ts";
import { GitHubApi, GitHubLogin } from "../../../core/forge/github.ts";
import { pullComments } from "./comments.ts";
import { pullSource } from "./observer.ts";
import { preflight, requiresSignatures } from "./preflight.ts";
import { editPull, type GitHubRepository, pullNumber } from "./pulls.ts";
import { beginSession } from "./session.ts";

/** github.com, or an Enterprise host. */
export function githubHost({ host, entry, credentials, env }: HostOptions): ForgeHost {
  const login = new GitHubLogin(host, env);
  const api = new GitHubApi(login, entry.api);

  return (url: GitUrl): ForgeDriver => {
    if (!/^[\w.-]+\/[\w.-]+$/.test(url.path)) {
      throw new RadialError(`${url.url} is not a repository; use https://${host}/owner/name`);
    }
    const web = `${url.kind === "http" ? "http" : "https"}://${host}/${url.path}`;
    const repository: GitHubRepository = { api, path: url.path, web };
    const pollMs = entry.pollSeconds && entry.pollSeconds * 1000;
    const pulls = new PullObserver(pullSource(repository), pollMs);
    const observeBranch = branchObserver(pollMs ?? BRANCH_POLL_MS);

    return {
      async remote(signal): Promise<Remote> {
        const remote = operatorRemote(url, env);
        const token = url.kind.startsWith("http") ? await login.find(signal) : undefined;
        return token ? withToken(remote, "x-access-token", token.value) : remote;
      },

      pushRefusal: preflight(repository),
      requiresSignatures: (signal) => requiresSignatures(repository, signal),

      begin: (turn) => beginSession(repository, turn, credentials),

      async comments({ pr = "" }, signal): Promise<PullComment[]> {
        const number = pullNumber(repository, pr);
        return number === undefined ? [] : await pullComments(repository, number, signal);
      },

      async failedLogs({ commit }, signal): Promise<JobLog[]> {
        const route = `/repos/${url.path}`;
        return await readLogs(api, await failedActions(api, { route, commit }, signal), signal);
      },

      async editPull({ pr = "", branch }, edit, signal): Promise<PullState | undefined> {
        const number = pullNumber(repository, pr);
        return number ? await editPull(repository, { number, branch }, edit, signal) : undefined;
      },

      observe(artifact, project, signal): ReturnType<ForgeDriver["observe"]> {
        const number = pullNumber(repository, artifact.pr ?? "");
        return number === undefined
          ? observeBranch(artifact, project, signal)
          : pulls.observe(number, artifact, signal);
      },
    };
  };
}
