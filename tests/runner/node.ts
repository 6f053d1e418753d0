import { mkdirSync } from "node:fs";
import { dirname, join } from "node:path";
import type { Readable } from "node:stream";
import { DEFAULT_IMAGE } from "../../daemon/image/build.ts";
import { CACHE } from "../../rig/cache.ts";
import { Child, output } from "../../rig/child.ts";
import { docker } from "../../rig/docker.ts";
import { program } from "../../rig/programs.ts";
import { writeFiles } from "../../rig/temp.ts";

const PAUSE_IMAGE = `radial-pause:${DEFAULT_IMAGE.split(":")[1]}`;

/** The kubelet insists on these, which belong to the whole machine, so it is shown copies. */
const KERNEL_SETTINGS = {
  "vm/overcommit_memory": 1,
  "vm/panic_on_oom": 0,
  "kernel/panic": 10,
  "kernel/panic_on_oops": 1,
  "kernel/keys/root_maxkeys": 1_000_000,
  "kernel/keys/root_maxbytes": 25_000_000,
};

interface NodeOptions {
  root: string;
  kubelet: string;
  adminConfig: string;
  address: string;
  stack: AsyncDisposableStack;
  start(command: string[]): Child;
}

/** containerd and a kubelet, in mount and process namespaces that take all of it along at the end. */
export async function startNode(
  { root, kubelet, adminConfig, address, stack, start }: NodeOptions,
) {
  const containerd = await program("containerd", { apt: ["containerd"] });
  const ctr = [
    await program("ctr", { apt: ["containerd"] }),
    "-a",
    `${root}/cri.sock`,
    "-n",
    "k8s.io",
  ];
  const plugin = await program("../lib/cni/host-local", { apt: ["containernetworking-plugins"] });
  // Images are kept between runs, and one runtime at a time may use them.
  const store = join(CACHE, "containerd");
  mkdirSync(store, { recursive: true });
  await stack.use(await Deno.open(`${store}.lock`, { create: true, write: true })).lock(true);

  writeFiles(root, {
    ...Object.fromEntries(Object.entries(KERNEL_SETTINGS).map(([k, v]) => [`sys/${k}`, `${v}\n`])),
    "containerd.toml": `version = 2
root = "${store}"
disabled_plugins = ["io.containerd.internal.v1.opt"]
grpc.address = "${root}/cri.sock"
[plugins."io.containerd.grpc.v1.cri"]
sandbox_image = "docker.io/library/${PAUSE_IMAGE}"
restrict_oom_score_adj = true
cni = { bin_dir = "${dirname(plugin)}", conf_dir = "${root}/cni" }`,
    "cni/pods.conflist": JSON.stringify({
      cniVersion: "1.0.0",
      name: "pods",
      plugins: [{
        type: "bridge",
        isDefaultGateway: true,
        ipMasq: true,
        ipam: { type: "host-local", subnet: "10.244.0.0/24" },
      }],
    }),
    "kubelet.json": JSON.stringify({
      apiVersion: "kubelet.config.k8s.io/v1beta1",
      kind: "KubeletConfiguration",
      containerRuntimeEndpoint: `unix://${root}/cri.sock`,
      authentication: { anonymous: { enabled: true }, webhook: { enabled: false } },
      authorization: { mode: "AlwaysAllow" },
      cgroupsPerQOS: false,
      enforceNodeAllocatable: [],
      protectKernelDefaults: true,
      failSwapOn: false,
      oomScoreAdj: 0,
      resolvConf: "",
      volumePluginDir: `${root}/plugins`,
      evictionHard: { "memory.available": "1Mi" },
      imageGCHighThresholdPercent: 100,
    }),
    "node.sh": `set -e
mount --make-rshared /
for directory in /run /var/lib /var/log; do mount -t tmpfs node $directory; done
# Pods' volumes are on disk, as on a real node. In memory they would count against a container.
mkdir volumes /var/lib/kubelet; mount --bind volumes /var/lib/kubelet
for name in ${
      Object.keys(KERNEL_SETTINGS).join(" ")
    }; do mount --bind sys/$name /proc/sys/$name; done
${containerd} --config containerd.toml &
until [ -S cri.sock ]; do sleep 0.1; done
${ctr.join(" ")} containers list -q | xargs -r ${ctr.join(" ")} containers delete || true
${kubelet} --config=kubelet.json --kubeconfig=${adminConfig} --hostname-override=node --node-ip=${address} &
echo node started
wait`,
  });
  const isolation = ["--mount", "--pid", "--fork", "--kill-child", "--mount-proc"];
  await start(["unshare", ...isolation, "sh", "node.sh"]).waitFor("node started");

  if ((await output([...ctr, "images", "list", "-q"])).includes(PAUSE_IMAGE)) return;
  const pause = await docker().createContainer({
    Image: DEFAULT_IMAGE,
    Entrypoint: ["sleep", "infinity"],
  });
  const [repo, tag] = PAUSE_IMAGE.split(":");
  await pause.commit({ repo, tag }).finally(() => pause.remove());
  const images = await docker().getImages({ names: [DEFAULT_IMAGE, PAUSE_IMAGE] });
  const importer = new Child([...ctr, "images", "import", "-"]);
  (images as Readable).pipe(importer.stdin);
  const { code, stderr } = await importer.exited;
  await docker().getImage(PAUSE_IMAGE).remove();
  if (code !== 0) throw new Error(`ctr could not import the turn image: ${stderr}`);
}
