import type { V1Container, V1Job, V1VolumeMount } from "@kubernetes/client-node";
import { SUPERVISE } from "../../../core/sidecar/supervision.ts";
import { INSIDE, SANDBOX_USER } from "../layout.ts";
import type { SandboxSpec } from "../runner.ts";
import type { RunnerSettings } from "../settings.ts";

export const LABEL = {
  /** What the NetworkPolicy selects. */
  sandbox: { "app.kubernetes.io/name": "radial-sandbox" },
  daemon: "radial/daemon",
  purpose: "radial/purpose",
  id: "radial/sandbox",
};

export const CONTAINER = { sandbox: "sandbox", loader: "loader" };

const FINISHED_JOB_LIFETIME_S = 60;
const SIDECAR_FILE = "/run/radial-sidecar/radial";
const PID_FILE = `${INSIDE.run}/supervisor.pid`;
const LOADER_RESOURCES = { requests: { cpu: "0", memory: "0" }, limits: { memory: "256Mi" } };

/** The commands that the daemon runs in a pod. */
export const COMMAND = {
  receiveSidecar: ["sh", "-c", `cat >${SIDECAR_FILE}`],
  receiveCheckout: (
    path: string,
  ): string[] => ["sh", "-c", 'mkdir "$0" && tar -xf - -C "$0"', path],
  receiveTools: ["tar", "-xf", "-", "-C", INSIDE.tools],
  sendTools: (name: string): string[] => ["tar", "-cf", "-", "-C", INSIDE.tools, name],
  supervise: ["sh", "-c", `echo $$ >${PID_FILE} && exec ${INSIDE.sidecar} ${SUPERVISE}`],
};

/** The init process. It reaps orphans, and ends the pod when the supervisor ends or never comes. */
const WATCH = `waited=0
until [ -s ${PID_FILE} ]; do [ $((waited += 1)) -le "$0" ] || exit 1; sleep 1; done
read -r pid <${PID_FILE}
while kill -0 "$pid" 2>/dev/null; do sleep 1; done; exit 0`;

export function podLabels(daemon: string, purpose: string): Record<string, string> {
  return { ...LABEL.sandbox, [LABEL.daemon]: daemon, [LABEL.purpose]: purpose };
}

/**
 * A pod has two containers. The loader receives the sidecar, the checkout and the toolchains, so
 * that the sandbox can have them on mounts that it cannot write to.
 */
export function sandboxJob(
  { name, daemon, arch }: { name: string; daemon: string; arch: string },
  { image, purpose }: SandboxSpec,
  { sandbox: { memoryMb, cpus }, kubernetes }: RunnerSettings,
): V1Job {
  const labels = { ...podLabels(daemon, purpose), [LABEL.id]: name };
  const scratch = { home: INSIDE.home, tmp: "/tmp", forge: INSIDE.forge, run: INSIDE.run };
  const checkouts = (readOnly: boolean): V1VolumeMount[] => [
    { name: "writable", mountPath: INSIDE.writable },
    { name: "read-only", mountPath: INSIDE.readOnly, readOnly },
    { name: "tools", mountPath: INSIDE.tools, readOnly: readOnly && purpose !== "install" },
  ];
  const common = {
    image,
    imagePullPolicy: "IfNotPresent",
    workingDir: "/",
    securityContext: {
      allowPrivilegeEscalation: false,
      readOnlyRootFilesystem: true,
      capabilities: { drop: ["ALL"] },
    },
  };
  const loader: V1Container = {
    ...common,
    name: CONTAINER.loader,
    restartPolicy: "Always",
    command: ["sh", "-c", "trap exit TERM; sleep infinity & wait"],
    // The file must exist before the sandbox mounts it. It is filled in place later.
    lifecycle: {
      postStart: { exec: { command: ["sh", "-c", ': >>"$0" && chmod 755 "$0"', SIDECAR_FILE] } },
    },
    resources: LOADER_RESOURCES,
    volumeMounts: [...checkouts(false), { name: "sidecar", mountPath: "/run/radial-sidecar" }],
  };
  const sandbox: V1Container = {
    ...common,
    name: CONTAINER.sandbox,
    // Kubernetes reads `$(` as the start of a variable of its own, and `$$` as `$`.
    command: [
      "sh",
      "-c",
      WATCH.split("$").join("$$"),
      `${Math.ceil(kubernetes.startTimeoutMs / 1000)}`,
    ],
    env: [{ name: "HOME", value: INSIDE.home }],
    resources: {
      requests: {
        cpu: `${Math.min(kubernetes.reserveCpus, cpus ?? Infinity)}`,
        memory: `${Math.min(kubernetes.reserveMemoryMb, memoryMb)}Mi`,
      },
      limits: { memory: `${memoryMb}Mi`, ...cpus && { cpu: `${cpus}` } },
    },
    volumeMounts: [
      ...checkouts(true),
      ...Object.entries(scratch).map(([name, mountPath]) => ({ name, mountPath })),
      { name: "sidecar", mountPath: INSIDE.sidecar, subPath: "radial", readOnly: true },
    ],
  };
  const onDisk = { sizeLimit: `${kubernetes.diskMb}Mi` };
  const inMemory = { medium: "Memory", sizeLimit: `${memoryMb}Mi` };
  return {
    metadata: { name, labels },
    spec: {
      backoffLimit: 0,
      ttlSecondsAfterFinished: FINISHED_JOB_LIFETIME_S,
      template: {
        metadata: { labels },
        spec: {
          restartPolicy: "Never",
          terminationGracePeriodSeconds: 1,
          automountServiceAccountToken: false,
          enableServiceLinks: false,
          // The policy drops queries. With nothing to ask, a look-up fails at once instead.
          dnsPolicy: "None",
          dnsConfig: { nameservers: ["127.0.0.1"] },
          securityContext: {
            runAsNonRoot: true,
            runAsUser: SANDBOX_USER.uid,
            runAsGroup: SANDBOX_USER.gid,
            seccompProfile: { type: "RuntimeDefault" },
          },
          nodeSelector: {
            "kubernetes.io/os": "linux",
            "kubernetes.io/arch": arch === "x64" ? "amd64" : arch,
            ...kubernetes.nodeSelector,
          },
          tolerations: kubernetes.tolerations,
          runtimeClassName: kubernetes.runtimeClass,
          imagePullSecrets: kubernetes.imagePullSecrets.map((name) => ({ name })),
          initContainers: [loader],
          containers: [sandbox],
          volumes: [
            ...["writable", "read-only", "tools", "sidecar"].map((name) => ({
              name,
              emptyDir: onDisk,
            })),
            ...Object.keys(scratch).map((name) => ({ name, emptyDir: inMemory })),
          ],
        },
      },
    },
  };
}
