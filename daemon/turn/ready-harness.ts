// A harness that was started before its request, and waits for a prompt. Its sandbox answers no
// call until a turn has won its claim, so it cannot reach a model even if it tried.
//
// A turn works out how it would start its own harness, and takes this one only if that is the very
// same. The variables that name the request come later, in a script that runs before each command.
import { randomUUID } from "node:crypto";
import { posix } from "node:path";
import { PassThrough } from "node:stream";
import { setTimeout as sleep } from "node:timers/promises";
import { isDeepStrictEqual } from "node:util";
import type { FileChange, FileEntry } from "../../core/git/files.ts";
import { shellWord } from "../../core/text/shell.ts";
import type { TurnSite } from "../broker/attachment.ts";
import type { Entered } from "../environment/environment.ts";
import { runScript } from "../environment/script.ts";
import type { Harness, HarnessRun } from "../harness/harness.ts";
import { isSetup, type RepositorySetup } from "../harness/setup/repository.ts";
import type { Sandbox, SandboxFile, SandboxProcess } from "../runner/runner.ts";

const EXIT_WAIT_MS = 2000;
const NO_BUDGET = { tokens: 0, costMicroUsd: 0 };
const LINK_MODE = "120000";
const IMPORT = /(?<=^|\s)@\S+/g;

export interface ReadyParts {
  harness: Harness;
  site: TurnSite;
  sandbox: Sandbox;
  entered: Entered;
  setup: RepositorySetup;
  /** Every file of the checkout. */
  entries: ReadonlyMap<string, FileEntry>;
}

export class ReadyHarness {
  readonly #input = new PassThrough();
  readonly #process: SandboxProcess;
  readonly #script: string;
  /** A harness tells its model the date. */
  readonly #day = today();
  readonly #mayReadAnyFile: boolean;
  #exited = false;

  private constructor(
    /** Of its conversation. */
    readonly id: string,
    private readonly run: HarnessRun,
    private readonly parts: ReadyParts,
  ) {
    const { sandbox, site, entered } = parts;
    this.#mayReadAnyFile = leadsElsewhere(parts);
    this.#script = `${site.home}/.radial/variables.sh`;
    const env = { ...entered.env, ...run.env, [run.scriptVariable!]: this.#script };
    this.#process = sandbox.exec({ argv: run.argv, cwd: site.workdir, env, stdin: this.#input });
    this.#process.exited.then(() => this.#exited = true);
  }

  /** Yields nothing if this harness, with this repository's set-up, must start with its turn. */
  static async start(parts: ReadyParts): Promise<ReadyHarness | undefined> {
    const { harness, site, sandbox, entered, setup } = parts;
    const id = randomUUID();
    const run = await harness.begin(site, NO_BUDGET, { setup, id });
    if (!run.scriptVariable || run.scriptVariable in entered.env) return undefined;
    await sandbox.writeFiles([...entered.files, ...run.files], site.signal);
    return new ReadyHarness(id, run, parts);
  }

  /** Whether it has read nothing that differs now that the checkout has had these changes. */
  survives(changes: FileChange[]): boolean {
    if (changes.length === 0) return true;
    const read = new Set([...this.parts.setup.files].map(([path, { stored = path }]) => stored));
    return !this.#mayReadAnyFile && !changes.some(({ path }) => read.has(path) || isSetup(path));
  }

  /** Whether it is the process that `run` would start now, and would find the same behind links. */
  suits(run: HarnessRun, setup: RepositorySetup | undefined): boolean {
    const launch = (
      { argv, env, files, scriptVariable }: HarnessRun,
    ): unknown => [argv, env, files, scriptVariable];
    return !this.#exited && this.#day === today() &&
      isDeepStrictEqual(launch(run), launch(this.run)) &&
      isDeepStrictEqual(setup?.files, this.parts.setup.files);
  }

  /** The file that gives its commands the rest of `env`. */
  variables(env: Record<string, string>): SandboxFile {
    const lines = Object.entries(env)
      .filter(([name, value]) => !(name in this.run.env) && this.parts.entered.env[name] !== value)
      .map(([name, value]) => `export ${name}=${shellWord(value)}\n`);
    return { path: this.#script, content: lines.join("") };
  }

  /** Joins it to a run that it suits. */
  take({ input }: HarnessRun): SandboxProcess {
    input.pipe(this.#input);
    this.#process.exited.then(() => input.destroy());
    return this.#process;
  }

  /** Ends it and removes its settings, so that another can start. */
  async dismiss(signal: AbortSignal): Promise<void> {
    this.#input.end();
    await Promise.race([this.#process.exited, sleep(EXIT_WAIT_MS, undefined, { ref: false })]);
    const stdin = this.run.files.map(({ path }) => `${path}\0`).join("");
    const { ok, complaint } = await runScript(
      this.parts.sandbox,
      `while IFS= read -rd '' path; do paths+=("$path"); done; rm -f -- "\${paths[@]}"`,
      { stdin },
      signal,
    );
    if (!ok) throw new Error(`could not remove an unused harness's settings: ${complaint}`);
  }
}

/** Whether an import or a link in the set-up goes beyond the files that it is known to hold. */
function leadsElsewhere({ setup: { files }, entries }: ReadyParts): boolean {
  const imports = [...files].some(([path, { content }]) =>
    path.endsWith(".md") &&
    String(content).match(IMPORT)?.some((word) =>
      !files.has(posix.join(posix.dirname(path), word.slice(1)))
    )
  );
  return imports ||
    entries.entries().some(([path, { mode }]) =>
      mode === LINK_MODE && (isSetup(path) || isSetup(`${path}/`)) &&
      !files.keys().some((known) => `${known}/`.startsWith(`${path}/`))
    );
}

function today(): string {
  return new Date().toISOString().slice(0, 10);
}
