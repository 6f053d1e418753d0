// Gitea, Forgejo and GitLab. A turn gets git through the broker and nothing else: the daemon opens
// the pull from the submission, and has no call that merges.
import { UnavailableError } from "../../../core/errors.ts";
import { ApiError, type ForgeApi } from "../../../core/forge/api.ts";
import { hostedAt, type HostedKind } from "../../../core/forge/hosted.ts";
import { pullNumber } from "../../../core/forge/pulls.ts";
import { isReservedBranch } from "../../../core/git/branch.ts";
import { parseGitUrl } from "../../../core/git/url.ts";
import { operatorRemote, type Remote, withToken } from "../../git/remote.ts";
import type { DriverSession, ForgeDriver, ForgeHost, HostOptions } from "../driver.ts";
import type { JobLog, Observation, PullComment } from "../forge.ts";
import { readLogs } from "../job-logs.ts";
import { PullObserver } from "../observer.ts";
import { BRANCH_POLL_MS, branchObserver } from "../plain.ts";
import { giteaDialect } from "./gitea.ts";
import { gitlabDialect } from "./gitlab.ts";
import { HostedPulls } from "./pulls.ts";

const DIALECTS = { gitea: giteaDialect, gitlab: gitlabDialect };
const STEPS = [
  "Radial opens or updates the pull request from your title and summary when you submit. There " +
  "is no command-line tool or token for this forge.",
];

export function hostedHost({ host, entry, env }: HostOptions): ForgeHost {
  const kind = entry.kind as HostedKind;
  const clients = new Map<string, ForgeApi>();
  const pollMs = entry.pollSeconds ? entry.pollSeconds * 1000 : BRANCH_POLL_MS;

  return (url): ForgeDriver => {
    const repository = hostedAt(url, { kind, env, root: entry.api, clients });
    const { api: { login }, web } = repository;
    const dialect = DIALECTS[kind](repository);
    const pulls = new HostedPulls(repository, dialect);
    const observer = new PullObserver(pulls, pollMs);
    const observeBranch = branchObserver(pollMs);
    const orPlain = `for branches alone, give ${host} the kind "git" in run.forges`;

    async function obstacle(signal: AbortSignal): Promise<string | undefined> {
      if (await login.find(signal) === undefined) {
        return `opening pull requests on ${host} needs a token; ${login.remedy}; ${orPlain}`;
      }
      const { path, archived, pulls, readOnly } = await dialect.describe(signal);
      if (path.toLowerCase() !== repository.path.toLowerCase()) {
        return `${web} has moved to ${path}; use its new URL in the project and in run.repos`;
      }
      if (archived) return `${web} is archived; unarchive it to take implementations`;
      if (readOnly) return `your account may not push to ${web}; get write access to it`;
      if (!pulls) return `${web} has pull requests turned off; turn them on, or, ${orPlain}`;
      if (!await dialect.lacksScope(signal)) return undefined;
      return `your token for ${host} lacks a scope; ${login.remedy}`;
    }

    return {
      async remote(signal): Promise<Remote> {
        const sameOrigin = URL.parse(url.url)?.origin === new URL(web).origin;
        const token = sameOrigin ? await login.find(signal) : undefined;
        if (token === undefined) return operatorRemote(url, env);
        // GitLab redirects a URL without this ending.
        return withToken(operatorRemote(parseGitUrl(`${web}.git`), env), "oauth2", token.value);
      },

      pushRefusal: (signal) =>
        obstacle(signal).catch((error) => {
          if (error instanceof ApiError) return error.message;
          if (error instanceof UnavailableError) return undefined;
          throw error;
        }),

      begin(turn): Promise<DriverSession> {
        const { role } = turn;
        const secrets = (): string[] => [...login.seen];
        return Promise.resolve(
          role.kind !== "code" ? { secrets } : {
            secrets,
            steps: STEPS,
            deliver: async (delivery, signal) => (
              { pr: await pulls.propose(turn, role, delivery, signal) }
            ),
          },
        );
      },

      async comments({ pr }, signal): Promise<PullComment[]> {
        const number = pullNumber(repository, pr);
        return number === undefined ? [] : await dialect.comments(number, signal);
      },

      async failedLogs({ pr, branch = "", commit }, signal): Promise<JobLog[]> {
        const number = pullNumber(repository, pr);
        if (number === undefined || !isReservedBranch(branch)) return [];
        const jobs = await dialect.failedJobs({ number, branch, commit }, signal);
        return await readLogs(repository.api, jobs, signal);
      },

      editPull: ({ pr, branch }, edit, signal) =>
        pulls.edit({ number: pullNumber(repository, pr), branch }, edit, signal),

      async observe(artifact, project, signal): Promise<Observation | undefined> {
        const number = pullNumber(repository, artifact.pr);
        if (number === undefined) return await observeBranch(artifact, project, signal);
        const seen = await observer.observe(number, artifact, signal);
        if (seen === undefined || seen.state === "merged" || kind === "gitlab") return seen;
        // Gitea leaves a pull as it was when a maintainer merges with git alone.
        const branch = await observeBranch(artifact, project, signal);
        return branch?.state === "merged" ? { ...seen, ...branch } : seen;
      },
    };
  };
}
