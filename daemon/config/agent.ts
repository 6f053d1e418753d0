import { draftAgent } from "../../core/actions/agent.ts";
import type { Write } from "../../core/bus.ts";
import type { ProfileConfig } from "./schema.ts";

/** A profile's `agent` record. It names no space outside `shown`, as one may be a secret. */
export function agentRecord(name: string, profile: ProfileConfig, shown: string[]): Write {
  const { harness, artifactTypes } = profile;
  const scopes = profile.scopes.filter(({ space }) => shown.includes(space));
  return draftAgent(name, { harness, artifactTypes, ...(scopes.length > 0 && { scopes }) });
}
