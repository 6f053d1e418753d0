import { kindNamed } from "../../core/forge/hosted.ts";
import type { Environment } from "../../core/git/run.ts";
import type { GitUrl } from "../../core/git/url.ts";
import type { ForgeHost, HostOptions } from "./driver.ts";
import type { ForgeEntry, ForgeSettings } from "./settings.ts";

const KNOWN_HOSTS: Record<string, ForgeEntry> = {
  "codeberg.org": { kind: "gitea" },
  "github.com": { kind: "github" },
  "gitlab.com": { kind: "gitlab" },
  "tangled.org": { kind: "tangled" },
};

const FORGES: Record<ForgeEntry["kind"], () => Promise<(options: HostOptions) => ForgeHost>> = {
  git: async () => (await import("./plain.ts")).plainHost,
  gitea: async () => (await import("./hosted/hosted.ts")).hostedHost,
  github: async () => (await import("./github/github.ts")).githubHost,
  gitlab: async () => (await import("./hosted/hosted.ts")).hostedHost,
  tangled: async () => (await import("./tangled/tangled.ts")).tangledHost,
};

/** What runs at a repository's host. An ssh port does not make it another forge. */
export function forgeOf(
  repository: GitUrl,
  forges: ForgeSettings["forges"],
): Pick<HostOptions, "host" | "entry"> {
  const named = new Map(Object.entries({ ...KNOWN_HOSTS, ...forges }));
  const hosts = [repository.host];
  if (repository.kind === "ssh") hosts.push(repository.host.replace(/:\d+$/, ""));
  const host = hosts.find((name) => named.has(name)) ?? repository.host;
  return { host, entry: named.get(host) ?? { kind: "git" } };
}

/** What `run.forges` lacks for a server that `GITEA_HOST` or `GITLAB_HOST` names. */
export function forgeToAdd(
  repository: GitUrl,
  forges: ForgeSettings["forges"],
  env: Environment,
): Pick<HostOptions, "host" | "entry"> | undefined {
  const { host, entry } = forgeOf(repository, forges);
  const unknown = entry.kind === "git" && !Object.hasOwn(forges, host);
  const kind = unknown && repository.kind !== "local" ? kindNamed(repository, env) : undefined;
  return kind && { host, entry: { kind } };
}

export async function openHost(options: HostOptions): Promise<ForgeHost> {
  return (await FORGES[options.entry.kind]())(options);
}
