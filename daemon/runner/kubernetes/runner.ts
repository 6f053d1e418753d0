import { randomBytes } from "node:crypto";
import { createReadStream, createWriteStream } from "node:fs";
import { mkdir, readdir } from "node:fs/promises";
import { join } from "node:path";
import { pipeline } from "node:stream/promises";
import { abortable } from "../../../core/abortable.ts";
import { RadialError, UnavailableError } from "../../../core/errors.ts";
import { addressesOf } from "../../../core/network/names.ts";
import { Egress } from "../../egress/egress.ts";
import { Endpoint } from "../endpoint.ts";
import { advertisedHost, TcpGate } from "../gate.ts";
import { CHECKOUT } from "../layout.ts";
import { Leftovers } from "../leftovers.ts";
import { Pool } from "../pool.ts";
import { removeTree } from "../../remove-tree.ts";
import type { Runner, Sandbox, SandboxSpec } from "../runner.ts";
import { SupervisedSandbox } from "../sandbox.ts";
import type { RunnerOptions } from "../settings.ts";
import { explainStartFailure, findSidecar, type SidecarBinary } from "../sidecar-binary.ts";
import { Supervisor } from "../supervisor.ts";
import { archive } from "./archive.ts";
import { Cluster } from "./cluster.ts";
import { execInPod, feedPod } from "./exec.ts";
import { COMMAND, CONTAINER, LABEL, podLabels, sandboxJob } from "./job.ts";
import { removeJob, runningPod, whyLost } from "./pods.ts";
import { checkPolicies } from "./policy.ts";

/** For copying the sidecar into a running pod, and starting it. */
const SET_UP_TIMEOUT_MS = 300_000;

export async function openKubernetesRunner(options: RunnerOptions): Promise<Runner> {
  const { turnTransport, turnListen, network, kubernetes } = options.settings;
  if (turnTransport === "unix" || turnTransport === "stream" || network) {
    const key = network ? "run.network" : `run.turnTransport "${turnTransport}"`;
    throw new RadialError(`${key} is for Docker only; leave it out with the kubernetes runner`);
  }
  const gateHost = advertisedHost(turnListen);
  if (!gateHost) {
    throw new RadialError(
      `pods cannot reach radiald at ${turnListen.address}; set run.turnListen.address to one ` +
        "that they can, or name its Service in run.turnListen.advertise",
    );
  }
  const cluster = new Cluster(kubernetes);
  const sidecar = await findSidecar(options.sidecar);
  return new KubernetesRunner(options, cluster, sidecar, gateHost, await daemonId(options.dataDir));
}

/** Daemons that share a namespace may have one path, so a data directory has a random name too. */
async function daemonId(dataDir: string): Promise<string> {
  const names = join(dataDir, "cluster-id");
  await mkdir(names, { recursive: true, mode: 0o700 });
  if ((await readdir(names)).length === 0) await mkdir(join(names, randomBytes(8).toString("hex")));
  return (await readdir(names)).sort().at(-1)!;
}

class KubernetesRunner implements Runner {
  readonly owner = undefined;
  readonly platform: string;
  readonly #prefix = `radial-${randomBytes(4).toString("hex")}-`;
  readonly #gate: TcpGate;
  readonly #egress: Egress;
  readonly #leftovers: Leftovers;
  readonly #pool: Pool<SupervisedSandbox>;
  #started = 0;

  constructor(
    private readonly options: RunnerOptions,
    private readonly cluster: Cluster,
    private readonly sidecar: SidecarBinary,
    private readonly gateHost: string,
    private readonly daemon: string,
  ) {
    const { settings, log } = options;
    this.platform = `kubernetes-${sidecar.arch}`;
    this.#gate = new TcpGate(settings.turnListen);
    this.#egress = new Egress(settings, options.env);
    this.#leftovers = new Leftovers(log);
    this.#pool = new Pool({ ...settings.sandbox, log, start: this.#start.bind(this) });
  }

  async inspect(image: string, signal: AbortSignal): Promise<string[]> {
    await this.#checkPolicy("turn", signal);
    await this.#checkPolicy("check", signal);
    await this.#createJob(`${this.#prefix}0`, { image, purpose: "turn" }, "All");
    return [
      `cluster: ${this.cluster.server}, namespace ${this.cluster.namespace}`,
      `image: ${image}, which the nodes pull`,
      `sidecar: ${this.sidecar.path}, over TCP to ${this.gateHost}`,
      `network: ${this.#egress.description}`,
    ];
  }

  async sweep(signal: AbortSignal): Promise<void> {
    const { batch, namespace } = this.cluster;
    const request = { namespace, labelSelector: `${LABEL.daemon}=${this.daemon}` };
    const jobs = await this.cluster.ask(
      (options) => batch.listNamespacedJob(request, options),
      signal,
    );
    const orphans = jobs.items.map(({ metadata }) => metadata!.name!)
      .filter((name) => !name.startsWith(this.#prefix));
    await abortable(Promise.all(orphans.map((name) => this.#remove(name))), signal);
  }

  warm(spec: SandboxSpec): void {
    this.#pool.warm(spec);
  }

  /** The policy may have gone since a warm sandbox started, so it is checked at each hand-out. */
  async acquire(spec: SandboxSpec, signal: AbortSignal): Promise<Sandbox> {
    await this.#checkPolicy(spec.purpose, signal);
    return await this.#pool.acquire(spec, signal);
  }

  async close(): Promise<void> {
    await Promise.all([this.#pool.close(), this.#gate.close()]);
    await this.#leftovers.close();
  }

  async #checkPolicy(purpose: string, signal: AbortSignal): Promise<void> {
    const { egress, blockedRanges, kubernetes, turnListen: { port } } = this.options.settings;
    if (egress === "open" && blockedRanges.length === 0) return;
    const { networking, namespace } = this.cluster;
    const { items } = await this.cluster.ask(
      (options) => networking.listNamespacedNetworkPolicy({ namespace }, options),
      signal,
    );
    checkPolicies(items, kubernetes.networkPolicy, podLabels(this.daemon, purpose), {
      port,
      blockedRanges,
    });
  }

  /** Takes no signal: a call that is abandoned may still succeed, after its Job's removal. */
  async #createJob(name: string, spec: SandboxSpec, dryRun?: "All"): Promise<void> {
    const { batch, namespace } = this.cluster;
    const identity = { name, daemon: this.daemon, arch: this.sidecar.arch };
    const body = sandboxJob(identity, spec, this.options.settings);
    await this.cluster.ask((options) =>
      batch.createNamespacedJob({ namespace, body, dryRun }, options)
    );
  }

  async #start(spec: SandboxSpec, cancelled: AbortSignal): Promise<SupervisedSandbox> {
    const { cluster, options: { settings, log } } = this;
    const id = this.#prefix + ++this.#started;
    const endpoint = new Endpoint(this.#egress);
    let supervisor: Supervisor | undefined;
    try {
      await this.#createJob(id, spec);
      const timeoutMs = settings.kubernetes.startTimeoutMs;
      const { pod, imageId } = await runningPod(cluster, id, { timeoutMs, log }, cancelled);
      const signal = AbortSignal.any([cancelled, AbortSignal.timeout(SET_UP_TIMEOUT_MS)]);
      const loader = { pod, container: CONTAINER.loader };
      const binary = () => createReadStream(this.sidecar.path);
      await feedPod(cluster, loader, COMMAND.receiveSidecar, binary, signal);
      supervisor = await this.#supervise(id, pod, spec, signal);
      await abortable(supervisor.ready, signal);
      // A pod has no DNS.
      const [address] = await addressesOf(this.gateHost, { proxied: false });
      const gate = await endpoint.listenBehind(this.#gate, address);
      await endpoint.open(supervisor, gate, signal);
      return new SupervisedSandbox({
        id,
        imageId,
        purpose: spec.purpose,
        supervisor,
        endpoint,
        async deliver(dir, parent, { giveBack }, signal) {
          const command = COMMAND.receiveCheckout(`${parent}/${CHECKOUT}`);
          await feedPod(cluster, loader, command, () => archive(dir), signal);
          if (giveBack) giveBack();
          else await removeTree(dir);
        },
        // The daemon keeps a toolchain as an archive, which only pods unpack.
        async attachTools(paths, signal) {
          await Promise.all(
            paths.map((path) =>
              feedPod(cluster, loader, COMMAND.receiveTools, () => createReadStream(path), signal)
            ),
          );
        },
        async saveTools(name, to, signal) {
          const tar = await execInPod(cluster, loader, COMMAND.sendTools(name), signal);
          try {
            await pipeline(tar.stdout, createWriteStream(to, { flush: true }), { signal });
            const { succeeded, stderr } = await tar.ended;
            if (!succeeded) {
              throw new UnavailableError(`cannot copy ${name} from ${pod}: ${stderr}`);
            }
          } finally {
            tar.close();
          }
        },
        remove: () => this.#remove(id),
      });
    } catch (error) {
      supervisor?.close(error as Error);
      await endpoint.close();
      await this.#remove(id);
      if ((error as Error).name !== "TimeoutError") throw error;
      throw new UnavailableError(`the sidecar did not start in the pod of ${id}; check its node`);
    }
  }

  async #supervise(
    id: string,
    pod: string,
    { image }: SandboxSpec,
    signal: AbortSignal,
  ): Promise<Supervisor> {
    const place = { pod, container: CONTAINER.sandbox };
    const child = await execInPod(this.cluster, place, COMMAND.supervise, signal);
    return new Supervisor({
      output: child.stdout,
      send: (bytes) => void child.write(bytes),
      close: child.close,
      explain: async (greeted) => {
        const { stderr } = await child.ended;
        return !greeted && stderr ? explainStartFailure(image, stderr) : whyLost(this.cluster, id);
      },
    });
  }

  #remove(name: string): Promise<void> {
    return this.#leftovers.remove(name, () => removeJob(this.cluster, name));
  }
}
