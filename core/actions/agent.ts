import type { Write } from "../bus.ts";
import type { Records } from "../records/types.ts";
import { draft, now } from "./write.ts";

export type AgentInput = Omit<Records["agent"], "createdAt">;

/** Says what one of an agent's profiles can do, replacing what it said before. */
export function draftAgent(profile: string, input: AgentInput): Write<"agent"> {
  return draft("agent", { ...input, createdAt: now() }, { rkey: profile, mode: "put" });
}
