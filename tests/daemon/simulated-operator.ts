// The real dispatcher, ledger and replica, with a script in place of each turn's sandbox.
import { once } from "node:events";
import { pin } from "../../core/records/uri.ts";
import { parseConfig } from "../../daemon/config/parse.ts";
import { Dispatcher } from "../../daemon/dispatch/dispatcher.ts";
import { Ledger } from "../../daemon/ledger/ledger.ts";
import type { TurnJob } from "../../daemon/turn/job.ts";
import { tempDir } from "../../rig/temp.ts";
import { scratchReplica, SPACE } from "../core/team.ts";
import { type Faults, type Repos, sleep, TYPES } from "./simulated-space.ts";
import type { Process, World } from "./simulated-world.ts";

const USAGE = { inputTokens: 90, outputTokens: 10, costMicroUsd: 1000 };
const UNLIMITED = { turns: 1e6 };
const config = parseConfig({
  profiles: { bot: { harness: "claude", artifactTypes: TYPES } },
  run: { spaces: [SPACE], limits: { day: UNLIMITED, requester: UNLIMITED } },
});

export class SimulatedOperator {
  readonly replica = scratchReplica();
  /** Each harness that started: its request as this operator saw it, and when it ran. */
  readonly turns = [];
  readonly warnings: string[] = [];
  private readonly read = new Map<string, number>();
  private readonly dataDir = tempDir();
  private ledger: Ledger;
  private process: Process;

  constructor(
    private readonly world: World,
    private readonly repos: Repos,
    readonly did: string,
    private readonly faults: Faults & { skewMs: number },
    /** Stands in for the repository, and gives what a turn on code hands in. */
    private readonly forge?: { repository: object; deliver(request): object },
  ) {
    this.replica.db.exec("PRAGMA synchronous = OFF");
    this.startIn(0);
  }

  /** Loses all but the ledger and the replica. */
  crash(downMs: number) {
    this.process.dead = true;
    this.startIn(downMs);
  }

  spent(): number {
    return this.ledger.usage.rows(2).reduce((sum, row) => sum + row.costMicroUsd, 0);
  }

  catchUp() {
    this.repos.copy(this.replica, this.read);
  }

  [Symbol.dispose]() {
    this.ledger.close();
    this.replica[Symbol.dispose]();
  }

  private startIn(ms: number) {
    this.process = { skewMs: this.faults.skewMs };
    this.world.after(ms, () => this.start(), this.process);
  }

  private start() {
    this.ledger?.close();
    const ledger = this.ledger = new Ledger(this.dataDir);
    ledger.db.exec("PRAGMA synchronous = OFF");
    const done = (value?: unknown) => () => Promise.resolve(value);
    const profile = {
      ...config.profiles.bot,
      name: "bot",
      actor: { profile: "bot", did: this.did },
    };
    const services = {
      ...{ settings: config.run, ledger, profiles: new Map([["bot", profile]]) },
      log: { info() {}, warn: (line) => this.warnings.push(line) },
      runner: { warm() {}, inspect: done() },
      environments: { likelyImage() {} },
      repositories: { open: done({ warm() {}, ...this.forge?.repository }) },
      runTurn: (job, signal) => this.runTurn(job, signal),
    };
    const { signal } = new AbortController();
    const bus = this.repos.bus(this.replica, this.read, this.process);
    const options = { drain: signal, stop: signal, judgeClock: done({}) };
    const dispatcher = new Dispatcher(services, [bus], options);
    this.process.busy = () => dispatcher.woken;
    void dispatcher.run();
  }

  /** A request's body is its script: `impossible` always fails, and `unclear` first asks. */
  private async runTurn({ request, confirmed, submit, suspension }: TurnJob, signal: AbortSignal) {
    const { world } = this;
    if (!await confirmed) return { kind: "stopped" };
    const turn = { request, by: this.did, from: world.now, to: Infinity };
    this.turns.push(turn);
    // One turn in twenty outlasts a lease.
    const work = sleep(world.between(1000, world.chance(0.05) ? 200_000 : 20_000));
    if (!signal.aborted) await Promise.race([work, once(signal, "abort")]);
    turn.to = world.now;
    await suspension();
    if (signal.aborted) return { kind: "stopped", usage: USAGE };
    if (request.body === "impossible" || world.chance(this.faults.failures)) {
      return { kind: "failed", cause: "it went wrong", usage: USAGE };
    }
    const { target, revises: prev } = request;
    const submission = request.body === "unclear" && request.round === 0
      ? { kind: "question", input: { target, re: pin(request), body: "Which way?" } }
      : { kind: "artifact", input: { request: pin(request), title: "Work", body: "Done.", prev } };
    if (request.producesCode) Object.assign(submission.input, this.forge?.deliver(request));
    // The stamp on a result is taken before the turn's last model call.
    Object.assign(submission.input, { usage: { ...USAGE, costMicroUsd: 1 } });
    return await submit(submission).then(
      () => ({ kind: "submitted", usage: USAGE }),
      (error) => ({ kind: "failed", cause: error.message, usage: USAGE }),
    );
  }
}
