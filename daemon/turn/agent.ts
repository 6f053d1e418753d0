import { setImmediate, setTimeout as sleep } from "node:timers/promises";
import type { TurnSite } from "../broker/attachment.ts";
import type { HarnessRun, RunOptions } from "../harness/harness.ts";
import type { Keeper } from "../kept/keeper.ts";
import type { Sandbox, SandboxFile } from "../runner/runner.ts";
import { allowanceText, budgetWarning, timeWarning, WARNING_SHARE } from "./allowance.ts";
import { describeFor, findResumption, type Resumption } from "./conversation.ts";
import type { TurnEnding, TurnJob } from "./job.ts";
import type { TurnLog } from "./log.ts";
import { buildPrompt, type PromptParts } from "./prompt.ts";
import type { ReadyHarness } from "./ready-harness.ts";
import type { SidecarHandler } from "./sidecar.ts";
import type { Steering } from "./steering.ts";
import { supervise } from "./supervise.ts";

export interface AgentOptions {
  job: TurnJob;
  site: TurnSite;
  sandbox: Sandbox;
  log: TurnLog;
  keeper: Keeper | undefined;
  steering: Steering;
  bundle: string;
  setup: RunOptions["setup"];
  /** One that waits in the sandbox. It is dismissed unless it is just what this turn would start. */
  ready?: ReadyHarness;
  /** When the time limit ends, in epoch milliseconds. */
  deadline: number;
}

export interface Briefing {
  /** For the harness, and so for the agent's commands. */
  env: Record<string, string>;
  prompt: Omit<PromptParts, "bundle" | "allowance" | "news">;
  sidecar: SidecarHandler;
}

/** A turn's harness, from its first message to its exit. */
export class Agent {
  /** Replaced if a resumed conversation turns out to be unusable. */
  run!: HarnessRun;
  readonly #options: AgentOptions;
  #resumption: Resumption | undefined;
  #ready: ReadyHarness | undefined;

  private constructor(options: AgentOptions) {
    this.#options = options;
  }

  /** Chooses the conversation and puts it in place. The caller writes `files`. */
  static async prepare(options: AgentOptions): Promise<Agent> {
    const { job, bundle, keeper, ready, site: { signal } } = options;
    const agent = new Agent(options);
    const found = findResumption(job, bundle);
    await agent.#begin(found && await keeper?.restoreConversation(found.from) ? found : undefined);
    if (ready?.suits(agent.run, options.setup)) agent.#ready = ready;
    else await ready?.dismiss(signal);
    return agent;
  }

  /** What must be written before `work` is called with this environment. */
  files(env: Briefing["env"]): SandboxFile[] {
    return this.#ready ? [this.#ready.variables(env)] : this.run.files;
  }

  async work(briefing: Briefing): Promise<TurnEnding> {
    const { sandbox, site: { signal }, log } = this.#options;
    const { ending, exited } = await this.#converse(briefing, () => log.timing("harness"));
    const unusable = this.#resumption && exited && !this.run.conversation() &&
      !briefing.sidecar.submitted && ending.kind === "failed" &&
      (ending.failure?.kind ?? "error") === "error";
    if (!unusable || signal.aborted) return ending;
    const text = `The earlier conversation cannot go on, so a new one starts: ${ending.cause}`;
    log.add({ kind: "notice", text });
    await this.#begin(undefined);
    await sandbox.writeFiles(this.run.files, signal);
    return (await this.#converse(briefing)).ending;
  }

  async #begin(resumption: Resumption | undefined): Promise<void> {
    const { job: { harness, request, limits }, site, setup, log, ready } = this.#options;
    this.#resumption = resumption;
    this.run = await harness.begin(site, limits.budget, {
      model: request.model,
      effort: request.effort,
      folder: request.folder,
      setup,
      resume: resumption?.state,
      id: ready?.id,
      notice: (text) => log.add({ kind: "notice", text }),
    });
  }

  async #converse(
    { env, prompt, sidecar }: Briefing,
    onStart?: () => void,
  ): Promise<{ ending: TurnEnding; exited: boolean }> {
    const { job: { limits }, site: { workdir, signal }, sandbox, log, steering, bundle } =
      this.#options;
    const { run } = this;
    const process = this.#ready?.take(run) ?? sandbox.exec({
      argv: run.argv,
      cwd: workdir,
      env: { ...env, ...run.env },
      stdin: run.input,
    });
    const parts = { bundle, allowance: allowanceText(limits), news: this.#resumption?.news };
    steering.start(run, buildPrompt({ ...prompt, ...parts }), signal);
    let exited = false;
    process.exited.then(() => exited = true);
    // What follows writes to the ledger, which must not hold the prompt back.
    await Promise.all([process.started, setImmediate()]);
    onStart?.();
    if (this.#ready) log.add({ kind: "notice", text: "The harness was running already." });
    const warn = (text: string): void => {
      if (sidecar.submitted) return;
      run.say(text).then((heard) => heard && log.add({ kind: "notice", text }));
    };
    this.#warnOfTime(warn);
    const onLine = this.#afterEachLine(run, warn);
    const { silenceMs } = limits;
    const ending = await supervise({ process, run, sidecar, log, silenceMs, signal, onLine });
    return { ending, exited };
  }

  #warnOfTime(warn: (text: string) => void): void {
    const { job: { limits }, site: { signal }, deadline } = this.#options;
    // Worked out now, since the limit's timer stands still while the machine sleeps.
    const left = deadline - Date.now();
    const last = Math.min(left, limits.timeoutMs * (1 - WARNING_SHARE));
    sleep(left - last, undefined, { signal }).then(() => warn(timeWarning(last)), () => {});
  }

  /** Keeps the conversation's description current, and warns once of the budget. */
  #afterEachLine(run: HarnessRun, warn: (text: string) => void): () => void {
    const { job, bundle, keeper } = this.#options;
    let given: ReturnType<typeof describeFor> | undefined;
    let described: string | undefined;
    let warning: string | undefined;
    return () => {
      const state = run.conversation();
      if (keeper && JSON.stringify(state) !== described) {
        described = JSON.stringify(state);
        keeper.describeConversation({ ...state, ...given ??= describeFor(job, bundle) });
      }
      if (!warning && (warning = budgetWarning(run.usage(), job.limits))) warn(warning);
    };
  }
}
