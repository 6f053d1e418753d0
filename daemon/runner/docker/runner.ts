import { randomBytes } from "node:crypto";
import { chmod, chown, lstat, mkdir, readdir, realpath, rename, writeFile } from "node:fs/promises";
import { basename, join } from "node:path";
import type Dockerode from "dockerode";
import { RadialError } from "../../../core/errors.ts";
import type { Via } from "../../../core/sidecar/supervision.ts";
import { Egress } from "../../egress/egress.ts";
import { abortable } from "../../../core/abortable.ts";
import { Endpoint } from "../endpoint.ts";
import { TcpGate } from "../gate.ts";
import { CHECKOUT, INSIDE, toolsDirectory } from "../layout.ts";
import { Leftovers } from "../leftovers.ts";
import { Pool } from "../pool.ts";
import { removeTree } from "../../remove-tree.ts";
import type { Runner, Sandbox, SandboxSpec } from "../runner.ts";
import { SupervisedSandbox } from "../sandbox.ts";
import type { RunnerOptions, RunnerSettings } from "../settings.ts";
import { findSidecar, sharedCopy } from "../sidecar-binary.ts";
import type { Supervisor } from "../supervisor.ts";
import {
  confinement,
  ENGINE_HOST,
  guardImageOf,
  hostNetworkRefused,
  sandboxUser,
  transport,
  type User,
} from "./confinement.ts";
import { bind, Containers, missingImage } from "./containers.ts";
import { findEngine } from "./engine.ts";
import { Guard } from "./guard.ts";
import { movePreserved, notePreserved } from "./preserve.ts";

const HOSTS = "/etc/hosts";
const LOOPBACK_NAMES = "127.0.0.1 localhost\n::1 localhost ip6-localhost ip6-loopback\n";

export async function openDockerRunner(options: RunnerOptions): Promise<Runner> {
  const engine = await findEngine({ env: options.env });
  const sidecar = await findSidecar(options.sidecar);
  if (sidecar.arch !== engine.arch) {
    throw new RadialError(
      `${sidecar.path} is for ${sidecar.arch} but the engine runs ${engine.arch}; ` +
        `set RADIAL_SIDECAR to the sidecar for linux-${engine.arch}`,
    );
  }
  await mkdir(join(options.dataDir, "sandboxes"), { recursive: true, mode: 0o700 });
  await mkdir(toolsDirectory(options.dataDir), { recursive: true });
  await chmod(toolsDirectory(options.dataDir), 0o755);
  const dataDir = await realpath(options.dataDir);
  const path = engine.virtual ? await sharedCopy(sidecar.path, dataDir) : sidecar.path;
  const run = randomBytes(4).toString("hex");
  return new DockerRunner(options, new Containers(engine, { dataDir, run, sidecar: path }));
}

class DockerRunner implements Runner {
  readonly owner: User | undefined;
  readonly platform: string;
  readonly #user: User;
  readonly #settings: RunnerSettings;
  readonly #containers: Containers;
  /** Holds a directory for each sandbox, named as its container is. */
  readonly #root: string;
  readonly #prefix: string;
  readonly #transport: ReturnType<typeof transport>;
  readonly #egress: Egress;
  readonly #gate: TcpGate;
  readonly #leftovers: Leftovers;
  readonly #guard: Guard | undefined;
  readonly #pool: Pool<SupervisedSandbox>;
  /** Docker spends almost half of a container's start on a network, even on one that is `none`. */
  readonly #unwired: boolean;
  #started = 0;

  constructor({ settings, env, log }: RunnerOptions, containers: Containers) {
    const { user, owner } = sandboxUser(containers.engine);
    const guardImage = guardImageOf(settings);
    this.owner = owner;
    this.platform = `docker-${containers.engine.arch}`;
    this.#user = user;
    this.#unwired = (settings.network ?? "none") === "none" && containers.engine.ownLoopback;
    this.#settings = settings;
    this.#containers = containers;
    this.#root = join(containers.ownership.dataDir, "sandboxes");
    this.#prefix = `radial-${containers.ownership.run}-`;
    this.#transport = transport(settings, containers.engine);
    this.#egress = new Egress(settings, env);
    this.#gate = new TcpGate(settings.turnListen);
    this.#leftovers = new Leftovers(log);
    if (guardImage) {
      this.#guard = new Guard(containers, this.#leftovers, guardImage, settings.blockedRanges);
    }
    this.#pool = new Pool({ ...settings.sandbox, log, start: this.#start.bind(this) });
  }

  async inspect(image: string, signal: AbortSignal): Promise<string[]> {
    const { engine, ownership } = this.#containers;
    const { network, turnListen } = this.#settings;
    const find = <T>(lookUp: Promise<T>, missing: Error): Promise<T> => {
      const found = lookUp.catch((error) => {
        throw error.statusCode === 404 ? missing : error;
      });
      return abortable(this.#containers.ask(() => found), signal);
    };
    for (const name of new Set([image, this.#guard?.image ?? image])) {
      await find(engine.docker.getImage(name).inspect(), missingImage(name));
    }
    if (network) {
      const { Driver } = await find(
        engine.docker.getNetwork(network).inspect(),
        new RadialError(`the engine has no network ${network}; create it, or change run.network`),
      );
      if (Driver === "host") throw hostNetworkRefused(network);
    }
    const carrier = typeof this.#transport === "object"
      ? `TCP on ${turnListen.address}`
      : { socket: "a Unix socket", stream: "the container's stream" }[this.#transport];
    return [
      `engine: ${engine.description}`,
      `image: ${image}, as user ${this.#user.uid}`,
      `sidecar: ${ownership.sidecar}, over ${carrier}`,
      `network: ${this.#egress.description}`,
    ];
  }

  async sweep(signal: AbortSignal): Promise<void> {
    const orphans = await abortable(this.#containers.orphans(), signal);
    const directories = (await readdir(this.#root)).filter((name) =>
      !name.startsWith(this.#prefix)
    );
    await abortable(Promise.all(orphans.map((id) => this.#remove(id))), signal);
    await abortable(Promise.all(directories.map((name) => this.#remove(name))), signal);
  }

  warm(spec: SandboxSpec): void {
    this.#pool.warm(spec);
  }

  acquire(spec: SandboxSpec, signal: AbortSignal): Promise<Sandbox> {
    return this.#pool.acquire(spec, signal);
  }

  async close(): Promise<void> {
    await Promise.all([this.#pool.close(), this.#guard?.close(), this.#gate.close()]);
    await this.#leftovers.close();
  }

  async #start(spec: SandboxSpec, signal: AbortSignal): Promise<SupervisedSandbox> {
    const id = this.#prefix + ++this.#started;
    const outside = (path: string): string => join(this.#root, id, basename(path));
    const endpoint = new Endpoint(this.#egress);
    let supervisor: Supervisor | undefined;
    try {
      this.#guard?.prepare();
      supervisor = await this.#containers.start({
        ...spec,
        name: id,
        user: `${this.#user.uid}:${this.#user.gid}`,
        // Claude Code runs unattended as root only if it is told that it is in a sandbox.
        env: [`HOME=${INSIDE.home}`, ...this.#user.uid === 0 ? ["IS_SANDBOX=1"] : []],
        host: await this.#prepareHost(spec, outside),
        unwired: this.#unwired,
      }, signal);

      const { Image: imageId, State, NetworkSettings } = await this.#containers.inspect(id);
      if (NetworkSettings.Networks?.host) throw hostNetworkRefused(this.#settings.network);
      await this.#guard?.protect(id, State.Pid, signal);

      await endpoint.open(supervisor, await this.#listen(endpoint, outside), signal);
      let salvage: (() => Promise<void>) | undefined;
      return new SupervisedSandbox({
        id,
        imageId,
        purpose: spec.purpose,
        supervisor,
        endpoint,
        async deliver(dir, parent, { writable, giveBack }): Promise<void> {
          const place = join(outside(parent), CHECKOUT);
          await rename(dir, place);
          if (!writable && giveBack) salvage = () => rename(place, dir).then(giveBack, () => {});
        },
        // Every toolchain is mounted already, so a warm sandbox suits any project.
        attachTools: () => Promise.resolve(),
        saveTools: async (name, to) => {
          await this.#containers.remove(id);
          const made = join(outside(INSIDE.tools), name);
          if (!(await lstat(made)).isDirectory()) throw new RadialError(`${name} is no folder`);
          await rename(made, to);
        },
        preserve: (inside, to) => notePreserved(join(this.#root, id), { inside, to }),
        outside: (inside) => join(this.#root, id, inside),
        remove: () => this.#remove(id, salvage),
      });
    } catch (error) {
      supervisor?.close(error as Error);
      await endpoint.close();
      await this.#remove(id);
      throw error;
    }
  }

  async #listen(endpoint: Endpoint, outside: (path: string) => string): Promise<Via> {
    const via = this.#transport;
    if (typeof via === "object") return await endpoint.listenBehind(this.#gate, via.host);
    if (via === "socket") {
      await endpoint.listenAt(join(outside(INSIDE.run), basename(INSIDE.socket)));
    }
    return via;
  }

  /** Makes the directories that a sandbox mounts, which stay empty until it has a turn. */
  async #prepareHost(
    { purpose }: SandboxSpec,
    outside: (path: string) => string,
  ): Promise<Dockerode.HostConfig> {
    const installs = purpose === "install";
    const writable: string[] = [INSIDE.writable, ...installs ? [INSIDE.tools] : []];
    const shared = [...writable, INSIDE.readOnly];
    const scratch: string[] = [INSIDE.forge];
    const via = this.#transport;
    (via === "socket" ? shared : scratch).push(INSIDE.run);
    for (const path of shared) {
      await mkdir(outside(path), { recursive: true });
      await chmod(outside(path), 0o755);
      if (this.owner && writable.includes(path)) {
        await chown(outside(path), this.owner.uid, this.owner.gid);
      }
    }
    if (this.#unwired) {
      await writeFile(outside(HOSTS), LOOPBACK_NAMES);
      await chmod(outside(HOSTS), 0o644);
      shared.push(HOSTS);
    }
    const { engine, ownership: { dataDir } } = this.#containers;
    const unnamed = typeof via === "object" && via.host === ENGINE_HOST && !engine.virtual;
    return {
      ...confinement(this.#settings, engine, this.#user, scratch),
      Mounts: [
        ...shared.map((path) => bind(outside(path), path, { writable: writable.includes(path) })),
        ...installs ? [] : [bind(toolsDirectory(dataDir), INSIDE.tools, { writable: false })],
      ],
      ExtraHosts: unnamed ? [`${ENGINE_HOST}:host-gateway`] : [],
    };
  }

  /** The container goes first, so that nothing changes its files while they are removed. */
  #remove(name: string, salvage?: () => Promise<void>): Promise<void> {
    return this.#leftovers.remove(name, async () => {
      // What is preserved does not wait for an engine that is down: the next attempt looks for it.
      await this.#containers.remove(name).finally(() => movePreserved(join(this.#root, name)));
      await salvage?.();
      await removeTree(join(this.#root, name));
    });
  }
}
