import type { Actor } from "../../core/bus.ts";
import type { ArtifactInput } from "../../core/actions/artifact.ts";
import type { MessageInput } from "../../core/actions/message.ts";
import type { ReviewInput } from "../../core/actions/review.ts";
import type { TurnView } from "../../core/control/types.ts";
import type { RequestView } from "../../core/fold/views.ts";
import type { RefusedHost } from "../../core/network/refusal.ts";
import type { Ref, Usage } from "../../core/records/types.ts";
import type { SpaceIndex } from "../../core/replica/index.ts";
import type { Environments } from "../environment/environments.ts";
import type { Repository } from "../forge/forge.ts";
import type { Harness, HarnessEvent } from "../harness/harness.ts";
import type { HarnessFailure, TurnBudget } from "../broker/model/budget.ts";
import type { KeptStore } from "../kept/store.ts";
import type { SpaceFiles } from "./attached-files.ts";
import type { Standbys } from "./standbys.ts";

/** What a turn hands back, anchored and stamped, as the input of the action that writes it. */
export type Submission =
  | { kind: "artifact"; input: ArtifactInput }
  | { kind: "review"; input: ReviewInput }
  | { kind: "answer" | "question" | "decline"; input: MessageInput };

/** A line of a turn's log, with secrets already removed. */
export type TurnEvent =
  | HarnessEvent
  | { kind: "stderr"; text: string }
  /** A start-up step finished, this long after the turn began. The last is `harness`. */
  | { kind: "timing"; step: string; ms: number };

export interface TurnLimits {
  timeoutMs: number;
  silenceMs: number;
  budget: TurnBudget;
}

export type EarlierTurn = Pick<TurnView, "state" | "cause">;

export interface TurnJob {
  /** Where its work is kept, under which number. */
  kept?: { store: KeptStore; turn: number; profile: string };
  /** This daemon's attempts at the request so far, newest first. */
  earlier?: EarlierTurn[];
  files?: SpaceFiles;
  index: SpaceIndex;
  request: RequestView;
  actor: Actor;
  harness: Harness;
  repository: Repository;
  environments: Environments;
  standbys?: Standbys;
  limits: TurnLimits;
  /** The sandbox is prepared meanwhile, but no harness starts unless this resolves to true. */
  confirmed: Promise<boolean>;
  /** Whether the turn still holds its request. */
  holds(): boolean;
  /** While its claim is being regained: resolves when that is settled. Its calls wait till then. */
  suspension?(): Promise<void> | undefined;
  log(event: TurnEvent): void;
  /** Calls `onChange` whenever the index may have changed. */
  watch?(signal: AbortSignal, onChange: () => void): void;
  /** Reads the members' repos, without waiting long for any. Never rejects. */
  catchUp?(): Promise<void>;
  /** Tells their senders that these records have reached the agent. */
  acknowledge?(received: Ref[]): void;
  /** Resolves once the submission is durable, written or not. Rejects if it can never count. */
  submit(submission: Submission): Promise<void>;
}

export type TurnEnding =
  | { kind: "submitted"; submission: Submission["kind"] }
  /** The job's signal aborted, or the claim was lost. */
  | { kind: "stopped" }
  /** It is `hopeless` if another attempt would fail alike. */
  | { kind: "failed"; cause: string; failure?: HarnessFailure; hopeless?: boolean };

export type TurnOutcome = TurnEnding & {
  model?: string;
  usage?: Usage;
  refused: RefusedHost[];
  /** Resolves once the sandbox is gone. The turn's slot is free before that. */
  cleaned: Promise<void>;
};
