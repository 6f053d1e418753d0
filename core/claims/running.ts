import type { AgentView, ClaimView, RequestView } from "../fold/views.ts";
import { winningClaim } from "./lease.ts";
import { capableAgents } from "./rank.ts";

/** The claim of whoever is working on a request now. An assignee writes one only to say so. */
export function runningClaim(
  request: RequestView,
  agents: AgentView[],
  now: number,
): ClaimView | undefined {
  const { state, ended, claims, assignee, type } = request;
  if (state !== "open" || ended || claims.length === 0) return undefined;
  return winningClaim(claims, assignee ? [assignee] : capableAgents(agents, type, request), now);
}
