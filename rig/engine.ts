import { existsSync } from "node:fs";
import { mkdir, writeFile } from "node:fs/promises";
import { homedir } from "node:os";
import { join } from "node:path";
import process from "node:process";
import { CACHE } from "./cache.ts";
import { Child } from "./child.ts";
import { dockerAt } from "./docker.ts";
import { inNetworkOf } from "./namespace.ts";
import { program } from "./programs.ts";

/** The address of an engine that already runs on this machine, if one answers. */
export async function findEngine(): Promise<string | undefined> {
  if (process.env.DOCKER_HOST) {
    if (await answers(process.env.DOCKER_HOST)) return process.env.DOCKER_HOST;
    throw new Error(
      `no engine answers at DOCKER_HOST=${process.env.DOCKER_HOST}; start or unset it`,
    );
  }
  const sockets = ["/var/run/docker.sock", join(homedir(), ".docker/run/docker.sock")];
  if (process.env.XDG_RUNTIME_DIR) sockets.push(join(process.env.XDG_RUNTIME_DIR, "docker.sock"));
  for (const socket of sockets.filter(existsSync)) {
    if (await answers(`unix://${socket}`)) return `unix://${socket}`;
  }
}

function answers(host: string): Promise<boolean> {
  return dockerAt(host).ping().then(() => true, () => false);
}

/** Starts an engine in the network of `namespacePid`, with its socket and log in `directory`. */
export async function startEngine(
  directory: string,
  namespacePid: number,
  stack: AsyncDisposableStack,
): Promise<string> {
  const dockerd = await program("dockerd");
  const host = `unix://${join(directory, "docker.sock")}`;
  const config = join(directory, "daemon.json");
  await writeFile(
    config,
    JSON.stringify({
      hosts: [host],
      "data-root": await claimDataRoot(stack),
      "exec-root": join(directory, "exec"),
      pidfile: join(directory, "docker.pid"),
      "shutdown-timeout": 2,
    }),
  );
  // Forwarding that is on already stops the engine from dropping traffic between test hosts.
  // The engine gets SIGTERM should this process be killed outright.
  const script = 'echo 1 >/proc/sys/net/ipv4/ip_forward; exec setpriv --pdeathsig TERM "$@"';
  const command = ["sh", "-c", script, "sh", dockerd, "--config-file", config];
  const env = { PATH: `${process.env.PATH}:/usr/sbin:/sbin` };
  const engine = stack.use(new Child(inNetworkOf(namespacePid, command), { env, detached: true }));
  await engine.waitFor("API listen on");
  await removeContainers(host);
  stack.defer(() => removeContainers(host));
  return host;
}

/** Data roots outlast a rig, to keep its image, and each serves one engine at a time. */
async function claimDataRoot(stack: AsyncDisposableStack): Promise<string> {
  await mkdir(join(CACHE, "docker"), { recursive: true });
  for (let slot = 0;; slot++) {
    const root = join(CACHE, "docker", String(slot));
    const lock = await Deno.open(`${root}.lock`, { create: true, write: true });
    if (await lock.tryLock(true)) {
      stack.use(lock);
      return root;
    }
    lock.close();
  }
}

async function removeContainers(host: string): Promise<void> {
  const docker = dockerAt(host);
  const containers = await docker.listContainers({ all: true });
  await Promise.allSettled(
    containers.map(({ Id }) => docker.getContainer(Id).remove({ force: true, v: true })),
  );
  await docker.pruneNetworks();
}
