import { generateKeyPairSync } from "node:crypto";
import { existsSync, mkdtempSync, readFileSync } from "node:fs";
import { rm } from "node:fs/promises";
import { join } from "node:path";
import process from "node:process";
import * as k8s from "@kubernetes/client-node";
import { ROOT } from "../../rig/cache.ts";
import { Child, output } from "../../rig/child.ts";
import { startTestHost } from "../../rig/host.ts";
import { program } from "../../rig/programs.ts";
import { writeFiles } from "../../rig/temp.ts";
import { until } from "../../rig/until.ts";
import { startNode } from "./node.ts";

export const NAMESPACE = "radial-turns";
const SERVER = { conda: "kubernetes-server=1.34" };

/** A real control plane and one node on a test host, with the shipped manifests applied. */
export async function startCluster() {
  await using stack = new AsyncDisposableStack();
  // Not TMPDIR, which is too long for the runtime's sockets.
  const root = mkdtempSync("/tmp/radial-cluster-");
  stack.defer(() => rm(root, { recursive: true }));
  const host = stack.use(await startTestHost());
  const server = `https://${host.address}:6443`;
  const authority = join(root, "apiserver.crt");
  const kubeconfig = (name: string, token: string): string => {
    const config = {
      clusters: [{ name, cluster: { server, "certificate-authority": authority } }],
      users: [{ name, user: { token } }],
      contexts: [{ name, context: { cluster: name, user: name } }],
      "current-context": name,
    };
    writeFiles(root, { [`${name}.json`]: JSON.stringify(config) });
    return join(root, `${name}.json`);
  };
  const adminToken = crypto.randomUUID();
  const adminConfig = kubeconfig("admin", adminToken);
  const { privateKey } = generateKeyPairSync("ec", { namedCurve: "P-256" });
  writeFiles(root, {
    "tokens.csv": `${adminToken},admin,admin,system:masters\n`,
    "signing.key": privateKey.export({ type: "sec1", format: "pem" }),
  });

  const services: Child[] = [];
  const start = (command: string[]): Child => {
    const env = { PATH: `${process.env.PATH}:/usr/sbin:/sbin` };
    const words = ["setpriv", "--pdeathsig", "KILL", ...command];
    const child = new Child(host.command(words), { env, cwd: root });
    services.push(child);
    return stack.adopt(child, async () => void await child.stop("SIGKILL"));
  };
  const logs = () => services.map(({ output }) => output.slice(-3000)).join("\n\n");
  const wait = <T>(what: string, condition: () => T | Promise<T>) =>
    until(condition, { what: () => `${what}:\n${logs()}` });

  start([await program("etcd", { conda: "etcd" }), "--unsafe-no-fsync", "--log-level=error"]);
  start([
    await program("kube-apiserver", SERVER),
    "--etcd-servers=http://127.0.0.1:2379",
    `--cert-dir=${root}`,
    `--advertise-address=${host.address}`,
    "--token-auth-file=tokens.csv",
    "--authorization-mode=RBAC",
    `--service-account-issuer=${server}`,
    "--service-account-key-file=signing.key",
    "--service-account-signing-key-file=signing.key",
    "--service-cluster-ip-range=10.96.0.0/24",
    "--kubelet-preferred-address-types=InternalIP",
  ]);
  await wait("the API server's certificate", () => existsSync(authority));
  const config = new k8s.KubeConfig();
  config.loadFromFile(adminConfig);
  const core = config.makeApiClient(k8s.CoreV1Api);
  const objects = k8s.KubernetesObjectApi.makeApiClient(config);
  // The controller manager exits unless the server is healthy within seconds of its start.
  const health = ["curl", "-fsS", "--noproxy", "*", "--cacert", authority, `${server}/healthz`];
  await wait("the API server", () => output(health));

  const flags = [`--kubeconfig=${adminConfig}`, "--leader-elect=false", "--secure-port=0"];
  start([await program("kube-scheduler", SERVER), ...flags]);
  start([
    await program("kube-controller-manager", SERVER),
    ...flags,
    "--controllers=job,garbagecollector,ttl-after-finished,serviceaccount",
    "--flex-volume-plugin-dir=plugins",
  ]);
  const kubelet = await program("kubelet", SERVER);
  await startNode({ root, kubelet, adminConfig, address: host.address, stack, start });

  for (const file of ["sandboxes.yaml", "radiald.yaml"]) {
    const text = readFileSync(join(ROOT, "deploy/kubernetes", file), "utf8");
    for (const object of k8s.loadAllYaml(text)) await objects.create(object);
  }
  await wait("the node", async () => {
    const [node] = (await core.listNode()).items;
    if (!node.status.conditions.some((c) => c.type === "Ready" && c.status === "True")) return;
    // The controller that lifts a new node's taint is not among those started.
    return core.replaceNode({ name: node.metadata.name, body: { ...node, spec: {} } });
  });
  await wait(
    "the controllers",
    () => core.readNamespacedServiceAccount({ name: "default", namespace: NAMESPACE }),
  );
  const { status } = await core.createNamespacedServiceAccountToken({
    name: "radiald",
    namespace: "radial",
    body: { spec: { audiences: [] } },
  });
  const kept = stack.move();
  return {
    host,
    core,
    objects,
    logs,
    batch: config.makeApiClient(k8s.BatchV1Api),
    /** The `run` settings of a daemon in the rig that has only the manifests' rights. */
    run: {
      runner: "kubernetes" as const,
      turnListen: { address: host.gateway },
      kubernetes: { kubeconfig: kubeconfig("radiald", status.token), reserveCpus: 0.01 },
    },
    [Symbol.asyncDispose]: () => kept.disposeAsync(),
  };
}
