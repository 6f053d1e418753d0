import { draftAgent } from "../../core/actions/agent.ts";
import type { Write } from "../../core/bus.ts";
import type { AgentView } from "../../core/fold/views.ts";
import { HARNESSES, type HarnessName } from "../harness/registry.ts";
import type { ProfileConfig } from "./schema.ts";

const CLAUDE_ALIASES = ["sonnet", "opus", "haiku"];

/** What a request may ask of a profile. One that pins a model offers no other unless it says so. */
export function offersOf(
  { harness, model, models, efforts }: ProfileConfig,
): NonNullable<AgentView["offers"]> {
  const others = models ?? (harness === "claude" && !model ? CLAUDE_ALIASES : []);
  const known = HARNESSES[harness as HarnessName]?.program.efforts ?? [];
  return {
    models: [...new Set([model ?? [], others].flat())],
    efforts: known.filter((effort) => efforts?.includes(effort) ?? true),
  };
}

/** A profile's `agent` record. It names no space outside `shown`, as one may be a secret. */
export function agentRecord(name: string, profile: ProfileConfig, shown: string[]): Write {
  const { harness, model, artifactTypes } = profile;
  const scopes = profile.scopes.filter(({ space }) => shown.includes(space));
  return draftAgent(name, {
    harness,
    model,
    ...offersOf(profile),
    artifactTypes,
    ...(scopes.length > 0 && { scopes }),
  });
}
