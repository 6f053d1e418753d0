// What a daemon says about itself. Everything is plain JSON; times are ISO 8601.
import type { RefusedHost } from "../network/refusal.ts";
import type { Ref, Usage } from "../records/types.ts";

/** Prefixes every path, so that a client and a daemon of different versions notice. */
export const CONTROL_VERSION = "v1";

export type TurnState =
  | "claiming"
  | "running"
  /** Submitted, and waiting in the outbox to be written. */
  | "submitted"
  | "done"
  | "asked"
  | "declined"
  | "failed"
  /** Another operator's claim won, or the lease ran out. */
  | "lost"
  /** The request went away, or the daemon shut down. */
  | "stopped"
  | "cancelled"
  /** The daemon died while it ran. */
  | "interrupted"
  /** Its work was never written, and is readable in its log. */
  | "kept";

export interface TurnView {
  id: number;
  space: string;
  request: Ref;
  type: string;
  /** The goal's title, or the project's name. */
  title: string;
  requester: string;
  profile: string;
  attempt: number;
  state: TurnState;
  /** Why it ended as it did. */
  cause?: string;
  startedAt: string;
  /** From the turn's beginning to a running harness. */
  startupMs?: number;
  endedAt?: string;
  model?: string;
  usage?: Usage;
  /** The hosts that its sandbox was kept from. */
  refused?: RefusedHost[];
  /** The record that it wrote. */
  result?: Ref;
}

export interface TurnFilter {
  /** A request's URI. */
  request?: string;
  /** Only turns that have not ended. */
  live?: boolean;
  limit?: number;
}

/** One event of a turn. `at` is in epoch milliseconds. Agents wrote the texts: treat them as text. */
export type TurnLogLine =
  & { at: number }
  & (
    | { kind: "text" | "notice" | "stderr"; text: string }
    | { kind: "tool"; name: string; input: string }
    | { kind: "result"; output: string; failed: boolean }
    /** A start-up step finished, this long after the turn began. */
    | { kind: "timing"; step: string; ms: number }
  );

export interface LogPage {
  lines: TurnLogLine[];
  /** Where the following page starts. */
  next: number;
  /** The turn has ended, and these are its last events. */
  complete: boolean;
}

export interface LogQuery {
  /** Its URI. */
  request: string;
  /** By default, the latest. */
  turn?: number;
  from: number;
}

export type RequestLog = LogPage & { turn: number };

export interface TurnDetail extends TurnView {
  /** Why `retry` would be refused now. */
  retryRefusal?: string;
}

export interface Spend {
  turns: number;
  /** Input and output, without cache reads. */
  tokens: number;
  costMicroUsd: number;
}

export interface UsageRow extends Spend {
  /** A day in UTC, such as 2027-01-31. */
  day: string;
  space: string;
  profile: string;
  requester: string;
}

export interface ProfileStatus {
  name: string;
  did: string;
  harness: string;
  model?: string;
  /** The names of its credentials, never their values. */
  credentials: string[];
  paused?: { until: string; reason: string };
}

export interface SpaceStatus {
  uri: string;
  name: string;
  private: boolean;
  /** Whether it has been read well enough to dispatch from. */
  ready: boolean;
  /** If not, why. */
  obstacle?: string;
  /** Members that have never been read, which hold up all dispatch. */
  waitingFor: string[];
  /** Members whose last read failed. */
  unreachable: { did: string; reason: string }[];
  syncedAt?: string;
}

/** An open request that this daemon is not working on, or its result's `checks`, and why. */
export interface Wait {
  space: string;
  request: string;
  type: string;
  reason: string;
  /** It will stay so until the operator acts or a limit resets. */
  attention: boolean;
}

export interface DaemonStatus {
  version: string;
  pid: number;
  startedAt: string;
  state: "starting" | "running" | "draining";
  /** What is wrong with this machine, such as its engine or its clock. */
  faults: string[];
  /** How the configuration file differs from what the daemon runs with, and what to do. */
  unapplied?: string;
  concurrency: number;
  profiles: ProfileStatus[];
  spaces: SpaceStatus[];
  turns: TurnView[];
  /** The artifacts whose checks are running. */
  checks: string[];
  waiting: Wait[];
  /** Records that are waiting to be written. */
  outbox: number;
  today: Spend;
  dailyLimit: Spend;
}

/** One line of `radiald doctor`. */
export interface Diagnosis {
  check: string;
  ok: boolean;
  /** Turns can run, but something that many need is missing. */
  warning?: boolean;
  detail: string;
}

/** What can be asked of a daemon. A `turn` is a turn's number, or a request's URI for its latest. */
export interface Control {
  status(): Promise<DaemonStatus>;
  /** Newest first. */
  turns(filter?: TurnFilter): Promise<TurnView[]>;
  /** With `follow`, it goes on until the turn ends or the signal aborts. */
  log(
    turn: string,
    options?: { follow?: boolean; signal?: AbortSignal },
  ): AsyncIterable<TurnLogLine>;
  turn(turn: string): Promise<TurnDetail>;
  /** For a reader that holds no connection open. `from` is 0, or the `next` of a page. */
  logPage(turn: string, from: number): Promise<LogPage>;
  cancel(turn: string): Promise<TurnView>;
  retry(turn: string): Promise<TurnView>;
  resetClaim(request: string): Promise<void>;
  usage(days: number): Promise<UsageRow[]>;
}
