import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { ControlClient } from "../core/control/client.ts";
import { login } from "../core/pds/login.ts";
import { Workspace } from "../core/workspace.ts";
import type { ConfigInput } from "../daemon/config/schema.ts";
import { type Account, createAccount } from "./accounts.ts";
import { ROOT } from "./cache.ts";
import { Child } from "./child.ts";
import { Machine } from "./machine.ts";
import { sidecarBinary } from "./sidecar.ts";

export const OPERATOR_PROFILE = "bot";

export interface OperatorOptions {
  /** A public space's URI. */
  space: string;
  /** Makes the agent a member. */
  grant(did: string): Promise<unknown>;
  /** The daemon's environment, such as a scripted model's `env`. */
  env?: Record<string, string>;
  /** Repositories to allow, with consent to publish. */
  repos?: string[];
  harness?: string;
  model?: string;
  types?: string[];
  /** Runs this script with `sh` in place of a harness, in a daemon started from source. */
  shell?: string;
  /** Settings on top of the defaults. */
  run?: ConfigInput["run"];
  pds?: Parameters<typeof createAccount>[0];
  /** Default: a machine of its own. */
  machine?: Machine;
}

/** An agent account, and a machine that is configured to run it. `await using` stops its daemon. */
export class Operator {
  readonly did: string;
  readonly control: ControlClient;
  readonly configFile: string;
  /** The process that `start` last made. */
  daemon!: Child;

  constructor(
    readonly account: Account,
    readonly machine: Machine,
    private readonly options: OperatorOptions,
  ) {
    this.did = account.did;
    this.control = new ControlClient(machine.dataDir);
    this.configFile = join(machine.dataDir, "radial.json");
  }

  /** Writes radial.json, with `run` on top of the settings that the operator was made with. */
  configure(run: ConfigInput["run"] = {}): void {
    const { space, repos = [], harness = "claude", model, types: artifactTypes } = this.options;
    const config: ConfigInput = {
      profiles: { [OPERATOR_PROFILE]: { harness, model, artifactTypes } },
      run: {
        spaces: [space],
        repos: repos.map((url) => ({ space, url, publish: true, publishCode: true })),
        ...this.options.run,
        ...run,
      },
    };
    writeFileSync(this.configFile, JSON.stringify(config, null, 2));
  }

  /** Starts the daemon without waiting for it. */
  async spawn(): Promise<Child> {
    const { env, shell } = this.options;
    if (shell === undefined) {
      return this.daemon = await this.machine.spawn("radiald", ["run"], { env });
    }
    const deno = [Deno.execPath(), "run", "--quiet", "-A", "--config", join(ROOT, "deno.json")];
    return this.daemon = new Child([...deno, join(ROOT, "rig/shell-daemon.ts"), shell], {
      env: await this.machine.env({ RADIAL_SIDECAR: await sidecarBinary(), ...env }),
    });
  }

  async start(): Promise<void> {
    await (await this.spawn()).waitFor("The daemon is ready");
  }

  /** Stops running turns too, as a second signal does. */
  async stop(): Promise<void> {
    if (!this.daemon?.alive) return;
    this.daemon.kill("SIGINT");
    await this.daemon.stop();
  }

  [Symbol.asyncDispose](): Promise<void> {
    return this.stop();
  }
}

export async function createOperator(options: OperatorOptions): Promise<Operator> {
  const account = await createAccount(options.pds ?? "b");
  const machine = options.machine ?? new Machine();
  const { handle: identifier, password } = account;
  await login(new Workspace(machine.dataDir), { profile: OPERATOR_PROFILE, identifier, password });
  await options.grant(account.did);
  const operator = new Operator(account, machine, options);
  operator.configure();
  return operator;
}

export async function startOperator(options: OperatorOptions): Promise<Operator> {
  const operator = await createOperator(options);
  await operator.start().catch(async (error) => {
    await operator.stop();
    throw error;
  });
  return operator;
}
