// A comment is a review's finding, or a message that points at a place. Both have an id that a reply
// or a later version can name: a message's own, or the review's with the finding's number, "abcd2345.2".
import type { Finding, Place, Response } from "../records/types.ts";
import { sameRef } from "../records/uri.ts";
import { artifactsOf } from "./units.ts";
import type { MessageView, UnitView } from "./views.ts";

export interface CommentView extends Place {
  id: string;
  author: string;
  createdAt: string;
  body: string;
  /** A finding has one. */
  severity?: Finding["severity"];
  /** The version that it was made on. */
  artifact: string;
  version: number;
  replies: MessageView[];
  /** What the latest version to answer it said. */
  response?: Omit<Response, "comment"> & { version: number; author: string };
}

export function findingId(review: { id: string }, at: number): string {
  return `${review.id}.${at + 1}`;
}

/** Only a place's own fields, and only those that are set. */
export function placeOf({ path, line, endLine, side, code, suggestion }: Place): Place {
  const fields = Object.entries({ path, line, endLine, side, code, suggestion });
  return Object.fromEntries(fields.filter(([, value]) => value !== undefined));
}

/** Those on the versions up to `version`, oldest first, with the responses of those versions. */
export function commentsOn(
  unit: UnitView,
  messages: MessageView[],
  version: number = unit.versions.length,
): CommentView[] {
  const artifacts = artifactsOf([unit]).filter((each) => each.version <= version);
  const replies = Map.groupBy(messages, commentNamer(messages));
  const responses = new Map(
    artifacts.filter(({ duplicate }) => !duplicate).flatMap(({ responses = [], version, author }) =>
      responses.map(({ comment, outcome, note }) =>
        [comment, { outcome, note, version, author }] as const
      )
    ),
  );
  return artifacts.flatMap((artifact) =>
    [
      ...artifact.reviews.flatMap((review) =>
        review.findings.map((finding, at) => {
          const { author, createdAt } = review;
          return { ...finding, id: findingId(review, at), author, createdAt };
        })
      ),
      ...messages.filter((message) => message.place && sameRef(message.artifact, artifact))
        .map(({ id, author, createdAt, body, place }) => ({
          ...place,
          id,
          author,
          createdAt,
          body,
        })),
    ].map((comment): CommentView => ({
      ...comment,
      artifact: artifact.uri,
      version: artifact.version,
      replies: replies.get(comment.id) ?? [],
      response: responses.get(comment.id),
    }))
  ).sort((a, b) => Date.parse(a.createdAt) - Date.parse(b.createdAt));
}

/** The comment that a message replies to: the one that it names, or that its thread began with. */
function commentNamer(messages: MessageView[]): (message: MessageView) => string | undefined {
  const byUri = new Map(messages.map((message) => [message.uri, message]));
  return ({ comment, root }) => {
    const first = root && byUri.get(root.uri);
    return comment ?? (first?.place ? first.id : first?.comment);
  };
}
