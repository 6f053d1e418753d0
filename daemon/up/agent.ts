import process from "node:process";
import { notice } from "../../core/command/output.ts";
import { RadialError } from "../../core/errors.ts";
import type { ConfigFile } from "../config/file.ts";
import { DEFAULT_TYPES } from "../config/schema.ts";
import { isSet } from "../harness/access.ts";
import { checkHarnessName, detectHarness, HARNESSES, openHarness } from "../harness/registry.ts";

const DEFAULT_PROFILE = "agent";

export interface AgentChoice {
  harness?: string;
  model?: string;
}

/** Sets the first profile's harness and model, and throws unless every profile has a credential. */
export async function chooseAgent(
  file: ConfigFile,
  choice: AgentChoice,
  dataDir: string,
): Promise<void> {
  const { env } = process;
  const [name = DEFAULT_PROFILE] = Object.keys(file.config.profiles);
  const before = Object.values(file.config.profiles).at(0);
  const harness = checkHarnessName(choice.harness ?? harnessFor(file));
  if (harness !== before?.harness) {
    file.set(["profiles", name, "harness"], harness);
    // A model's name means nothing to another harness.
    if (before?.model) file.set(["profiles", name, "model"], undefined);
    if (!before) file.set(["profiles", name, "artifactTypes"], DEFAULT_TYPES);
  }
  if (choice.model?.trim()) file.set(["profiles", name, "model"], choice.model.trim());

  const { profiles, run: settings } = file.config;
  for (const [profile, { harness, model, acp }] of Object.entries(profiles)) {
    await openHarness({ profile, harness, model, acp, settings, env, dataDir });
  }
  if (before && harness !== before.harness) {
    notice(`The agent now runs ${harness} in place of ${before.harness}.`);
  }
}

/** The configured harness stays while it can run, or if it was set up beyond its name. */
function harnessFor({ config: { profiles, run } }: ConfigFile): string {
  const { env } = process;
  const profile = Object.values(profiles).at(0);
  const chatGpt = run.codexAuth.mode === "chatgpt-session";
  if (profile) {
    const { credentials } = HARNESSES[checkHarnessName(profile.harness)];
    const customised = profile.model || profile.acp || run.modelEnv.length > 0 || chatGpt;
    if (customised || credentials.some((name) => isSet(env, name))) return profile.harness;
  }
  const found = chatGpt ? "codex" : detectHarness(env)?.harness;
  if (found) return found;
  throw new RadialError(
    "no model credential is set; export ANTHROPIC_API_KEY or CLAUDE_CODE_OAUTH_TOKEN for Claude " +
      "Code, CODEX_API_KEY for Codex, or OPENAI_API_KEY, GEMINI_API_KEY or the like for pi",
  );
}
