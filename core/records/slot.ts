import { derivedKey, shortId } from "./id.ts";
import { sharedUri } from "./imported.ts";
import type { Records, Ref } from "./types.ts";
import { recordUri, splitUri } from "./uri.ts";

/** One of the turns of an allowance. */
export type Slot = Pick<Records["ask"], "under" | "purpose" | "slot">;

/** The request that an ask opens. It depends on the slot alone, and not on who asks or when. */
export function slotRef({ under, purpose, slot }: Slot): Ref {
  const rkey = derivedKey(under.uri, purpose, String(slot));
  return { uri: recordUri(splitUri(under.uri).did, "artifactRequest", rkey), cid: under.cid };
}

/** The short id of a valid record. An ask goes by that of its request. */
export function idOf(uri: string, kind: string, value: unknown): string {
  if (kind === "goal") return shortId(sharedUri((value as Records["goal"]).space, uri));
  return shortId(kind === "ask" ? slotRef(value as Slot).uri : uri);
}
