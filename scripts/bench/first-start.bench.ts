// What a first `radiald up` does once Debian's part of the image is there, which is the same either
// way. The baseline puts Claude Code, Codex and pi in a further layer of the image.
import { authorityBundle } from "../../core/network/trust.ts";
import { HARNESS_SOURCES } from "../../daemon/harness/sources.ts";
import { DEFAULT_IMAGE } from "../../daemon/image/build.ts";
import { removeTree } from "../../daemon/remove-tree.ts";
import { toolsDirectory } from "../../daemon/runner/layout.ts";
import { output } from "../../rig/child.ts";
import { docker } from "../../rig/docker.ts";
import { createRepository, git } from "../../rig/git.ts";
import { Machine } from "../../rig/machine.ts";
import { tempDir } from "../../rig/temp.ts";
import { wayOut } from "../../rig/upstream.ts";
import { type BenchOptions, type Figure, figure, interleave, timed } from "./figure.ts";

export default async function ({ quick }: BenchOptions): Promise<Figure[]> {
  const cwd = tempDir();
  await git(cwd, "clone", (await createRepository({ "a.txt": "one\n" })).path, ".");
  const { Size: image } = await docker().getImage(DEFAULT_IMAGE).inspect();
  const bytes = { value: 0, baseline: 0 };

  async function value(): Promise<number> {
    const machine = new Machine({ installsHarnesses: true });
    const env = { ...wayOut(), ANTHROPIC_API_KEY: "made-up-key" };
    const daemon = await machine.spawn("radiald", ["up"], { cwd, env });
    const ms = await timed(() => daemon.waitFor("Installed claude")).finally(() => daemon.stop());
    bytes.value = image + parseInt(await output(["du", "-sb", toolsDirectory(machine.dataDir)]));
    await removeTree(machine.home);
    return ms;
  }

  async function baseline(): Promise<number> {
    const packages = ["claude", "codex", "pi"].map((name) => HARNESS_SOURCES[name].npm).join(" ");
    const trust = tempDir({ "all.pem": authorityBundle() });
    const env = { ...wayOut(), HOME: "/root", NODE_EXTRA_CA_CERTS: "/trust/all.pem" };
    const install = `npm install --global --prefix /usr/local --no-audit ${packages}`;
    const container = await docker().createContainer({
      Image: DEFAULT_IMAGE,
      User: "0",
      Env: Object.entries(env).map((pair) => pair.join("=")),
      Cmd: ["sh", "-c", `${install} && rm -rf /root/.npm`],
      HostConfig: { NetworkMode: "host", Binds: [`${trust}:/trust:ro`] },
    });
    let made = "";
    const ms = await timed(async () => {
      await container.start();
      if ((await container.wait()).StatusCode !== 0) throw new Error("npm could not install them");
      made = (await container.commit()).Id;
    }).finally(() => container.remove({ force: true }));
    bytes.baseline = (await docker().getImage(made).inspect()).Size;
    await docker().getImage(made).remove();
    return ms;
  }

  const times = await interleave({ value, baseline }, { runs: quick ? 1 : 3, warmUp: 0 });
  const disk = { value: bytes.value / 1e6, baseline: bytes.baseline / 1e6 };
  return [
    figure({ name: "first start, until the harness is there", ...times, unit: "ms", atMost: 0.5 }),
    figure({ name: "first start, disk", ...disk, unit: "MB", atMost: 0.75 }),
  ];
}
