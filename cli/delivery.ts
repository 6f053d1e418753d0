// Tells the sender of a steering message what became of it.
import { whyUnread } from "../core/actions/steer.ts";
import type { Delivery } from "../core/fold/views.ts";
import { follow } from "../core/follow.ts";
import type { Ref } from "../core/records/types.ts";
import type { SpaceIndex } from "../core/replica/index.ts";
import type { Scope } from "./scope.ts";

/** `pending` if the signal aborts first. */
export async function untilDelivered(
  { index, openBus, warn }: Scope,
  message: Ref,
  signal: AbortSignal,
): Promise<Delivery["state"]> {
  const settled = await follow(await openBus(), { signal, warn }, () => {
    const state = stateOf(index, message);
    return state === "pending" ? undefined : state;
  });
  return settled ?? "pending";
}

export function stateOf(index: SpaceIndex, message: Ref): Delivery["state"] {
  const flags = index.message(message.uri)?.flags ?? [];
  return flags.includes("delivered")
    ? "delivered"
    : flags.includes("pending")
    ? "pending"
    : "missed";
}

export function whyMissed(index: SpaceIndex, message: Ref): string {
  const request = index.request(index.message(message.uri)?.steers?.uri ?? "");
  const reason = request && whyUnread(index, request) || "its request is gone; ask again";
  return `the agent did not get your message: ${reason}`;
}
