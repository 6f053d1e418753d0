import type { Environment } from "../git/run.ts";
import { type GitUrl, parseGitUrl } from "../git/url.ts";
import { UsageError } from "../errors.ts";
import { PUBLIC_FORGES } from "../issues/forge.ts";
import type { ForgeKind, ForgeReader } from "../issues/issue.ts";
import { ApiError, type ForgeApi } from "./api.ts";
import { GitHubApi, GitHubLogin, isGitHubCloud, tokenVariables } from "./github.ts";
import { hostedAt, kindNamed } from "./hosted.ts";

const ABSENT = [404, 410];

/** Reads with the person's token if they have one for that server, and otherwise as a stranger. */
export async function readForge(
  kind: ForgeKind,
  repository: GitUrl,
  env: Environment,
  signal: AbortSignal = new AbortController().signal,
): Promise<ForgeReader> {
  const { api, route } = kind === "github"
    ? githubAt(repository, env)
    : hostedAt(repository, { kind, env });
  const anonymous = await api.login.find(signal) === undefined;
  return {
    remedy: api.login.remedy,
    find: <T>(path: string) =>
      api.json<T>({ path: route + path, signal, anonymous }).catch((error) => {
        if (error instanceof ApiError && ABSENT.includes(error.status)) return undefined;
        throw error;
      }),
    list: (path) => api.list(route + path, signal, anonymous),
  };
}

/** Which forge an issue's URL is on, as far as the URL and the environment tell. */
export function kindOfIssue(url: string, repository: string, env: Environment): ForgeKind {
  const at = parseGitUrl(repository);
  const github = isGitHubCloud(at.host) || at.host === env.GH_HOST;
  return PUBLIC_FORGES[at.host] ?? kindNamed(at, env) ??
    (github ? "github" : url.includes("/-/") ? "gitlab" : "gitea");
}

function githubAt(url: GitUrl, env: Environment): { api: ForgeApi; route: string } {
  const host = url.kind.startsWith("http") ? url.host : url.host.replace(/:\d+$/, "");
  if (!/^[\w.-]+\/[\w.-]+$/.test(url.path)) {
    throw new UsageError(`${url.url} is not a repository; use https://${host}/owner/name`);
  }
  // Anyone's text can name a server, and gh would send it the token in these variables.
  const known = host === "github.com" || host === env.GH_HOST;
  const hidden = known ? [] : tokenVariables(host).map((name) => [name, ""]);
  const login = new GitHubLogin(host, { ...env, ...Object.fromEntries(hidden) });
  // As gh does, it sends a token in the clear only within this machine.
  const local = url.kind === "http" && /^(localhost|127\.[\d.]+)(:|$)/.test(host);
  const api = new GitHubApi(login, local ? `http://${host}/api/v3` : undefined);
  return { api, route: `/repos/${url.path}` };
}
