import { join } from "node:path";
import { messageOf, RadialError } from "../../core/errors.ts";
import type { CheckResult } from "../../core/records/types.ts";
import type { Sandbox } from "../runner/runner.ts";
import { runProjectCommand } from "./command.ts";
import { runScript } from "./script.ts";
import type { SetupCache } from "./setup-cache.ts";
import type { SetupKey } from "./setup-key.ts";
import { ARCHIVE, PACK, recorded, REPORT, UNPACK } from "./setup-scripts.ts";

export const FROM_CACHE = "The setup's result came from the cache.";
const PACK_TIMEOUT_S = 300;
const MAX_COMPLAINT_LENGTH = 500;
const MAX_NOTE_LENGTH = 1000;
/** The shell's own, and those that a turn must be able to rely on. */
const NOT_EXPORTED = /^(_|PWD|OLDPWD|SHLVL|HOME|RADIAL_.*)$/;

export interface SetupCommand {
  script: string;
  /** The same, as people are shown it. */
  shown: string;
}

/** Where a setup runs. */
export interface SetupSite {
  sandbox: Sandbox;
  cwd: string;
  env: Record<string, string>;
  timeoutMs: number;
  notice(text: string): void;
  /** Called as the command starts. It returns what to give the command's output to. */
  onRun?(shown: string): (output: string) => void;
}

/** What a setup hands on to the commands after it. */
export interface SetupReport {
  exported: Record<string, string>;
  note?: string;
}

/**
 * A project's setup, or its stored result. The caller stores a result only if it was made from the
 * base commit and before any harness started, so nothing that an agent wrote is in it.
 */
export class Setup {
  /** Whether its result is in the cache. */
  cached = false;

  constructor(
    readonly command: SetupCommand,
    private readonly cache: SetupCache,
    /** Absent if the result is not to be cached. */
    readonly key: SetupKey | undefined,
    private readonly signal: AbortSignal,
  ) {}

  /** Looks for the stored result, and puts a copy in `dir`, a checkout that is not attached yet. */
  async lookUp(dir: string | undefined, notice: SetupSite["notice"]): Promise<void> {
    if (!this.key) return;
    this.cached = await this.cache.copy(this.key.name, dir && join(dir, ARCHIVE), this.key.maxAgeMs)
      .catch((error) => (notice(`The setup cache could not be read: ${messageOf(error)}`), false));
  }

  /** Answers nothing if the setup has to run. */
  async restore(site: SetupSite): Promise<SetupReport | undefined> {
    if (!this.cached) return undefined;
    const { sandbox, cwd, notice } = site;
    const env = withGit(site);
    const { ok, stdout, complaint } = await runScript(sandbox, UNPACK, { cwd, env }, this.signal);
    if (ok) {
      notice(FROM_CACHE);
      return reportIn(stdout);
    }
    notice(`The cached result of the setup could not be unpacked: ${complaint}`);
    this.cached = false;
    await this.cache.forget(this.key!.name);
  }

  async run(site: SetupSite): Promise<SetupReport & { result: CheckResult }> {
    const { sandbox, cwd, env, timeoutMs } = site;
    const { script, shown } = this.command;
    const command = { name: "setup", command: recorded(script), cwd, env, timeoutMs };
    const onOutput = site.onRun?.(shown);
    const result = await runProjectCommand(sandbox, { ...command, onOutput }, this.signal);
    const { stdout } = await runScript(sandbox, REPORT, { cwd }, this.signal);
    return { ...reportIn(stdout), result: { ...result, command: shown } };
  }

  async store(site: SetupSite): Promise<void> {
    await this.cache.store(this.key!.name, this.#pack(site), this.signal)
      .then(() => this.cached = true)
      .catch((error) => site.notice(`The setup's result is not cached: ${messageOf(error)}`));
  }

  async *#pack(site: SetupSite): AsyncGenerator<Uint8Array> {
    const { sandbox, cwd } = site;
    const limit = String(this.cache.maxBytes + 1);
    // The first shell's parent is the supervisor.
    const script = `exec timeout ${PACK_TIMEOUT_S} bash -c "$0" bash "$1" $PPID`;
    const { stdout, stderr, exited } = sandbox.exec({
      argv: ["bash", "-c", script, PACK, limit],
      cwd,
      env: withGit(site),
    });
    let complaint = "";
    stderr.on("data", (chunk) => complaint = (complaint + chunk).slice(-MAX_COMPLAINT_LENGTH));
    yield* stdout;
    const code = await exited;
    if (code !== 0) throw new RadialError(complaint.trim() || `tar exited with code ${code}`);
  }
}

/** An image may have git only as a toolchain. The project's other variables could alter tar. */
function withGit({ env }: SetupSite): Record<string, string> {
  return { PATH: env.PATH };
}

function reportIn(stdout: string): SetupReport {
  const [note, ...entries] = stdout.split("\0");
  const variables = entries.flatMap((entry) => {
    const [, name, value] = /^([A-Za-z_]\w*)=(.*)$/s.exec(entry) ?? [];
    return name && !NOT_EXPORTED.test(name) ? [[name, value]] : [];
  });
  return {
    exported: Object.fromEntries(variables),
    note: note.trim().slice(0, MAX_NOTE_LENGTH) || undefined,
  };
}
