import type { Ref, Stored } from "../records/types.ts";
import { pin, splitUri } from "../records/uri.ts";
import { placeOf } from "./comments.ts";
import { entryOf } from "./partition.ts";
import { cannotAnswer, type Folding, mapByUri, pinned, provenanceOf } from "./folding.ts";
import type { BlessingView, MessageFlag, MessageView } from "./views.ts";

const pinOf = (ref: Ref | undefined): Ref | undefined => ref && pin(ref);

/** The thread, oldest first. `unanswered` is added once the requests' states are known. */
export function foldThread(
  { partition, rules }: Folding,
  requests: Map<string, Stored<"artifactRequest">>,
): MessageView[] {
  const messages = partition.of("message").map((record): MessageView => {
    const { body, artifact, parent, root, re, answers, mentions = [], declined } = record.value;
    const flags: MessageFlag[] = [];
    if (parent) flags.push("reply");
    else if (re) flags.push("question");
    if (declined && pinned(requests, re)?.value.assignee === record.did) flags.push("declined");
    const steered = rules.roster.isHuman(record.did) && pinned(requests, record.value.steers);
    if (steered) flags.push("steer");
    const fulfils = answers && !cannotAnswer(pinned(requests, answers), record.did, "answer");
    return {
      ...entryOf(record),
      ...provenanceOf(record.value),
      body,
      artifact: pinOf(artifact),
      parent: pinOf(parent),
      root: pinOf(root),
      re: pinOf(re),
      answers: fulfils ? pin(answers) : undefined,
      steers: steered ? pin(steered) : undefined,
      place: artifact && record.value.place && placeOf(record.value.place),
      comment: record.value.comment,
      mentions,
      editedAt: record.value.editedAt,
      depth: parent ? 1 : 0,
      flags,
    };
  });

  // A reply whose parent is gone stays, one level deep.
  const byUri = mapByUri(messages);
  const replies = Map.groupBy(messages, ({ parent }) => parent && byUri.get(parent.uri));
  const reached = replies.get(undefined) ?? [];
  for (const message of reached) {
    for (const reply of replies.get(message) ?? []) {
      reply.depth = message.depth + 1;
      reached.push(reply);
    }
  }
  return messages;
}

/** The URIs of the messages that someone other than their author has replied to or under. */
export function repliedTo(
  messages: MessageView[],
  by: (did: string) => boolean = () => true,
): Set<string> {
  const byUri = mapByUri(messages);
  const replied = new Set<string>();
  for (const { author, parent, root } of messages) {
    if (!parent || !by(author)) continue;
    for (const { uri } of [parent, root ?? parent]) {
      if (byUri.get(uri)?.author !== author) replied.add(uri);
    }
  }
  return replied;
}

export function foldBlessings({ partition, rules }: Folding): BlessingView[] {
  const blessings = mapByUri(partition.of("blessComment"));
  const retractions = partition.of(
    "retractBlessing",
    ({ did, value }) => rules.roster.notOwner(did, blessings.get(value.blessing)?.did, "blessing"),
  );
  for (const { value } of retractions) blessings.delete(value.blessing);
  return [...blessings.values()].map((record) => {
    const { comment, body } = record.value;
    return { ...entryOf(record), guest: splitUri(comment.uri).did, comment: pin(comment), body };
  });
}
