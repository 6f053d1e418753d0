import { RadialError } from "../errors.ts";
import type { AllowanceView, Ask } from "../fold/views.ts";
import type { Ref } from "../records/types.ts";
import { splitUri } from "../records/uri.ts";
import {
  type ActionContext,
  draft,
  indexOf,
  now,
  placement,
  requireAgent,
  requireOwner,
  write,
  writeOne,
} from "./write.ts";
import { lastRemoval } from "./request.ts";

/** A PDS takes 200 writes at once. */
const MAX_RETRACTIONS = 200;

/** Opens the request in a slot of an allowance. Asking again finds the first write. */
export async function ask(context: ActionContext, wanted: Ask): Promise<Ref> {
  const index = indexOf(context);
  requireAgent(index, context.actor, "ask for work under an allowance");
  const { target, under, purpose, slot, basedOn, occurrence, request } = wanted;
  const fields = { under, purpose, slot, basedOn, occurrence, createdAt: now(lastRemoval(index)) };
  const key = { rkey: splitUri(request.uri).rkey };
  await writeOne(context, "ask", { ...placement(index, target), ...fields }, key);
  return request;
}

/** Retracts what grants these allowances. Their unfinished turns stop, and their results stay. */
export async function withdrawAllowances(
  context: ActionContext,
  allowances: AllowanceView[],
): Promise<Ref> {
  const index = indexOf(context);
  const granting = new Map(
    allowances.filter((it) => !it.withdrawn).map((it) => [it.under.uri, it]),
  );
  const drafts = [...granting].map(([request, { target, signer }]) => {
    requireOwner(index, context.actor, signer, "withdraw an allowance");
    return draft("retractRequest", { ...placement(index, target), request, createdAt: now() });
  });
  if (drafts.length === 0) {
    throw new RadialError("no allowance is in force there; see `radial allowance list`");
  }
  while (drafts.length > MAX_RETRACTIONS) {
    await write(context, ...drafts.splice(0, MAX_RETRACTIONS));
  }
  return await write(context, ...drafts);
}
