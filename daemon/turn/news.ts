import type { RequestView } from "../../core/fold/views.ts";
import type { Ref } from "../../core/records/types.ts";
import { pin } from "../../core/records/uri.ts";
import type { SpaceIndex } from "../../core/replica/index.ts";
import { goalText, JOINED_NOTE, joinedText, messageText, reviewText } from "./bundle.ts";
import { revisionOf } from "./revision.ts";

/** A record that a turn's agent must have seen before it hands its work in. */
export interface News {
  ref: Ref;
  /** Its sender is told when it arrives, even if that is in the bundle. */
  steers?: boolean;
  text(): string;
}

/** All such records as of now. Those that were not there for the bundle are passed on mid-turn. */
export function newsFor(index: SpaceIndex, request: RequestView): News[] {
  const { goal, messages = [] } = index.target(request.target) ?? {};
  const news: News[] = [];
  if (goal) {
    const text = (): string => `The goal was edited, and now reads:\n\n${goalText(goal)}`;
    news.push({ ref: goal.edit ?? pin(goal), text });
  }
  // A review is of its subject, and owes nothing to other verdicts.
  const { carried, joined, inUnit } = revisionOf(index, request);
  const inputs = request.inputs.filter((ref) => !inUnit(ref));
  const reviewed = request.type === "review" ? [] : [request.revises, ...inputs];
  for (const uri of new Set(reviewed.flatMap((ref) => ref?.uri ?? []))) {
    const artifact = index.artifact(uri);
    const which = uri === request.revises?.uri ? "the version that you are revising" : "an input";
    for (const review of artifact?.reviews ?? []) {
      const text = (): string => `A further review of ${which}:\n\n${reviewText(review)}`;
      news.push({ ref: pin(review), text });
    }
  }
  for (const review of carried) {
    const text = (): string =>
      `A review of version ${review.version}, where it still applies:\n\n${reviewText(review)}`;
    news.push({ ref: pin(review), text });
  }
  for (const other of joined) {
    news.push({ ref: pin(other), text: () => `${JOINED_NOTE}\n\n${joinedText(other)}` });
  }
  for (const message of messages) {
    const { author, steers } = message;
    if (index.member(author)?.kind !== "human" || steers && steers.uri !== request.uri) continue;
    const lead = steers
      ? "A teammate is steering your work. Where this differs from the request, follow this:"
      : "This was posted in the thread. Act on it if it bears on your work:";
    const text = (): string => `${lead}\n\n${messageText(message)}`;
    news.push({ ref: pin(message), steers: steers !== undefined, text });
  }
  return news;
}
