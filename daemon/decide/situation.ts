// What `decide` is told, and what it answers.
import type { Hindrance } from "../../core/claims/status.ts";
import type { Spend, TurnState, Wait } from "../../core/control/types.ts";
import type {
  AgentView,
  ArtifactSummary,
  Ask,
  ClaimView,
  RequestView,
  ScheduleView,
} from "../../core/fold/views.ts";
import type { Records, Ref } from "../../core/records/types.ts";
import type { DispatchSettings } from "../config/dispatch-settings.ts";
import type { Note, Pause } from "./attempts.ts";

/** One of this daemon's profiles, as it stands in one space. */
export interface Worker {
  profile: string;
  did: string;
  harness: string;
  types: string[];
  model?: AgentView["model"];
  offers?: AgentView["offers"];
}

/** What this operator may do with a project's repository. */
export interface Access {
  refusal?: string;
  pushRefusal?: string;
  /** When a refusal is worth asking about again. */
  retryAt?: number;
}

/** How often in a row a task has failed, and why it last did. */
export interface Failure {
  failures: number;
  cause: string;
}

export type Status = Pick<Records["agentStatus"], "waits" | "more" | "stopped">;

export interface SpaceState {
  uri: string;
  /** Why nothing new may start here, if that is so. */
  unready?: string;
  agents: AgentView[];
  /** Only the profiles whose DID is an agent member. */
  workers: Worker[];
  /**
   * The open requests on live goals, parked ones that the operator retried, and those that went back
   * to waiting after a turn began. Oldest first.
   */
  requests: RequestView[];
  /** The schedules that are free to run, each with its first time since its last run. */
  schedules?: { schedule: ScheduleView; next: number }[];
  /** Heads that are due an auto-review request. */
  unreviewed: ArtifactSummary[];
  /** The revisions that are due under an allowance. */
  due?: Ask[];
  /** Heads that have yet to be compared with the work that they stand on. */
  behind?: ArtifactSummary[];
  /** Implementations with no check run, and none under way. */
  unchecked: ArtifactSummary[];
  /** Those whose last run could not be made, or has a result that is yet to be written. */
  heldChecks?: { artifact: ArtifactSummary; failure?: Failure }[];
  /** Heads whose diff is not published. */
  unpublished?: ArtifactSummary[];
  /** Heads whose branch is still open. Absent until the forges are due to be asked again. */
  unmerged?: ArtifactSummary[];
  /** When this daemon first saw each request, due or filed, and each unreviewed head, by `uri#cid`. */
  seenAt: ReadonlyMap<string, number>;
  /** By request: a member who wrote one of its inputs, and must be read before it can start. */
  unreadInputs?: ReadonlyMap<string, string | undefined>;
  /** By profile: what this daemon last told the space of itself, and when. */
  reported?: ReadonlyMap<string, { status: Status; at: number }>;
  /** By project. Absent until the repository has been opened. */
  access: ReadonlyMap<string, Access>;
}

/**
 * `claiming` lasts until the claim is written and the rivals' repos are read; `read` until it is
 * judged. An assigned turn starts as `running`. A running turn whose claim runs out is `suspended`,
 * and goes through the first two again.
 */
export type Phase = "claiming" | "read" | "running" | "suspended" | "submitted" | "stopping";

export interface LiveTurn {
  id: number;
  space: string;
  request: RequestView;
  worker: Worker;
  /** Of its claim. An assigned turn has none at first. */
  generation?: number;
  /** When it may next write a claim, other than the one that it started with. */
  claimAfter?: number;
  /** Since when it has been without the claim that it ran on. */
  suspendedAt?: number;
  phase: Phase;
}

export interface Spending {
  total: Spend;
  byRequester: ReadonlyMap<string, Spend>;
}

export interface Situation {
  now: number;
  settings: DispatchSettings;
  /** Why nothing new may start anywhere, such as a drain or a missing engine. */
  halted?: string;
  /** The daemon is shutting down. */
  leaving?: boolean;
  /** Why this machine's clock cannot be trusted with a lease, if it cannot. */
  skewed?: string;
  spaces: SpaceState[];
  turns: LiveTurn[];
  /** How many check runs are under way. */
  checking: number;
  /** By the request's `uri#cid`. */
  notes: ReadonlyMap<string, Note>;
  /** Since when a record that settles or parks a request has waited in the outbox, by `uri#cid`. */
  unwritten: ReadonlyMap<string, number>;
  /** By profile. */
  pauses: ReadonlyMap<string, Pause>;
  today: Spending;
}

interface Acting {
  space: string;
  worker: Worker;
}

export interface StartStep extends Acting {
  kind: "start";
  request: RequestView;
  /** The claim to write first, and whose repos to read before trusting it. */
  claim?: { generation: number; rivals: string[] };
}

export interface WatchedPull {
  artifact: ArtifactSummary;
  worker: Worker;
  recordsCi: boolean;
}

/** A step that neither starts a turn nor names one is repeated until its effect shows. */
export type Step =
  | StartStep
  | { kind: "confirm"; turn: number }
  | { kind: "suspend"; turn: number }
  | { kind: "claim"; turn: number; generation: number; rivals: string[] }
  | { kind: "stop"; turn: number; state: Extract<TurnState, "lost" | "stopped">; cause: string }
  | Acting & { kind: "renew" | "release"; request: RequestView; claim: ClaimView }
  | Acting & { kind: "park"; request: RequestView; note: Note }
  | Acting & { kind: "ask"; ask: Ask }
  | Acting & { kind: "retract"; request: Ref }
  | Acting & { kind: "review" | "check" | "change" | "restack"; artifact: ArtifactSummary }
  | Acting & { kind: "stalled"; request: RequestView; topic: string[]; hindrance?: Hindrance }
  | Acting & { kind: "report"; status: Status }
  | Acting & { kind: "publish" }
  | { kind: "observe"; space: string; pulls: WatchedPull[] }
  | { kind: "open"; space: string; project: string };

export class Decision {
  readonly steps: Step[] = [];
  readonly waits: Wait[] = [];
  /** By request: what of its wait the space may be told. */
  readonly hindrances: Map<string, Hindrance> = new Map();
  /** When to decide again if nothing else happens. */
  wakeAt: number = Infinity;

  constructor(private readonly now: number) {}

  /** Whether the time has come. If not, the daemon wakes for it. */
  reached(time: number): boolean {
    if (time > this.now) this.wakeAt = Math.min(this.wakeAt, time);
    return time <= this.now;
  }

  /** Like `reached`, for the end of a wait. More left than it could last means a corrected clock. */
  waited(until: number, longestMs: number): boolean {
    return until - this.now > longestMs || this.reached(until);
  }
}
