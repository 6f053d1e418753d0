import type { Tokens } from "../broker/model/spend.ts";
import type { SandboxFile } from "../runner/runner.ts";
import type { TurnSite } from "../broker/attachment.ts";
import type { HarnessEvent } from "./harness.ts";
import type { HarnessFailure } from "../broker/model/budget.ts";
import { fields, items, text } from "../text/json.ts";

/** A variable that a program authenticates with. */
export interface DeclaredCredential {
  variable: string;
  /** Whose inference paths it opens. Absent if the broker cannot carry it. */
  provider?: string;
}

export interface LaunchOptions {
  site: TurnSite;
  model?: string;
  /** Absent where the program finds its own, in a session file or a forwarded variable. */
  credential?: DeclaredCredential;
  /** Where to send model calls, if not to the provider's usual address. */
  url?: string;
}

export interface Launch {
  argv: string[];
  env: Record<string, string>;
  files: SandboxFile[];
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
}

/** What differs between the coding agents' command-line programs. */
export interface Program {
  /** In order of preference. */
  credentials(model?: string): DeclaredCredential[];
  launch(options: LaunchOptions): Launch;
  read(event: Record<string, unknown>): Reading;
}

/** A tool's arguments on one line: its command or path if it has one. */
export function describeInput(input: unknown): string {
  const { command, file_path, path } = fields(input);
  return text(command ?? file_path ?? path) || (JSON.stringify(input) ?? "");
}

/** The text of a string or of a list of content blocks. */
export function contentText(content: unknown): string {
  return text(content) || items(content).map((block) => text(block.text)).join("\n");
}
