import { mkdtemp, rm, writeFile } from "node:fs/promises";
import { join } from "node:path";
import process from "node:process";
import { freePort, serveAtproto } from "./atproto.ts";
import { run } from "./child.ts";
import { dockerAt } from "./docker.ts";
import { findEngine, startEngine } from "./engine.ts";
import { createNamespace } from "./namespace.ts";
import { program } from "./programs.ts";
import type { Rig } from "./state.ts";

export type RigEngine = Pick<Rig, "directory" | "dockerHost" | "namespacePid">;

/** The machine's own engine, or else a private one, which disposing of `stack` stops. */
export async function openEngine(stack: AsyncDisposableStack): Promise<RigEngine> {
  // Not TMPDIR: the engine's socket paths must stay under the 108 bytes that Unix allows.
  const directory = await mkdtemp("/tmp/radial-rig-");
  stack.defer(() => rm(directory, { recursive: true, force: true }));

  let dockerHost = await findEngine();
  let namespacePid: number | undefined;
  if (!dockerHost) {
    if (process.platform !== "linux" || process.getuid?.() !== 0) {
      throw new Error("no Docker engine answers; start one, or run as root on Debian or Ubuntu");
    }
    namespacePid = stack.use(await createNamespace(await program("ip"))).pid;
    // An engine leaves this mount behind once a container has used the host's network.
    stack.defer(async () => void await run(["umount", join(directory, "exec/netns/default")]));
    dockerHost = await startEngine(directory, namespacePid, stack);
  }
  return { directory, dockerHost, namespacePid };
}

/** Starts a rig's services. Disposing of `stack` stops them and removes their data. */
export async function startRig(stack: AsyncDisposableStack): Promise<Rig> {
  const { directory, dockerHost, namespacePid } = await openEngine(stack);
  const plcPort = await freePort();
  const ports = { a: await freePort(), b: await freePort() };
  const hosts = Object.entries(ports)
    .map(([domain, port]) => ({ domain, port, directory: join(directory, `pds-${domain}`) }));
  stack.use(await serveAtproto({ plcPort, startPlc: true, ports, hosts }, namespacePid));

  const rig: Rig = {
    directory,
    pid: process.pid,
    namespacePid,
    plcUrl: `http://localhost:${plcPort}`,
    pds: { a: `http://localhost:${ports.a}`, b: `http://localhost:${ports.b}` },
    dockerHost,
    gateway: await bridgeGateway(dockerHost),
  };
  await writeFile(join(directory, "rig.json"), JSON.stringify(rig, null, 2));
  return rig;
}

async function bridgeGateway(host: string): Promise<string> {
  const { IPAM } = await dockerAt(host).getNetwork("bridge").inspect();
  const { Gateway, Subnet } = IPAM!.Config![0];
  // On its first start an engine reports only the subnet, whose first address is the gateway.
  return Gateway || Subnet!.replace(/\d+\/\d+$/, "1");
}
