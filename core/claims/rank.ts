import { sha256 } from "@noble/hashes/sha2.js";
import { bytesToHex, utf8ToBytes } from "@noble/hashes/utils.js";
import type { AgentView } from "../fold/views.ts";
import type { Ref } from "../records/types.ts";
import { formatRef } from "../records/uri.ts";

/** The DIDs that have published a profile taking this type. */
export function capableAgents(agents: AgentView[], type: string): string[] {
  const able = agents.filter((agent) => agent.artifactTypes.includes(type));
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
