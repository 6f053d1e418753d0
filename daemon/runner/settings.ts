import { z } from "zod";
import { egressSettings } from "../egress/settings.ts";

const MAX_WARM_SANDBOXES = 32;

const name = z.string().trim().min(1);

const network = name.refine(
  (text) => !/^(host$|container:|ns:)/i.test(text),
  "a sandbox may not share the network of the host or of another container; " +
    "name a bridge network, or leave this out",
);

const turnListen = z.strictObject({
  address: z.string().trim().refine(
    (text) => z.union([z.ipv4(), z.ipv6()]).safeParse(text).success,
    "expected an IP address, such as 172.17.0.1",
  ).default("127.0.0.1").describe("The IP address to listen on."),
  port: z.int().min(0).max(65535).default(0).describe("The port to listen on; 0 picks a free one."),
  advertise: name.optional().describe(
    "The name or address that sandboxes dial, if it differs from the listening address.",
  ),
});

const sandbox = z.strictObject({
  memoryMb: z.int().min(128).default(4096).describe(
    "Memory for one sandbox in MiB, its home and /tmp included.",
  ),
  processes: z.int().min(64).default(1024).describe("Processes and threads in one sandbox."),
  cpus: z.number().min(0.01).optional().describe(
    "Cores that one sandbox may use. Unset, sandboxes share the machine's evenly.",
  ),
  warm: z.int().min(0).max(MAX_WARM_SANDBOXES).default(2).describe(
    "Empty sandboxes kept ready, and standbys for turns and for checks; 0 starts each on demand.",
  ),
  warmIdleMs: z.int().min(1).max(2 ** 31 - 1).default(600_000).describe(
    "After this long without a turn, the standbys go and one warm sandbox is kept.",
  ),
});

const kubernetes = z.strictObject({
  namespace: name.default("radial-turns").describe("The namespace in which Jobs are created."),
  kubeconfig: name.optional().describe(
    "A kubeconfig file. Unset: KUBECONFIG, ~/.kube/config, then the pod's service account.",
  ),
  context: name.optional().describe("The kubeconfig context, if not the current one."),
  networkPolicy: name.default("radial-sandbox").describe(
    "The NetworkPolicy that must keep sandboxes from everything but the daemon.",
  ),
  startTimeoutMs: z.int().min(1000).max(2 ** 31 - 1).default(300_000).describe(
    "How long a pod may take to be scheduled, pull its image and start.",
  ),
  diskMb: z.int().min(128).default(10_240).describe("Disk for one pod's checkout, in MiB."),
  reserveCpus: z.number().min(0).default(0.25).describe(
    "Cores that the scheduler reserves for one sandbox, up to its limit.",
  ),
  reserveMemoryMb: z.int().min(0).default(512).describe(
    "Memory in MiB that the scheduler reserves for one sandbox, up to its limit.",
  ),
  nodeSelector: z.record(name, z.string()).default({}).describe("Labels that a node must have."),
  tolerations: z.array(z.strictObject({
    key: name.optional(),
    operator: z.enum(["Equal", "Exists"]).optional(),
    value: z.string().optional(),
    effect: z.enum(["NoSchedule", "PreferNoSchedule", "NoExecute"]).optional(),
  })).default([]).describe("Taints that a sandbox tolerates."),
  runtimeClass: name.optional().describe("A RuntimeClass for sandboxes, such as gVisor's."),
  imagePullSecrets: z.array(name).default([]).describe("Secrets for pulling the turn image."),
});

const settings = z.object({
  runner: z.enum(["docker", "kubernetes"]).default("docker").describe(
    "Where turns and checks run.",
  ),
  network: network.optional().describe(
    "A Docker network that sandboxes join, to reach all of it but the blocked ranges. Unset, they have none, and go out through the daemon. `host` is refused.",
  ),
  turnTransport: z.enum(["auto", "unix", "stream", "tcp"]).default("auto").describe(
    "How sandboxes reach the daemon. `auto` is a Unix socket on Linux, the container's own " +
      "stream where the engine runs in a virtual machine, and TCP in a cluster. Under Docker, " +
      "`tcp` is the stream unless `run.network` is set.",
  ),
  turnListen: turnListen.prefault({}).describe("Where the token-gated TCP transport listens."),
  ...egressSettings,
  guardImage: name.optional().describe(
    "The image of the privileged container that blocks those ranges if `run.network` is set. It needs sh, " +
      "nsenter and ip, and must be one that you trust with the machine. Unset, Radial's own.",
  ),
  sandbox: sandbox.prefault({}).describe("Limits on one sandbox, and the warm pool."),
  kubernetes: kubernetes.prefault({}).describe("Settings of the `kubernetes` runner."),
});

/** The keys of the `run` section that the runners read. */
export const runnerSettings: typeof settings.shape = settings.shape;

export type RunnerSettings = z.output<typeof settings>;

export interface RunnerOptions {
  settings: RunnerSettings;
  dataDir: string;
  /** The sidecar's binary, if not the one that ships with this program. */
  sidecar?: string;
  /** Where to look for DOCKER_HOST and the like, if not in the process's environment. */
  env?: Record<string, string | undefined>;
  /** For trouble in the background, which no caller is waiting to hear of. */
  log(message: string): void;
}
