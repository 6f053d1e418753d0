import type { Write } from "../bus.ts";
import { SCHEMAS } from "../records/schemas.ts";
import type { Records } from "../records/types.ts";
import { draft, now } from "./write.ts";

export type AgentInput = Omit<Records["agent"], "collections" | "createdAt">;

/** Says what one of an agent's profiles can do, replacing what it said before. */
export function draftAgent(profile: string, input: AgentInput): Write<"agent"> {
  const value = { ...input, collections: Object.keys(SCHEMAS), createdAt: now() };
  return draft("agent", value, { rkey: profile, mode: "put" });
}
