import { createHash } from "node:crypto";
import { existsSync, readFileSync } from "node:fs";
import { homedir } from "node:os";
import { join } from "node:path";
import process from "node:process";
import Dockerode from "dockerode";
import { codeOf, messageOf, RadialError, UnavailableError } from "../../../core/errors.ts";

const ANSWER_TIMEOUT_MS = 20_000;

export interface Engine {
  docker: Dockerode;
  /** In the form that `DOCKER_HOST` takes. */
  host: string;
  /** One line: what it is, and how it was found. */
  description: string;
  /** As Node names it, such as `x64` or `arm64`. */
  arch: string;
  cpus: number;
  podman: boolean;
  /** Its containers have a loopback even if it sets up no network. Under gVisor they would not. */
  ownLoopback: boolean;
  /** It confines containers with SELinux. */
  selinux: boolean;
  /** Root in its containers is the user who runs it. */
  rootless: boolean;
  /** It gives containers user ids that no user of this machine has. */
  remapsUsers: boolean;
  /** It runs in a virtual machine, whose containers cannot use this machine's Unix sockets. */
  virtual: boolean;
}

type Env = Record<string, string | undefined>;

export interface Candidate {
  host: string;
  source: string;
}

/** The engine that the user chose, or else the first that answers at a usual place. */
export async function findEngine(
  { env = process.env, signal }: { env?: Env; signal?: AbortSignal } = {},
): Promise<Engine> {
  let failure: unknown;
  for (const candidate of engineCandidates(env)) {
    try {
      return await connect(candidate, env, signal);
    } catch (error) {
      signal?.throwIfAborted();
      failure ??= error;
    }
  }
  throw failure ?? new UnavailableError(
    "found no Docker engine at DOCKER_HOST, in a docker context, or at the sockets of Docker, " +
      "Docker Desktop, rootless Docker or Podman; start one, or set DOCKER_HOST",
  );
}

/** Where to look, in order. A choice that the user made is the only candidate. */
export function engineCandidates(env: Env): Candidate[] {
  const chosen = env.DOCKER_HOST?.trim()
    ? { host: env.DOCKER_HOST.trim(), source: "DOCKER_HOST" }
    : currentContext(env);
  return chosen ? [chosen] : usualPlaces(env);
}

function currentContext(env: Env): Candidate | undefined {
  const directory = env.DOCKER_CONFIG ?? join(env.HOME ?? homedir(), ".docker");
  const name = env.DOCKER_CONTEXT || readJson(join(directory, "config.json"))?.currentContext;
  if (!name || name === "default") return undefined;
  const hash = createHash("sha256").update(name).digest("hex");
  const host = readJson(join(directory, "contexts/meta", hash, "meta.json"))?.Endpoints?.docker
    ?.Host;
  if (host) return { host, source: `docker context ${name}` };
  throw new RadialError(
    `the docker context ${name} does not exist; pick one with \`docker context use\``,
  );
}

function readJson(
  path: string,
): { currentContext?: string; Endpoints?: { docker?: { Host?: string } } } | undefined {
  if (!existsSync(path)) return undefined;
  try {
    return JSON.parse(readFileSync(path, "utf8").trim() || "{}");
  } catch (error) {
    throw new RadialError(`cannot read ${path}: ${messageOf(error)}; fix it, or set DOCKER_HOST`);
  }
}

function usualPlaces(env: Env): Candidate[] {
  if (process.platform === "win32") {
    return [{ host: "npipe:////./pipe/docker_engine", source: "the default pipe" }];
  }
  const home = env.HOME ?? homedir();
  const runtime = env.XDG_RUNTIME_DIR ?? `/run/user/${process.getuid?.()}`;
  return [
    ["/var/run/docker.sock", "the default socket"],
    [join(home, ".docker/run/docker.sock"), "Docker Desktop's socket"],
    [join(home, ".docker/desktop/docker.sock"), "Docker Desktop's socket"],
    [join(runtime, "docker.sock"), "rootless Docker's socket"],
    [join(runtime, "podman/podman.sock"), "Podman's socket"],
    ["/run/podman/podman.sock", "Podman's socket"],
  ].filter(([path]) => existsSync(path)).map(([path, source]) => ({
    host: `unix://${path}`,
    source,
  }));
}

async function connect(
  { host, source }: Candidate,
  env: Env,
  signal?: AbortSignal,
): Promise<Engine> {
  const timeout = AbortSignal.timeout(ANSWER_TIMEOUT_MS);
  const abortSignal = signal ? AbortSignal.any([signal, timeout]) : timeout;
  try {
    const docker = new Dockerode(clientOptions(host, env));
    const get = <T>(path: string): Promise<T> =>
      new Promise((resolve, reject) => {
        const call = { path, method: "GET", abortSignal, statusCodes: { 200: true } };
        docker.modem.dial(call, (error, body) => error ? reject(error) : resolve(body as T));
      });
    const [info, version] = await Promise.all([
      get<
        {
          NCPU: number;
          OperatingSystem: string;
          SecurityOptions?: string[];
          Rootless?: boolean;
          DefaultRuntime?: string;
        }
      >("/info"),
      get<Dockerode.DockerVersion>("/version"),
    ]);
    if (version.Os !== "linux") {
      throw new RadialError(`the engine at ${host} runs ${version.Os} containers; switch to Linux`);
    }
    const security = info.SecurityOptions ?? [];
    // Podman 4 says so only in a field of its own.
    const rootless = security.includes("name=rootless") || info.Rootless === true;
    const desktop = info.OperatingSystem.includes("Docker Desktop");
    const podman = version.Components?.some(({ Name }) => Name.includes("Podman")) ?? false;
    const product = podman ? "Podman" : desktop ? "Docker Desktop, engine" : "Docker";
    return {
      docker,
      host,
      description: `${rootless ? "rootless " : ""}${product} ${version.Version} ` +
        `(linux/${version.Arch}) at ${host}, from ${source}`,
      arch: version.Arch === "amd64" ? "x64" : version.Arch,
      cpus: info.NCPU,
      podman,
      ownLoopback: !podman && info.DefaultRuntime === "runc",
      selinux: security.includes("name=selinux"),
      rootless,
      remapsUsers: security.includes("name=userns"),
      virtual: desktop || process.platform !== "linux",
    };
  } catch (error) {
    if (error instanceof RadialError) throw error;
    const remedy = codeOf(error) === "EACCES"
      ? "add this user to the group that owns the socket (usually docker), and log in again"
      : "start it, or point DOCKER_HOST at one that runs";
    const cause = timeout.aborted ? "timed out" : codeOf(error) ?? messageOf(error).trim();
    throw new UnavailableError(
      `no Docker engine answers at ${host} (${source}): ${cause}; ${remedy}`,
    );
  }
}

/** The client fills gaps from the process's own DOCKER_HOST, so every field is given. */
function clientOptions(host: string, env: Env): Dockerode.DockerOptions {
  const socket = /^(?:unix|npipe):\/\/(.+)/.exec(host);
  if (socket) return { socketPath: socket[1], host: undefined, protocol: "http" };
  const url = URL.parse(host.includes("://") ? host : `tcp://${host}`);
  if (!url?.hostname || !["tcp:", "http:", "https:", "ssh:"].includes(url.protocol)) {
    throw new RadialError(`${host} is not an engine's address; use unix://PATH or tcp://HOST:PORT`);
  }
  const address = { socketPath: undefined, host: url.hostname };
  if (url.protocol === "ssh:") {
    return { ...address, protocol: "ssh", port: url.port || 22, username: url.username };
  }
  const tls = url.protocol === "https:" || Boolean(env.DOCKER_TLS_VERIFY) || url.port === "2376";
  return { ...address, protocol: tls ? "https" : "http", port: url.port || (tls ? 2376 : 2375) };
}
