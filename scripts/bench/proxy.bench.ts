import process from "node:process";
import { CHECK, never, sh, testRunner } from "../../rig/runner.ts";
import { rig } from "../../rig/state.ts";
import { tempDir } from "../../rig/temp.ts";
import { wayOut } from "../../rig/upstream.ts";
import { type BenchOptions, type Figure, figure, interleave, timed } from "./figure.ts";

/** expressjs/express at 5.1.0. Its published package.json is the repository's. */
const EXPRESS = "express@5.1.0";

/**
 * `npm install` in express, development dependencies included, with no lockfile and an empty cache.
 * The baseline is the same sandbox on the bridge, which leaves the daemon out. Where the rig has no
 * route out, both reach the registry through its upstream.
 */
export default async function ({ quick }: BenchOptions): Promise<Figure[]> {
  const { dockerHost, namespacePid, gateway } = rig();
  const upstream = wayOut();
  const env = { ...process.env, DOCKER_HOST: dockerHost };
  await using proxied = await testRunner({}, tempDir(), {
    env: { ...env, ...namespacePid && upstream },
  });
  await using direct = await testRunner({ network: "bridge", blockedRanges: [] }, tempDir(), {
    env,
  });

  const way: Record<string, string> = namespacePid
    ? { https_proxy: upstream.HTTPS_PROXY.replace("127.0.0.1", gateway) }
    : {};

  async function install(runner: typeof direct, env: Record<string, string>): Promise<number> {
    const sandbox = await runner.acquire(CHECK, never);
    const run = async (script: string): Promise<void> => {
      const { code, stderr } = await sh(sandbox, script, { cwd: "/tmp", env });
      if (code !== 0) throw new Error(`${script} exited with ${code}: ${stderr}`);
    };
    await run(`tar -xzf "$(npm pack --silent ${EXPRESS})" && rm -r ~/.npm`);
    const flags = `--no-audit --no-fund --no-update-notifier${quick ? " --omit=dev" : ""}`;
    const ms = await timed(() => run(`cd package && npm install ${flags}`));
    await sandbox.destroy();
    return ms;
  }
  const { value, baseline } = await interleave({
    value: () => install(proxied, {}),
    baseline: () => install(direct, way),
  }, quick ? { runs: 1, warmUp: 0 } : { runs: 5 });
  return [
    figure({ name: "npm install through the proxy", value, baseline, unit: "ms", atMost: 1.2 }),
  ];
}
