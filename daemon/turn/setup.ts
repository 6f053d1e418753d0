import { join } from "node:path";
import { messageOf } from "../../core/errors.ts";
import type { CheckResult } from "../../core/records/types.ts";
import type { Checkout } from "../git/tree.ts";
import type { Sandbox } from "../runner/runner.ts";
import { runProjectCommand } from "./command.ts";
import type { TurnJob } from "./job.ts";
import type { TurnLog } from "./log.ts";
import type { PromptParts } from "./prompt.ts";
import { setupKey } from "./setup-key.ts";
import type { Workplace } from "./workplace.ts";

/** Of the turn's time limit, so that a setup command that hangs leaves time for the work. */
const SETUP_SHARE = 0.5;
const PACK_TIMEOUT_S = 300;
const MAX_COMPLAINT_LENGTH = 500;
const ARCHIVE = ".git/radial-setup.tar";

/** Prints what a setup command left, if files are all that it left. `$1` is the most to print. */
const PACK = `set -eo pipefail
for process in /proc/[0-9]*; do
  # Whatever is no younger than the supervisor, $2, is the sandbox's own.
  pid=\${process#/proc/}
  if ((pid > $2 && pid != PPID && pid != $$)); then echo "it left a process running" >&2; exit 1; fi
done
git diff --quiet HEAD || { echo "it changed tracked files" >&2; exit 1; }
git ls-files -z --others --directory | tar -cPf - "$HOME" /tmp --null -T - | head -c "$1"`;

/** The checkout's own files win over the archive's. */
const UNPACK = `trap 'rm -f ${ARCHIVE}' EXIT; tar -xPpf ${ARCHIVE} --skip-old-files`;

/**
 * A turn's setup command, or its stored result. A result is stored only from the default branch's
 * head and before the harness starts, so nothing that an agent wrote is in it.
 */
export class Setup {
  #key: string | undefined;
  #found = false;

  constructor(
    private readonly command: string,
    private readonly job: Pick<TurnJob, "request" | "limits" | "setups">,
    private readonly log: TurnLog,
    private readonly signal: AbortSignal,
  ) {}

  /** Puts a copy of the stored result, if there is one, in a checkout that is not attached yet. */
  readonly lookUp = async ({ dir }: Checkout, { imageId }: Sandbox): Promise<void> => {
    const { command, job: { setups, request: { project } }, signal } = this;
    if (!setups?.maxBytes) return;
    try {
      this.#key = await setupKey({ project, imageId, command, dir }, signal);
      this.#found = this.#key !== undefined && await setups.copy(this.#key, join(dir, ARCHIVE));
    } catch (error) {
      this.#notice(`The setup cache could not be read: ${messageOf(error)}`);
    }
  };

  /** A failure does not end the turn, since repairing it may be the very task. */
  async run(workplace: Workplace): Promise<Pick<PromptParts, "setupFailure" | "setupRestored">> {
    const { command, log } = this;
    if (this.#found && await this.#restore(workplace)) {
      log.timing("setup");
      return { setupRestored: command };
    }
    const { exitCode, output } = await this.#execute(command, workplace);
    log.add({ kind: "tool", name: "setup", input: command });
    log.add({ kind: "result", output, failed: exitCode !== 0 });
    if (exitCode === 0 && this.#key && workplace.checkout.atBase) {
      await this.job.setups!.store(this.#key, this.#pack(workplace), this.signal)
        .catch((error) => this.#notice(`The setup's result is not cached: ${messageOf(error)}`));
    }
    log.timing("setup");
    return exitCode === 0 ? {} : { setupFailure: `$ ${command}\n${output}` };
  }

  async #restore(workplace: Workplace): Promise<boolean> {
    const { exitCode, output } = await this.#execute(UNPACK, workplace);
    if (exitCode === 0) this.#notice("The setup's result came from the cache.");
    else {
      this.signal.throwIfAborted();
      this.#notice(`The cached result of the setup could not be unpacked: ${output}`);
      await this.job.setups!.forget(this.#key!);
    }
    return exitCode === 0;
  }

  async *#pack({ sandbox, workdir }: Workplace): AsyncGenerator<Uint8Array> {
    const limit = String(this.job.setups!.maxBytes + 1);
    // The first shell's parent is the supervisor.
    const script = `exec timeout ${PACK_TIMEOUT_S} bash -c "$0" bash "$1" $PPID`;
    const { stdout, stderr, exited } = sandbox.exec({
      argv: ["bash", "-c", script, PACK, limit],
      cwd: workdir,
      env: {},
    });
    let complaint = "";
    stderr.on("data", (chunk) => complaint = (complaint + chunk).slice(-MAX_COMPLAINT_LENGTH));
    yield* stdout;
    const code = await exited;
    if (code !== 0) throw new Error(complaint.trim() || `tar exited with code ${code}`);
  }

  #execute(command: string, { sandbox, workdir: cwd }: Workplace): Promise<CheckResult> {
    const timeoutMs = this.job.limits.timeoutMs * SETUP_SHARE;
    return runProjectCommand(sandbox, { name: "setup", command, cwd, timeoutMs }, this.signal);
  }

  #notice(text: string): void {
    this.log.add({ kind: "notice", text });
  }
}
