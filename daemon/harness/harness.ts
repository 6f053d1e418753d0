import type { Usage } from "../../core/records/types.ts";
import type { Attachment, TurnSite } from "../broker/attachment.ts";
import type { HarnessFailure, TurnBudget } from "../broker/model/budget.ts";

/** One step of an agent's work, the same for every harness. */
export type HarnessEvent =
  | { kind: "text"; text: string }
  | { kind: "tool"; name: string; input: string }
  | { kind: "result"; output: string; failed: boolean }
  | { kind: "notice"; text: string };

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
