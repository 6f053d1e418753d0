// A person's machine, with `radiald up` running in a working copy.
import { mkdirSync, readdirSync, readFileSync, realpathSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import type { ConfigInput } from "../../daemon/config/schema.ts";
import type { Child } from "../../rig/child.ts";
import { git } from "../../rig/git.ts";
import { Machine } from "../../rig/machine.ts";
import { type Files, tempDir, writeFiles } from "../../rig/temp.ts";

/** Longer than any delay before a daemon replaces a used sandbox or checkout. */
const QUIET_MS = 450;
/** The same for a standby. */
const STANDBY_MS = 1000;

export class Desk {
  readonly machine: Machine = new Machine();
  daemon!: Child;

  constructor(readonly root: string, private readonly env: Record<string, string>) {}

  /** `run` is on top of the defaults. */
  async start(run?: ConfigInput["run"]): Promise<this> {
    const { machine, root: cwd, env } = this;
    mkdirSync(machine.dataDir, { recursive: true, mode: 0o700 });
    if (run) writeFileSync(join(machine.dataDir, "radial.json"), JSON.stringify({ run }));
    this.daemon = await machine.spawn("radiald", ["up"], { cwd, env });
    await this.daemon.waitFor("radial web");
    return this;
  }

  /** The moment at which `radial` was started with these words, and what it printed. */
  async radial(...words: string[]): Promise<{ began: number; stdout: string }> {
    const began = performance.now();
    return { began, stdout: await this.machine.ok(words, { cwd: this.root }) };
  }

  /** The start-up steps of the last turn, as its log has them. */
  async steps(): Promise<string> {
    const list = await this.machine.radiald(["turn", "list", "--json"]);
    const { id } = JSON.parse(list.stdout)[0];
    const { stdout } = await this.machine.radiald(["turn", "logs", String(id)]);
    return stdout.split("\n").filter((line) => / ms\b/.test(line)).join("\n");
  }

  async settle(): Promise<void> {
    await sleep(STANDBY_MS);
    await quiet(this);
  }

  async [Symbol.asyncDispose](): Promise<void> {
    if (!this.daemon?.alive) return;
    this.daemon.kill("SIGINT");
    await this.daemon.stop();
  }
}

export async function workingCopy(url: string): Promise<string> {
  const parent = realpathSync(tempDir());
  await git(parent, "clone", "--quiet", url, "project");
  return join(parent, "project");
}

export async function commit(root: string, files: Files): Promise<void> {
  writeFiles(root, files);
  await git(root, "add", "--", ...Object.keys(files));
  await git(root, "-c", "gc.auto=0", "commit", "--quiet", "--message", "Edit");
}

/** Waits until a daemon has no child process, and it and its sandboxes use next to no processor. */
export async function quiet(
  { daemon: { pid }, machine }: Pick<Desk, "daemon" | "machine">,
): Promise<void> {
  const sandboxes = (): string[] => readdirSync(`${machine.dataDir}/sandboxes`);
  const read = (path: string): string => {
    try {
      return readFileSync(path, "utf8");
    } catch {
      // The process has just ended.
      return "";
    }
  };
  const ticks = (): number => {
    const inside = readdirSync("/proc").filter((id) =>
      /^\d+$/.test(id) && read(`/proc/${id}/mountinfo`).includes(`${machine.dataDir}/sandboxes/`)
    );
    return [pid, ...inside].flatMap((id) =>
      read(`/proc/${id}/stat`).split(") ")[1]?.split(" ").slice(11, 15) ?? []
    )
      .reduce((sum, field) => sum + Number(field), 0);
  };
  const childless = (): boolean => read(`/proc/${pid}/task/${pid}/children`) === "";
  for (let busy = true; busy;) {
    const before = { ticks: ticks(), sandboxes: sandboxes().join() };
    await sleep(QUIET_MS);
    busy = Math.abs(ticks() - before.ticks) > 2 || sandboxes().join() !== before.sandboxes ||
      !childless();
  }
}
