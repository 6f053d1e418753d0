import type { Readable } from "node:stream";
import type { Usage } from "../../core/records/types.ts";
import type { Attachment, TurnSite } from "../broker/attachment.ts";
import type { HarnessFailure, TurnBudget } from "../broker/model/budget.ts";
import type { RepositorySetup } from "./setup/repository.ts";
import type { HarnessSource } from "./sources.ts";

/** One step of an agent's work, the same for every harness. */
export type HarnessEvent =
  | { kind: "text"; text: string }
  | { kind: "tool"; name: string; input: string }
  | { kind: "result"; output: string; failed: boolean }
  | { kind: "notice"; text: string };

/** What it takes, besides the files in `INSIDE.conversation`, to continue a harness's own conversation. */
export interface ConversationState {
  id: string;
  /** Its length at the last reply, which each further call pays for. */
  tokens: number;
  /** What the harness says it has cost so far, where it keeps a total. */
  costMicroUsd?: number;
}

export interface RunOptions {
  /** In place of the profile's. It must be one that the profile's credential opens. */
  model?: string;
  /** One of `Harness.efforts`. */
  effort?: string;
  setup?: RepositorySetup;
  /** The subfolder that the request was made from. */
  folder?: string;
  /** A conversation to continue, whose files are in place. */
  resume?: ConversationState;
  /** Of a new conversation. Default: a random one. */
  id?: string;
  /** Takes what the turn's log should say besides the harness's own output. */
  notice?(text: string): void;
}

export interface HarnessRun extends Attachment {
  /** The program starts, and makes no model call until the first `say`. */
  argv: string[];
  /**
   * Present if it may start before its request is known: it holds no real credential, and starts
   * nothing by itself. Before each command it runs the shell script that this variable names.
   */
  scriptVariable?: string;
  /** Its stdin. This ends when the agent has nothing more to do, and the program then exits. */
  input: Readable;
  /**
   * Gives the agent its prompt, or a message while it works. Resolves to true once the text is in
   * the conversation, and so in the next model call, or to false if the harness cannot take it.
   */
  say(text: string): Promise<boolean>;
  /** Once the model has replied. */
  conversation(): ConversationState | undefined;
  /** Interprets one line of the harness's stdout. */
  read(line: string): HarnessEvent[];
  /** Matches the lines of its stderr that would mislead a reader of the log. */
  noise?: RegExp;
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
  /** Its command, and the npm package that provides it where the image does not. */
  readonly source?: HarnessSource;
  /** The names of the credentials in use, never their values. */
  readonly credentials: string[];
  /** The levels of reasoning that it takes, lowest first. */
  readonly efforts: string[];
  /** Whether it can be kept ready, for a repository whose set-up allows that. */
  readonly waits?: boolean;
  begin(site: TurnSite, budget: TurnBudget, options?: RunOptions): Promise<HarnessRun>;
}
