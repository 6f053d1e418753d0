import { readdirSync, rmSync, statfsSync, writeFileSync } from "node:fs";
import { readlink } from "node:fs/promises";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { Child, output } from "../../rig/child.ts";
import { startTestHost, type TestHost } from "../../rig/host.ts";
import { Machine } from "../../rig/machine.ts";
import type { Operator } from "../../rig/operator.ts";
import { program } from "../../rig/programs.ts";
import { tempDir } from "../../rig/temp.ts";

const DISK_MB = 96;
const REFILL_MS = 50;
const RESTART_MS = 1000;
/** libfaketime reads its file again after one second. */
const CLOCK_SETTLES_MS = 2100;

/** One operator's computer, with a network, a disk and a clock of its own. */
export class Site {
  readonly name: string;
  operator!: Operator;
  /** Every daemon that has run here. */
  readonly runs: Child[] = [];
  /** How each daemon ended that was neither killed nor stopped, nor refused to start in one line. */
  readonly crashes: string[] = [];
  /** The processes that make up its network. */
  fixtures: string[] = [];
  private wanted = false;
  private supervising: Promise<void> | undefined;

  constructor(
    number: number,
    readonly machine: Machine,
    readonly host: TestHost,
    private readonly clockFile: string,
    /** In seconds, while it is in order. */
    readonly offset: number,
  ) {
    this.name = `operator ${number}`;
    this.writeClock(offset);
  }

  get log(): string {
    return this.runs.map(({ output }) => output).join("\n");
  }

  /** Keeps a daemon running, as a service manager would. */
  start(): void {
    this.wanted = true;
    this.supervising ??= this.supervise().finally(() => this.supervising = undefined);
  }

  /** SIGTERM drains the daemon, and SIGKILL is a crash. */
  async stop(signal: "SIGTERM" | "SIGKILL"): Promise<void> {
    this.wanted = false;
    await this.runs.at(-1)?.stop(signal);
    await this.supervising;
  }

  /** The ids of the processes in its network. */
  async processes(): Promise<string[]> {
    const namespace = await output(this.host.command(["readlink", "/proc/self/ns/net"]));
    const pids = readdirSync("/proc").filter((name) => /^\d+$/.test(name));
    const links = await Promise.all(
      pids.map((pid) => readlink(`/proc/${pid}/ns/net`).catch(() => "")),
    );
    return pids.filter((_, n) => links[n] === namespace);
  }

  async setClock(seconds: number): Promise<void> {
    this.writeClock(seconds);
    await sleep(CLOCK_SETTLES_MS);
  }

  /** Takes all free space, and whatever the daemon frees, until `over` resolves. */
  async fillDisk(over: Promise<unknown>): Promise<void> {
    const { dataDir } = this.machine;
    const ballast = join(dataDir, "ballast");
    const fill = (): void => {
      const { bavail, bsize } = statfsSync(dataDir);
      try {
        writeFileSync(ballast, new Uint8Array(bavail * bsize), { flag: "a" });
      } catch (error) {
        if ((error as NodeJS.ErrnoException).code !== "ENOSPC") throw error;
      }
    };
    fill();
    const timer = setInterval(fill, REFILL_MS);
    await over.finally(() => clearInterval(timer));
    rmSync(ballast, { force: true });
  }

  private writeClock(seconds: number): void {
    // The text keeps its length and the file is never truncated, so no reader finds it empty.
    const text = `${seconds < 0 ? "-" : "+"}${String(Math.abs(seconds)).padStart(4, "0")}\n`;
    writeFileSync(this.clockFile, text, { flag: "r+" });
  }

  private async supervise(): Promise<void> {
    while (this.wanted) {
      const daemon = await this.operator.spawn();
      this.runs.push(daemon);
      if (!this.wanted) daemon.kill("SIGKILL");
      const { code, stderr } = await daemon.exited;
      if (!this.wanted) return;
      const refused = code === 1 && !/The daemon is ready|^\s+at /m.test(stderr);
      if (!refused) {
        this.crashes.push(`exit ${code}: ${stderr.trim().split("\n").slice(-8).join("\n")}`);
      }
      await sleep(RESTART_MS);
    }
  }
}

export interface SiteOptions {
  number: number;
  offset: number;
  dockerHost: string;
  /** The loopback services that it must reach. */
  urls: string[];
}

export async function createSite(
  stack: AsyncDisposableStack,
  { number, offset, dockerHost, urls }: SiteOptions,
): Promise<Site> {
  const host = stack.use(await startTestHost());
  await host.forward(...urls);

  const dataDir = tempDir();
  // The disk goes when this process's input closes, so not even a killed drill leaves a mount.
  const mount = `mount -t tmpfs -o size=${DISK_MB}m,mode=0700 drill "$0" && echo mounted && cat`;
  const disk = new Child(["sh", "-c", `${mount}; umount -l "$0"`, dataDir], { detached: true });
  stack.defer(async () => {
    disk.stdin.end();
    await disk.exited;
  });
  await disk.waitFor(/^mounted$/m);

  const clockFile = join(tempDir({ clock: "" }), "clock");
  const faketime = await program("faketime", { apt: ["faketime"] });
  const env = {
    DOCKER_HOST: dockerHost,
    LD_PRELOAD: await output([faketime, "-m", "-f", "+0", "printenv", "LD_PRELOAD"]),
    FAKETIME_TIMESTAMP_FILE: clockFile,
    FAKETIME_CACHE_DURATION: "1",
    FAKETIME_DONT_FAKE_MONOTONIC: "1",
    FAKETIME_DISABLE_SHM: "1",
  };
  // The drill's image has a harness of its own.
  const machine = new Machine({ dataDir, host, env, packed: true, installsHarnesses: true });
  const site = new Site(number, machine, host, clockFile, offset);
  site.fixtures = await site.processes();
  stack.defer(() => site.stop("SIGKILL"));
  return site;
}
