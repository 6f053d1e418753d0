import type { GitUrl } from "../../core/git/url.ts";
import type { ForgeHost, HostOptions } from "./driver.ts";
import type { ForgeEntry, ForgeSettings } from "./settings.ts";

const KNOWN_HOSTS: Record<string, ForgeEntry> = {
  "github.com": { kind: "github" },
  "tangled.org": { kind: "tangled" },
};

const FORGES: Record<ForgeEntry["kind"], () => Promise<(options: HostOptions) => ForgeHost>> = {
  git: async () => (await import("./plain.ts")).plainHost,
  github: async () => (await import("./github/github.ts")).githubHost,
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

export async function openHost(options: HostOptions): Promise<ForgeHost> {
  return (await FORGES[options.entry.kind]())(options);
}
