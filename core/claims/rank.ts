import { sha256 } from "@noble/hashes/sha2.js";
import { bytesToHex, utf8ToBytes } from "@noble/hashes/utils.js";
import type { AgentView, Choice, RequestView } from "../fold/views.ts";
import type { Ref } from "../records/types.ts";
import { formatRef } from "../records/uri.ts";

export type Wishes = Choice & Pick<RequestView, "guarded">;

/** Whether a profile has the name, and offers the model and the effort, that a request asks for. */
export function suits(
  { profile: name, offers }: Pick<AgentView, "profile" | "offers">,
  { profile, model, effort, guarded }: Wishes,
): boolean {
  if (!offers) return (profile ?? model ?? effort ?? guarded) === undefined;
  return (profile ?? name) === name && (model === undefined || offers.models.includes(model)) &&
    (effort === undefined || offers.efforts.includes(effort));
}

/** The DIDs that have published a profile that takes this type, and suits the choice. */
export function capableAgents(agents: AgentView[], type: string, choice: Wishes = {}): string[] {
  const able = agents.filter((agent) => agent.artifactTypes.includes(type) && suits(agent, choice));
  return [...new Set(able.map((agent) => agent.author))];
}

/**
 * The order in which agents step forward for this record. Everyone computes it
 * alike, and it differs from one record to the next, so work spreads and claims rarely collide.
 */
export function rankAgents(record: Ref, dids: string[]): string[] {
  return dids
    .map((did) => ({
      did,
      ticket: bytesToHex(sha256(utf8ToBytes(`${formatRef(record)}\n${did}`))),
    }))
    .sort((a, b) => a.ticket < b.ticket ? -1 : 1)
    .map(({ did }) => did);
}

/** Such as "model opus, effort high". Empty if nothing is chosen. */
export function describeChoice({ profile, model, effort }: Choice): string {
  return Object.entries({ profile, model, effort })
    .flatMap(([field, name]) => name === undefined ? [] : `${field} ${name}`).join(", ");
}
