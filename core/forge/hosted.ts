// Where a repository on Gitea, Forgejo or GitLab has its API, and which token may go there.
import { RadialError } from "../errors.ts";
import { type Environment, tryGit } from "../git/run.ts";
import type { GitUrl } from "../git/url.ts";
import { ForgeApi } from "./api.ts";
import { ForgeLogin, STORE_TIMEOUT_MS } from "./login.ts";

/** Forgejo has Gitea's API. */
export const HOSTED = {
  gitea: {
    cloud: "codeberg.org",
    cloudToken: "CODEBERG_TOKEN",
    hostVariable: "GITEA_HOST",
    token: "GITEA_TOKEN",
    api: "/api/v1",
    tokenPage: "/user/settings/applications",
    scopes: "write:repository and write:issue",
  },
  gitlab: {
    cloud: "gitlab.com",
    cloudToken: "GITLAB_TOKEN",
    hostVariable: "GITLAB_HOST",
    token: "GITLAB_TOKEN",
    api: "/api/v4",
    tokenPage: "/-/user_settings/personal_access_tokens",
    scopes: "api",
  },
};

export type HostedKind = keyof typeof HOSTED;

export interface HostedRepository {
  kind: HostedKind;
  api: ForgeApi;
  /** Such as `owner/name`. On GitLab it may have more parts. */
  path: string;
  /** Its path in the API. */
  route: string;
  /** Its page, with no trailing slash. */
  web: string;
}

export interface HostedOptions {
  kind: HostedKind;
  env: Environment;
  /** The API's root, if the operator has given it. */
  root?: string;
  /** Clients by root, for repositories that should share a token and a rate limit. */
  clients?: Map<string, ForgeApi>;
}

export function isHosted(kind: string): kind is HostedKind {
  return Object.hasOwn(HOSTED, kind);
}

/** The kind whose host variable, such as `GITEA_HOST`, names this repository's server. */
export function kindNamed(url: GitUrl, env: Environment): HostedKind | undefined {
  return Object.keys(HOSTED).filter(isHosted).find((kind) => serves(namedSite(kind, env), url));
}

export function hostedAt(url: GitUrl, options: HostedOptions): HostedRepository {
  const { kind, env, clients = new Map<string, ForgeApi>() } = options;
  const site = siteOf(url, options);
  const base = site.href.replace(/\/+$/, "");
  // A server under a path has that path in its http URLs, and not in its ssh ones.
  const prefix = url.kind === "ssh" ? "" : `${site.pathname.replace(/\/+$/, "")}/`.slice(1);
  const path = url.path.startsWith(prefix) ? url.path.slice(prefix.length) : url.path;
  if (!(kind === "gitea" ? /^[\w.-]+\/[\w.-]+$/ : /^[\w.+-]+(\/[\w.+][\w.+-]*)+$/).test(path)) {
    throw new RadialError(`${url.url} is not a repository; use ${base}/owner/name`);
  }
  const root = options.root ?? base + HOSTED[kind].api;
  if (!clients.has(root)) clients.set(root, new ForgeApi(new HostedLogin(kind, base, env), root));
  const route = kind === "gitea" ? `/repos/${path}` : `/projects/${encodeURIComponent(path)}`;
  return { kind, api: clients.get(root)!, path, route, web: `${base}/${path}` };
}

function siteOf(url: GitUrl, { kind, env, root }: HostedOptions): URL {
  if (root !== undefined) return new URL(root.replace(/\/api\/v\d\/*$/, ""));
  const named = namedSite(kind, env);
  if (named && serves(named, url)) return named;
  return new URL(url.kind.startsWith("http") ? new URL(url.url).origin : `https://${nameOf(url)}`);
}

function namedSite(kind: HostedKind, env: Environment): URL | undefined {
  const { hostVariable } = HOSTED[kind];
  const text = env[hostVariable]?.trim();
  if (!text) return undefined;
  const site = URL.parse(text.includes("://") ? text : `https://${text}`);
  if (site && /^https?:$/.test(site.protocol)) return new URL(site.origin + site.pathname);
  throw new RadialError(`${hostVariable} must be a host or a URL, such as git.acme.example`);
}

function serves(site: URL | undefined, url: GitUrl): boolean {
  return url.kind.startsWith("http") ? site?.host === url.host : site?.hostname === nameOf(url);
}

function nameOf({ host }: GitUrl): string {
  return host.replace(/:\d+$/, "");
}

/**
 * Any member can name any server in a project, so a variable's token goes to one origin alone: the
 * one in the host variable, or the public service. Git's credential helpers keep to an origin too.
 */
class HostedLogin extends ForgeLogin {
  constructor(readonly kind: HostedKind, readonly site: string, env: Environment) {
    const { cloud, cloudToken, token } = HOSTED[kind];
    const { origin, host } = new URL(site);
    const named = namedSite(kind, env)?.origin;
    const variables = [
      ...origin === named ? [token] : [],
      ...origin === `https://${cloud}` && !(named && cloudToken === token) ? [cloudToken] : [],
    ];
    super(host, env, variables, "git's credential helper");
  }

  get remedy(): string {
    const { hostVariable, token, tokenPage, scopes } = HOSTED[this.kind];
    const names = this.variables[0] ?? `${hostVariable}=${this.site} and ${token}`;
    return `make a token with ${scopes} at ${this.site}${tokenPage}, and set ${names}`;
  }

  protected async stored(signal: AbortSignal): Promise<string> {
    const unattended = { GIT_TERMINAL_PROMPT: "0", GIT_ASKPASS: "", GCM_INTERACTIVE: "never" };
    const answer = await tryGit(["credential", "fill"], {
      cwd: "/",
      env: { ...this.env, ...unattended },
      input: `url=${this.site}\n\n`,
      signal: AbortSignal.any([signal, AbortSignal.timeout(STORE_TIMEOUT_MS)]),
    }).catch(() => signal.throwIfAborted());
    return /^password=(.*)$/m.exec(answer?.stdout ?? "")?.[1] ?? "";
  }
}
