import type { Actor } from "../../core/bus.ts";
import type { ProfileConfig, RunSettings } from "../config/schema.ts";
import type { Environments } from "../environment/environments.ts";
import type { Repositories } from "../forge/forge.ts";
import type { Harness } from "../harness/harness.ts";
import type { KeptStore } from "../kept/store.ts";
import type { Ledger } from "../ledger/ledger.ts";
import type { Log } from "../log.ts";
import type { Runner } from "../runner/runner.ts";
import type { runTurn } from "../turn/run.ts";
import type { Standbys } from "../turn/standbys.ts";

/** A configured profile, with its identity and its model credential found. */
export interface Profile extends ProfileConfig {
  name: string;
  actor: Actor;
  program: Harness;
}

/** What a daemon opens before it can dispatch. */
export interface Services {
  settings: RunSettings;
  profiles: Map<string, Profile>;
  ledger: Ledger;
  runner: Runner;
  repositories: Repositories;
  environments: Environments;
  kept?: KeptStore;
  standbys?: Standbys;
  log: Log;
  /** In place of the real one, for a program that has no sandboxes. */
  runTurn?: typeof runTurn;
}

/** Each part of the dispatcher names the members of this that it needs, and sees no others. */
export interface Context extends Services {
  /** Asks for a fresh decision. */
  wake(): void;
  /** Aborts when the daemon has finished with its spaces. */
  signal: AbortSignal;
}
