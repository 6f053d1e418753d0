import { fields, items, text } from "../../core/text/json.ts";
import type { CloudName } from "../broker/model/credential.ts";
import { PROVIDERS } from "../broker/model/providers.ts";
import type { Tokens } from "../broker/model/spend.ts";
import { INSIDE } from "../runner/layout.ts";
import type { SandboxFile } from "../runner/runner.ts";
import type { TurnSite } from "../broker/attachment.ts";
import type { AgentSetup } from "./setup/setup.ts";
import type { ConversationState, HarnessEvent } from "./harness.ts";
import type { HarnessFailure } from "../broker/model/budget.ts";

/** A variable that a program authenticates with. */
export interface DeclaredCredential {
  variable: string;
  /** Whose inference paths it opens. Absent if the broker cannot carry it. */
  provider?: string;
  /** In place of that: the variable holds no secret, and switches this service on. */
  cloud?: CloudName;
}

export interface LaunchOptions {
  site: TurnSite;
  model?: string;
  effort?: string;
  /** Absent where the program finds its own, in a session file or a forwarded variable. */
  credential?: DeclaredCredential;
  /** Where to send model calls, if not to the provider's usual address. */
  url?: string;
  setup: AgentSetup;
  /** The conversation to continue. */
  resume?: ConversationState;
  /** For a new conversation, if the program lets its caller choose. */
  id: string;
}

export interface Launch {
  argv: string[];
  env: Record<string, string>;
  files: SandboxFile[];
  /** As for a `HarnessRun`. */
  scriptVariable?: string;
}

/** What one event of a program's output tells us. */
export interface Reading {
  events?: HarnessEvent[];
  model?: string;
  /** Running counts for one reply. They are repeated while `id` stays the same. */
  reply?: { id?: string; tokens: Tokens };
  /** The counts for the whole run. */
  total?: Tokens;
  costMicroUsd?: number;
  /** `null` when the program has recovered from an earlier one. */
  failure?: HarnessFailure | null;
  /** The id of a message that is now in the conversation, or that never will be. */
  heard?: string;
  refused?: string;
  /** Whether the agent has come to rest, or has set to work. */
  idle?: boolean;
  /** What is newly known of the conversation. */
  conversation?: Partial<ConversationState>;
}

/** One process's side of its protocol, which is a JSON object a line in each direction. */
export interface Dialogue {
  say(id: string, text: string): void;
  read(event: Record<string, unknown>): Reading;
}

/** What differs between the coding agents' command-line programs. */
export interface Program {
  /** In order of preference. */
  credentials(model?: string): DeclaredCredential[];
  efforts: string[];
  noise?: RegExp;
  /** It reports too little of its usage to be held to a budget, so its key is never forwarded. */
  alwaysBrokered?: boolean;
  /** Its launch can have a `scriptVariable`. */
  waits?: boolean;
  /** The program must keep its conversation, and no credential, in `INSIDE.conversation`. */
  launch(options: LaunchOptions): Launch;
  /** `send` may be called at once, to open the exchange. `report` takes what no one line says. */
  converse(
    send: (message: object) => void,
    options: LaunchOptions,
    report: (reading: Omit<Reading, "events">) => void,
  ): Dialogue | Promise<Dialogue>;
}

/** The provider in a model that is written `provider/id`. */
export function providerIn(model?: string): string | undefined {
  return model?.includes("/") ? model.split("/")[0] : undefined;
}

/** The keys of these providers, or only that of the one which `model` names. */
export function keysOf(providers: string[], model?: string): DeclaredCredential[] {
  return providers.filter((provider) => provider === (providerIn(model) ?? provider))
    .map((provider) => ({ variable: PROVIDERS[provider].variable, provider }));
}

/** Makes the folder in which a program keeps its conversations the one that is kept. */
export function conversationAt(path: string): SandboxFile {
  return { path, content: INSIDE.conversation, link: true };
}

/** How much of the model's context a call and its reply fill. */
export function contextOf({ input, output, cacheRead, cacheWrite }: Tokens): number {
  return input + output + cacheRead + cacheWrite;
}

/** A tool's arguments on one line: its command or path if it has one. */
export function describeInput(input: unknown): string {
  const { command, file_path, filePath, path } = fields(input);
  return text(command ?? file_path ?? filePath ?? path) || (JSON.stringify(input) ?? "");
}

/** The text of a string or of a list of content blocks. */
export function contentText(content: unknown): string {
  return text(content) || items(content).map((block) => text(block.text)).join("\n");
}
