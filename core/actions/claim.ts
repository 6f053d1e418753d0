import { isLive, MAX_LEASE_MS } from "../claims/lease.ts";
import { RadialError } from "../errors.ts";
import type { ClaimView, RequestView } from "../fold/views.ts";
import { derivedKey } from "../records/id.ts";
import type { Progress, Records, Ref } from "../records/types.ts";
import { pin, splitUri } from "../records/uri.ts";
import { type ActionContext, draft, indexOf, placement, requireAgent, write } from "./write.ts";

export interface ClaimInput {
  request: RequestView;
  generation: number;
  leaseMs: number;
  progress?: Progress;
  /** It carries on the turn of an earlier claim. */
  noTurn?: boolean;
}

export interface HeldClaim {
  request: RequestView;
  claim: ClaimView;
  /** By default, what the claim last said. */
  progress?: Progress;
}

/** The key follows from the generation, so repeating a write that may have landed adds nothing. */
export async function claimRequest(
  context: ActionContext,
  { request, generation, leaseMs, progress, noTurn }: ClaimInput,
): Promise<Ref> {
  requireAgent(indexOf(context), context.actor, "claim a request");
  const now = Date.now();
  const value = {
    ...anchor(context, request),
    generation,
    noTurn,
    progress,
    createdAt: new Date(now).toISOString(),
    expiresAt: expiry(now, leaseMs),
  };
  const rkey = derivedKey("claim", request.uri, request.cid, String(generation));
  return await write(context, draft("claim", value, { rkey }));
}

/** A lapsed claim is never renewed: it would take the request back from whoever claimed next. */
export async function renewClaim(
  context: ActionContext,
  held: HeldClaim & { leaseMs: number },
): Promise<Ref> {
  const now = Date.now();
  if (!isLive(held.claim, now)) {
    throw new RadialError(`the claim ${held.claim.uri} has lapsed; claim the next generation`);
  }
  return await rewrite(context, held, now, { expiresAt: expiry(now, held.leaseMs) });
}

export function releaseClaim(context: ActionContext, held: HeldClaim): Promise<Ref> {
  return rewrite(context, held, Date.now(), { expiresAt: held.claim.expiresAt, released: true });
}

async function rewrite(
  context: ActionContext,
  { request, claim, progress = claim.progress }: HeldClaim,
  now: number,
  change: Pick<Records["claim"], "expiresAt" | "released">,
): Promise<Ref> {
  const value = {
    ...anchor(context, request),
    generation: claim.generation,
    noTurn: claim.noTurn,
    progress,
    createdAt: claim.createdAt,
    renewedAt: new Date(now).toISOString(),
    ...change,
  };
  const { rkey } = splitUri(claim.uri);
  return await write(context, draft("claim", value, { rkey, mode: "put" }));
}

function anchor(
  context: ActionContext,
  request: RequestView,
): Pick<Records["claim"], "space" | "goal" | "project" | "request"> {
  return { ...placement(indexOf(context), request.target), request: pin(request) };
}

function expiry(now: number, leaseMs: number): string {
  return new Date(now + Math.min(leaseMs, MAX_LEASE_MS)).toISOString();
}
