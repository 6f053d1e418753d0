import process from "node:process";
import type Dockerode from "dockerode";
import { RadialError } from "../../../core/errors.ts";
import { DEFAULT_IMAGE } from "../../image/build.ts";
import { advertisedHost, isLoopback } from "../gate.ts";
import { INSIDE, SANDBOX_USER } from "../layout.ts";
import type { RunnerSettings } from "../settings.ts";
import type { Engine } from "./engine.ts";

const MIB = 1024 * 1024;

/** The engine's name for the machine that it runs on. */
export const ENGINE_HOST = "host.docker.internal";

export interface User {
  uid: number;
  gid: number;
}

/** Who a sandbox runs as: the daemon's own user where possible, so that files need no chown. */
export function sandboxUser({ rootless }: Engine): { user: User; owner: User | undefined } {
  // Only root in a rootless engine's container is the daemon's user, who has no privilege.
  if (rootless) return { user: { uid: 0, gid: 0 }, owner: undefined };
  const uid = process.getuid?.();
  if (uid) return { user: { uid, gid: process.getgid!() }, owner: undefined };
  return { user: SANDBOX_USER, owner: uid === 0 ? SANDBOX_USER : undefined };
}

/** What carries a sandbox's connections to the daemon. For TCP, the host that it dials. */
export function transport(
  { turnTransport, turnListen, network }: RunnerSettings,
  { virtual }: Pick<Engine, "virtual">,
): "socket" | "stream" | { host: string } {
  if (turnTransport === "unix" || (turnTransport === "auto" && !virtual)) return "socket";
  if (turnTransport !== "tcp" || !network || network === "none") return "stream";
  const host = advertisedHost(turnListen);
  if (host || virtual || !isLoopback(turnListen.address)) return { host: host ?? ENGINE_HOST };
  throw new RadialError(
    `containers on this engine cannot reach ${turnListen.address}; set run.turnListen.address to the ` +
      `bridge's gateway, such as 172.17.0.1, or run.turnTransport to "auto"`,
  );
}

/** The guard's image, if sandboxes have a network on which ranges must be blocked. */
export function guardImageOf(
  { network = "none", blockedRanges, guardImage = DEFAULT_IMAGE }: RunnerSettings,
): string | undefined {
  return network !== "none" && blockedRanges.length > 0 ? guardImage : undefined;
}

/** A sandbox's limits, network and scratch space. */
export function confinement(
  { sandbox: { memoryMb, processes, cpus }, network }: RunnerSettings,
  engine: Engine,
  { uid, gid }: User,
  scratch: string[],
): Dockerode.HostConfig {
  // Podman refuses `uid=`, and has its own option for the container's user.
  const owner = engine.podman ? "U" : `uid=${uid},gid=${gid}`;
  const own = `rw,exec,nosuid,nodev,size=${memoryMb}m,mode=0700,${owner}`;
  return {
    Init: true,
    // Under its label a container could not run the sidecar, read a checkout or reach the daemon.
    ...engine.selinux && { SecurityOpt: ["no-new-privileges", "label=disable"] },
    NetworkMode: network ?? "none",
    Memory: memoryMb * MIB,
    MemorySwap: memoryMb * MIB,
    PidsLimit: processes,
    NanoCpus: cpus && Math.round(Math.min(cpus, engine.cpus) * 1e9),
    Tmpfs: {
      "/tmp": `rw,exec,nosuid,nodev,size=${memoryMb}m,mode=1777`,
      ...Object.fromEntries([INSIDE.home, ...scratch].map((path) => [path, own])),
    },
  };
}

export function hostNetworkRefused(network: string | undefined): RadialError {
  return new RadialError(`${network} is the host's network; name a bridge network in run.network`);
}
