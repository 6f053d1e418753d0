// A terminal record settles a request. Its key derives from the request, so one author can write
// only one, however often a write is retried.
import type { Actor, Write } from "../bus.ts";
import { RadialError } from "../errors.ts";
import type { RequestView } from "../fold/views.ts";
import { derivedKey } from "../records/id.ts";
import type { Ref } from "../records/types.ts";
import { splitUri } from "../records/uri.ts";
import { type ActionContext, write } from "./write.ts";

const CONTENT = ["title", "body", "verdict", "findings", "branch", "commit", "pr"];

export function terminalKey(request: Ref): string {
  return derivedKey(request.uri, request.cid);
}

function alreadyAnswered(request: string, result: string): RadialError {
  return new RadialError(
    `${request} is already answered by ${result}; a new version needs a new request`,
  );
}

/** Refuses work that would not count. The actor's own earlier answer passes, as a retry. */
export function checkAnswerable(request: RequestView, actor: Actor): void {
  const { uri, assignee = actor.did, state, result } = request;
  if (assignee !== actor.did) {
    throw new RadialError(
      `${uri} is assigned to ${assignee}, so only they can answer it; make a new request to take it over`,
    );
  }
  if (state === "retracted") throw new RadialError(`${uri} was retracted; ask for a new request`);
  if (!result) return;
  const { did, rkey } = splitUri(result.uri);
  if (did !== actor.did || rkey !== terminalKey(request)) throw alreadyAnswered(uri, result.uri);
}

/** A retry yields the first write. Different content is refused, never silently dropped. */
export async function writeTerminal(
  context: ActionContext,
  record: Write,
  request: { uri: string } | undefined,
): Promise<Ref> {
  const ref = await write(context, record);
  const held = context.bus.replica.record(ref.uri)?.value;
  const differs = (field: string): boolean =>
    canonical(Reflect.get(held!, field)) !== canonical(Reflect.get(record.value, field));
  if (request && held && CONTENT.some(differs)) throw alreadyAnswered(request.uri, ref.uri);
  return ref;
}

/** A repo gives an object's keys back in its own order. */
function canonical(value: unknown): string {
  return JSON.stringify(
    value,
    (_, it) => it?.constructor === Object ? Object.entries(it).sort() : it,
  );
}
