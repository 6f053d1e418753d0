import { mkdir } from "node:fs/promises";
import { join } from "node:path";
import writeFileAtomic from "write-file-atomic";
import { RadialError } from "../../../core/errors.ts";
import { type GitUrl, parseGitUrl } from "../../../core/git/url.ts";
import { isolated } from "../../git/environment.ts";
import type { Remote } from "../../git/remote.ts";
import type { HostOptions } from "../driver.ts";
import { shellWord } from "../../../core/text/shell.ts";
import { sshKeygen } from "./key.ts";
import { addressOf, pathOf, type TangledRepository } from "./repository.ts";

export const SSH_CONNECT_SECONDS = 20;
export const SSH_SILENCE_SECONDS = 120;
/** Tangled's own knot takes ssh under the site's name. */
const KNOWN_ENDPOINTS: Record<string, string> = { "knot1.tangled.sh": "ssh://git@tangled.org" };
const KNOWN_HOST_KEYS = [
  "tangled.org ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAII2UShEm/FFPmYZUizaPnIqOJuynoCQpcLhl5PPHd02n",
];

/** Where pushes go, and the keys by which that host is recognised. */
export interface SshTarget {
  url: string;
  knownHosts: string;
}

/** It keeps the listed path, so that no record can steer a push into another repository. */
export function pushUrl(
  listed: GitUrl,
  { knot }: Pick<TangledRepository, "knot">,
  endpoints: Record<string, string> = {},
): GitUrl {
  if (listed.kind === "ssh") return listed;
  const { host, hostname } = new URL(knot.origin);
  const known = new Map(Object.entries({ ...KNOWN_ENDPOINTS, ...endpoints }));
  const endpoint = known.get(host) ?? `ssh://git@${hostname}`;
  return parseGitUrl(`${endpoint}/${pathOf(addressOf(listed))}`);
}

/** A host's key is never taken on first sight: it is built in, configured, or the operator's. */
export async function sshTarget(
  url: GitUrl,
  { host, entry, env }: HostOptions,
  dataDir: string,
  signal: AbortSignal,
): Promise<SshTarget> {
  const { hostname, port } = new URL(`ssh://${url.host}`);
  const bare = hostname.replace(/^\[|\]$/g, "");
  const name = port ? `[${bare}]:${port}` : bare;
  const configured = [...KNOWN_HOST_KEYS, ...entry.hostKeys ?? []];
  const files = [await store(dataDir, `configured-${host}`, configured.join("\n"))];
  if (env.HOME) files.push(join(env.HOME, ".ssh", "known_hosts"));
  const matches = await Promise.all(
    files.map((file) =>
      sshKeygen(["-q", "-F", name, "-f", file], signal).catch((error) => {
        // It exits with a number if the file is missing or lacks the host.
        if (typeof error.code === "number") return "";
        throw error;
      })
    ),
  );
  const knownHosts = matches.join("");
  if (knownHosts !== "") return { url: url.url, knownHosts };
  const scan = `ssh-keyscan ${port ? `-p ${port} ` : ""}${shellWord(bare)}`;
  throw new RadialError(
    `the ssh host key of ${name} is unknown; check what \`${scan}\` prints with the knot's ` +
      `operator, and add it to ~/.ssh/known_hosts or to run.forges["${host}"].hostKeys`,
  );
}

/** Ssh with this key and these hosts, and none of the operator's settings, keys or agent. */
export function sshCommand(keyPath: string, knownHostsPath: string): string {
  const file = (path: string): string =>
    `"${path.replace(/["\\]/g, "\\$&").replaceAll("%", "%%")}"`;
  const options = {
    IdentityFile: file(keyPath),
    IdentitiesOnly: "yes",
    IdentityAgent: "none",
    UserKnownHostsFile: file(knownHostsPath),
    GlobalKnownHostsFile: "/dev/null",
    StrictHostKeyChecking: "yes",
    UpdateHostKeys: "no",
    BatchMode: "yes",
    ConnectTimeout: SSH_CONNECT_SECONDS,
    ServerAliveInterval: SSH_SILENCE_SECONDS / 3,
  };
  const flags = Object.entries(options).flatMap(([name, value]) => ["-o", `${name}=${value}`]);
  return ["ssh", "-F", "/dev/null", ...flags].map(shellWord).join(" ");
}

/** The target as the daemon's own git reaches it. */
export async function sshRemote(
  { url, knownHosts }: SshTarget,
  keyPath: string,
  dataDir: string,
): Promise<Remote> {
  const command = sshCommand(keyPath, await store(dataDir, parseGitUrl(url).host, knownHosts));
  return { url, env: { ...isolated(), GIT_ALLOW_PROTOCOL: "ssh", GIT_SSH_COMMAND: command } };
}

async function store(dataDir: string, name: string, lines: string): Promise<string> {
  const folder = join(dataDir, "tangled", "hosts");
  await mkdir(folder, { recursive: true, mode: 0o700 });
  const path = join(folder, encodeURIComponent(name));
  await writeFileAtomic(path, `${lines}\n`, { fsync: false });
  return path;
}
