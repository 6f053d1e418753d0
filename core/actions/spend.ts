import type { Actor, Write } from "../bus.ts";
import { derivedKey } from "../records/id.ts";
import type { Ref, Usage } from "../records/types.ts";
import { pin } from "../records/uri.ts";
import type { SpaceIndex } from "../replica/index.ts";
import { draft, now, placement, requireAgent } from "./write.ts";

export interface SpendInput {
  /** The goal or project. The request itself may be gone by now. */
  target: string;
  request: Ref;
  /** Tells this turn from the agent's others on the request, so that a retry makes one record. */
  turn: string;
  /** Where the turn's result is or will be. */
  result?: string;
  model?: string;
  usage: Usage;
}

export function draftSpend(index: SpaceIndex, actor: Actor, input: SpendInput): Write {
  requireAgent(index, actor, "record what a turn spent");
  const { target, request, turn, result, model, usage } = input;
  return draft(
    "turnSpend",
    { ...placement(index, target), request: pin(request), result, model, usage, createdAt: now() },
    { rkey: derivedKey("spend", request.uri, turn) },
  );
}
