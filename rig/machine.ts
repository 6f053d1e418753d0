import { readFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import process from "node:process";
import type { Account } from "./accounts.ts";
import { ROOT } from "./cache.ts";
import { Child, output, type Result, run } from "./child.ts";
import { bundledEntry, distDirectory } from "./dist.ts";
import type { TestHost } from "./host.ts";
import { rigEnv } from "./state.ts";
import { tempDir } from "./temp.ts";

const ENTRIES = { radial: "cli/main.ts", radiald: "daemon/main.ts" };
const COMMANDS_WITH_SIDECAR = ["run", "up", "doctor", "shell", "checkout"];

export type ProgramName = keyof typeof ENTRIES;

export interface RunOptions {
  /** Added to the clean environment; `undefined` removes a variable. */
  env?: Record<string, string | undefined>;
  /** Default: the machine's home. */
  cwd?: string;
  /** Written to stdin. */
  input?: string | Uint8Array;
}

export interface MachineOptions extends Pick<RunOptions, "env"> {
  dataDir?: string;
  /** Run the programs in this host's network. */
  host?: TestHost;
  /** Run standalone binaries, whatever the rest of the run uses. */
  packed?: boolean;
  /** Its daemon fetches them as a user's does, and is not given the rig's. */
  installsHarnesses?: boolean;
}

/** The words that start a program: its binary, its bundle or its source, as the run has chosen. */
export function programCommand(name: ProgramName): string[] {
  const dist = distDirectory();
  if (dist) return [join(dist, name)];
  const deno = [Deno.execPath(), "run", "--quiet", "-A", "--no-check"];
  const bundled = bundledEntry(name);
  if (bundled) return [...deno, "--no-config", bundled];
  return [...deno, "--config", join(ROOT, "deno.json"), join(ROOT, ENTRIES[name])];
}

/** Whether `radiald` with these arguments may start a sandbox. */
export function needsSidecar(args: string[]): boolean {
  return args.some((arg) => COMMANDS_WITH_SIDECAR.includes(arg));
}

let denoDir: Promise<string> | undefined;

/** Deno's cache follows HOME, which the programs do not share with the tests. */
export function denoDirectory(): Promise<string> {
  return denoDir ??= output([Deno.execPath(), "info", "--no-config", "--json"])
    .then((json) => JSON.parse(json).denoDir);
}

/** One person's computer: a home, a data directory, and none of the caller's environment. */
export class Machine {
  readonly home: string = tempDir();
  readonly dataDir: string;

  constructor(private readonly options: MachineOptions = {}) {
    this.dataDir = options.dataDir ?? join(this.home, "data");
  }

  /** Runs `radial` to its end, whatever its exit code. */
  radial(args: string[], options: RunOptions = {}): Promise<Result> {
    return this.run("radial", args, options);
  }

  /** Runs `radiald` to its end, whatever its exit code. */
  radiald(args: string[], options: RunOptions = {}): Promise<Result> {
    return this.run("radiald", args, options);
  }

  /** Runs `radial`, which must succeed, and returns its trimmed stdout. */
  async ok(args: string[], options: RunOptions = {}): Promise<string> {
    return output(...await this.prepare("radial", args, options));
  }

  /** Runs `radial ARGS --json`, which must succeed, and returns what it printed. */
  async json<T>(args: string[], options: RunOptions = {}): Promise<T> {
    return JSON.parse(await this.ok([...args, "--json"], options));
  }

  /** Signs in with `radial auth login`. */
  async login({ handle, password }: Account, profile?: string): Promise<void> {
    const flags = ["--identifier", handle, ...profile ? ["--profile", profile] : []];
    await this.ok(["auth", "login", ...flags, "--password-stdin"], { input: password });
  }

  /** Starts a program and leaves it running: `await using daemon = await machine.spawn(…)`. */
  async spawn(name: ProgramName, args: string[], options: RunOptions = {}): Promise<Child> {
    return new Child(...await this.prepare(name, args, options));
  }

  /** The environment that the programs get. */
  async env(extra: RunOptions["env"] = {}): Promise<Record<string, string>> {
    const variables = Object.entries({
      PATH: process.env.PATH,
      HOME: this.home,
      TMPDIR: tmpdir(),
      NO_COLOR: "1",
      DENO_DIR: distDirectory() ? undefined : await denoDirectory(),
      DENO_NO_UPDATE_CHECK: "1",
      RADIAL_DATA_DIR: this.dataDir,
      ...rigEnv(),
      ...this.options.env,
      ...extra,
    });
    return Object.fromEntries(
      variables.filter((pair): pair is [string, string] => pair[1] !== undefined),
    );
  }

  private async run(name: ProgramName, args: string[], options: RunOptions): Promise<Result> {
    return run(...await this.prepare(name, args, options));
  }

  /** Those that the command or the configuration names, and the one that a credential implies. */
  private async provideHarnesses(args: string[], env: Record<string, string>): Promise<void> {
    if (this.options.installsHarnesses) return;
    const { provideHarness } = await import("./harnesses.ts");
    const config = await readFile(join(this.dataDir, "radial.json"), "utf8").catch(() => "");
    const named = `${config} ${args.join(" ")}`.matchAll(/harness\W+(\w+)/g).map(([, it]) => it);
    const { detectHarness } = await import("../daemon/harness/registry.ts");
    const implied = detectHarness(env)?.harness ?? "claude";
    for (const name of new Set([implied, ...named])) await provideHarness(this.dataDir, name);
  }

  private async prepare(
    name: ProgramName,
    args: string[],
    options: RunOptions,
  ): Promise<ConstructorParameters<typeof Child>> {
    const sidecar = name === "radiald" && needsSidecar(args)
      ? { RADIAL_SIDECAR: await (await import("./sidecar.ts")).sidecarBinary() }
      : {};
    const program = this.options.packed
      ? [await (await import("./binary.ts")).programBinary(name)]
      : programCommand(name);
    const command = [...program, ...args];
    const env = await this.env({ ...sidecar, ...options.env });
    if (name === "radiald" && needsSidecar(args)) await this.provideHarnesses(args, env);
    return [this.options.host?.command(command) ?? command, { cwd: this.home, ...options, env }];
  }
}
