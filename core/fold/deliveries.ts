import { shortId } from "../records/id.ts";
import { formatRef, pin } from "../records/uri.ts";
import { type Folding, mapByUri, pinned } from "./folding.ts";
import type { Delivery, MessageView, RequestView } from "./views.ts";

/** No turn will come for a request in one of these states. */
const OVER: ReadonlySet<RequestView["state"]> = new Set(["done", "retracted", "declined", "held"]);

/**
 * Says what has reached each request's agent since it was asked, on the request and on the message.
 * A steering message with no receipt is `pending` while a turn may yet read it, and then `missed`.
 */
export function foldDeliveries(
  { partition, rules }: Folding,
  requests: RequestView[],
  messages: MessageView[],
): void {
  const byUri = mapByUri(requests);
  const thread = mapByUri(messages);
  const known = new Set<string>();
  const add = (request: RequestView, delivery: Delivery): void => {
    const key = `${request.uri} ${formatRef(delivery)}`;
    if (known.has(key)) return;
    known.add(key);
    (request.deliveries ??= []).push(delivery);
    const message = pinned(thread, delivery);
    const meant = !message?.steers || message.steers.uri === request.uri;
    if (meant && !message?.flags.includes(delivery.state)) message?.flags.push(delivery.state);
  };

  const receipts = partition.of("receipt", (record) => {
    const request = pinned(byUri, record.value.request);
    return rules.roster.notAgent(record) ||
      !request && "its request is unknown or has been rewritten" ||
      (request!.assignee ?? record.did) !== record.did && "its request is assigned to someone else";
  });
  for (const { value: { request, received, createdAt: at } } of receipts) {
    for (const ref of received) {
      add(byUri.get(request.uri)!, { ...pin(ref), id: shortId(ref.uri), state: "delivered", at });
    }
  }
  for (const message of messages) {
    const request = pinned(byUri, message.steers);
    if (!request) continue;
    const state = request.ended || OVER.has(request.state) ? "missed" : "pending";
    add(request, { ...pin(message), id: message.id, state });
  }
}
