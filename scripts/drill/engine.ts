import { createWriteStream, mkdtempSync, readFileSync, writeFileSync } from "node:fs";
import { readdir, readFile, rm } from "node:fs/promises";
import { join } from "node:path";
import process from "node:process";
import { pipeline } from "node:stream/promises";
import type Dockerode from "dockerode";
import { DEFAULT_IMAGE } from "../../daemon/image/build.ts";
import { cached, contentHash } from "../../rig/cache.ts";
import { Child, run, signalProcess } from "../../rig/child.ts";
import { docker, dockerAt } from "../../rig/docker.ts";
import { createNamespace, inNetworkOf } from "../../rig/namespace.ts";
import { program } from "../../rig/programs.ts";
import harness from "./harness.sh" with { type: "text" };

export const IMAGE = "radial-drill";

/** Packs the few programs that a drill's turns use. The whole turn image takes minutes to copy. */
const PACK = `set -e
rm -f /usr/bin/claude; printf %s "$0" > /usr/bin/claude; chmod 755 /usr/bin/claude
files="$(which sh bash timeout env tee grep sleep git gh ip nsenter cat cp find ls mkdir mktemp rm sed true xargs) /bin/sh /usr/bin/claude
  /usr/lib/git-core/git /usr/lib/git-core/git-remote-http"
libraries=$(ldd $files /usr/bin/getent 2>/dev/null | grep -o '/[^ ]* (0x' | cut -d ' ' -f 1)
mkdir /image; cp --parents -L $files $libraries /lib/*/libpthread.so.0 /lib/*/libdl.so.2 /lib/*/libm.so.6 /image`;

export interface Engine {
  host: string;
  docker: Dockerode;
  start(): Promise<void>;
  stop(): Promise<void>;
}

/** An engine of the drill's own, in a network of its own, that holds `IMAGE`. */
export async function startEngine(stack: AsyncDisposableStack): Promise<Engine> {
  // Not TMPDIR, which is too long for the engine's sockets.
  const root = mkdtempSync("/tmp/radial-drill-");
  stack.defer(() => rm(root, { recursive: true, force: true }));
  const { pid } = stack.use(await createNamespace(await program("ip")));
  const host = `unix://${root}/docker.sock`;
  const config = join(root, "daemon.json");
  writeFileSync(
    config,
    JSON.stringify({
      hosts: [host],
      "data-root": join(root, "data"),
      "exec-root": join(root, "exec"),
      pidfile: join(root, "pid"),
      "shutdown-timeout": 1,
      iptables: false,
    }),
  );
  const command = [
    "setpriv",
    "--pdeathsig",
    "TERM",
    await program("dockerd"),
    "--config-file",
    config,
  ];
  const env = { PATH: `${process.env.PATH}:/usr/sbin:/sbin` };
  let child: Child | undefined;
  const engine: Engine = {
    host,
    docker: dockerAt(host),
    async start(): Promise<void> {
      child = new Child(inNetworkOf(pid, command), { env, detached: true });
      await child.waitFor("API listen on");
    },
    async stop(): Promise<void> {
      await child?.stop();
      await unmountAll(root);
    },
  };
  stack.defer(() => endShims(root));
  stack.defer(engine.stop);
  const [archive] = await Promise.all([imageArchive(), engine.start()]);
  for await (const _ of await engine.docker.importImage(archive, { repo: IMAGE }));
  return engine;
}

/** An engine that was stopped in haste leaves mounts that keep directories from removal. */
async function unmountAll(root: string): Promise<void> {
  const points = readFileSync("/proc/mounts", "utf8").split("\n").map((line) => line.split(" ")[1]);
  const mounts = points.filter((point) => point?.startsWith(`${root}/`)).sort().reverse();
  for (const mount of mounts) await run(["umount", "--lazy", mount]);
}

/** It may also leave its shims, which are known by the address of its own containerd. */
async function endShims(root: string): Promise<void> {
  const address = join(root, "exec/containerd/containerd.sock");
  for (const pid of (await readdir("/proc")).filter((name) => /^\d+$/.test(name))) {
    const words = await readFile(`/proc/${pid}/cmdline`, "utf8").catch(() => "");
    if (words.includes(`\0-address\0${address}\0`)) signalProcess(Number(pid), "SIGKILL");
  }
}

async function imageArchive(): Promise<string> {
  const key = contentHash(DEFAULT_IMAGE, PACK, harness);
  const directory = await cached(`drill/${key}`, async (directory) => {
    const container = await docker().createContainer({
      Image: DEFAULT_IMAGE,
      User: "0",
      Cmd: ["sh", "-c", PACK, harness],
      NetworkDisabled: true,
    });
    try {
      await container.start();
      const { StatusCode } = await container.wait();
      if (StatusCode !== 0) throw new Error(`packing the drill's image exited with ${StatusCode}`);
      const archive = await container.getArchive({ path: "/image/." });
      await pipeline(archive, createWriteStream(join(directory, "image.tar")));
    } finally {
      await container.remove({ force: true });
    }
  });
  return join(directory, "image.tar");
}
