import type { Usage } from "../../core/records/types.ts";
import type { Attachment, TurnSite } from "../turn/attachment.ts";

/** One step of an agent's work, the same for every harness. */
export type HarnessEvent =
  | { kind: "text"; text: string }
  | { kind: "tool"; name: string; input: string }
  | { kind: "result"; output: string; failed: boolean }
  | { kind: "notice"; text: string };

export interface HarnessFailure {
  /** `credential` and `quota` pause the profile; `budget` is this turn's limit, `day` a daily one. */
  kind: "credential" | "quota" | "budget" | "day" | "error";
  message: string;
  /** When the provider says it will work again, in epoch milliseconds. */
  retryAt?: number;
}

export interface TurnBudget {
  tokens: number;
  costMicroUsd: number;
  /** The daily limits, which all running turns draw on. */
  day?: {
    /** Called with all that the turn has used, whenever that changes. */
    charge(usage: Usage): void;
    /** Why they allow no further call, if they do not. */
    refusal(): string | undefined;
  };
}

export interface HarnessRun extends Attachment {
  /** Reads its prompt on stdin. */
  argv: string[];
  /** Interprets one line of the harness's stdout. */
  read(line: string): HarnessEvent[];
  /** The reported model, else the configured one, else nothing. */
  model(): string | undefined;
  usage(): Usage;
  /** Why the model could not work, whatever the exit code. */
  failure(): HarnessFailure | undefined;
  /** Resolves when running on is pointless: over budget, or the provider keeps refusing. */
  stopped: Promise<HarnessFailure>;
}

/** A harness together with one profile's model and credential. */
export interface Harness {
  readonly name: string;
  /** The names of the credentials in use, never their values. */
  readonly credentials: string[];
  begin(site: TurnSite, budget: TurnBudget): Promise<HarnessRun>;
}
