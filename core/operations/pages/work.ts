// Reads within one goal or project.
import { commentBody, type FetchedComment } from "../../actions/comment.ts";
import { messageOf, RadialError } from "../../errors.ts";
import { artifactsOf } from "../../fold/units.ts";
import type { RequestView } from "../../fold/views.ts";
import type { Records } from "../../records/types.ts";
import { kindOf, pin, sameRef, splitUri } from "../../records/uri.ts";
import { foldedMessages } from "../../replica/targets.ts";
import { isStalled } from "../delay.ts";
import { graphOf } from "../graph.ts";
import { fetchComment } from "../guest-comment.ts";
import { type Context, page } from "../operation.ts";
import { displayName, requestRow, threadPage, unitRow } from "./rows.ts";

/** The requests that have yielded nothing. A declined one gives way to a later one of its type. */
function outstanding(requests: RequestView[]): RequestView[] {
  const latest = new Set(new Map(requests.map((request) => [request.type, request])).values());
  return requests.filter((request) => {
    const { state, supersededBy } = request;
    if (supersededBy || state === "done") return false;
    return state !== "declined" || latest.has(request);
  });
}

export const target = page(
  ({ z, text, optional, pageNumber }) => (
    { kind: z.enum(["goal", "project"]), id: text, page: pageNumber, around: optional }
  ),
  (context, { kind, id, ...wanted }) => {
    const { index } = context;
    const found = index.find(id).find((record) => record.kind === kind);
    const target = found && index.target(found.uri);
    if (!target) throw new RadialError(`this space has no such ${kind}; check the link`);
    const { uri, project, goal, requests, units, blessings } = target;
    const artifacts = artifactsOf(units);
    const reviews = artifacts.flatMap(({ reviews }) => reviews);
    const written = [...requests, ...artifacts, ...reviews, ...foldedMessages(target)];
    context.learnNames(blessings.map(({ guest }) => guest)).catch(() => {});
    return {
      uri,
      project,
      goal,
      stalled: goal !== undefined && isStalled(context, goal),
      requests: outstanding(requests).map((request) => requestRow(context, request)),
      // A schedule may have found nothing to do hundreds of times.
      units: units.filter(({ versions }) => versions.some(({ idle }) => !idle)).map(unitRow),
      graph: graphOf({ index, nameOf: (did) => displayName(context, did) }, target),
      allowances: target.allowances,
      thread: threadPage(index, target, wanted),
      blessings: blessings.map((each) => ({
        ...each,
        guestName: displayName(context, each.guest),
      })),
      people: [...new Set([...goal ? [goal] : [], ...written].map((it) => it.author))],
      spend: target.spend,
    };
  },
);

/** What an inbox item is about. For a request, that includes the request's own subject. */
export const subject = page(({ text }) => ({ uri: text }), (context, { uri }) => {
  const { index } = context;
  const request = index.request(uri);
  const about = (request?.subject ?? index.review(uri)?.subject)?.uri ?? uri;
  const unit = index.unit(about);
  return {
    request: request && requestRow(context, request),
    goal: kindOf(uri) === "goal" ? index.target(uri)?.goal : undefined,
    unit: unit && unitRow(unit),
    artifact: index.artifact(about)?.id,
    message: index.message(about),
  };
});

function commentRow(context: Context, comment: FetchedComment, goal: string) {
  const body = commentBody(comment, goal);
  const { did } = splitUri(comment.uri);
  const { createdAt } = comment.value as Records["message"];
  return { ...pin(comment), body, createdAt, guest: did, guestName: displayName(context, did) };
}

export const guestComment = page(
  ({ text }) => ({ goal: text, comment: text }),
  async (context, input) => {
    const comment = await fetchComment(context, input.comment);
    await context.learnNames([splitUri(comment.uri).did]);
    return commentRow(context, comment, input.goal);
  },
);

/** The guest's comment that a link names and, for a member, the others that can be found. */
export const unblessedComments = page(
  ({ text, optional }) => ({ goal: text, linked: optional }),
  async (context, { goal, linked }) => {
    const { index, viewer, findComments } = context;
    const failures: string[] = [];
    const failed = (what: string) => (error: unknown): never[] => {
      failures.push(`Could not ${what}: ${messageOf(error)}`);
      return [];
    };
    const searching = index.space().guestComments && index.member(viewer() ?? "");
    const [named, found] = await Promise.all([
      linked === undefined ? [] : fetchComment(context, linked)
        .then((comment) => [commentRow(context, comment, goal)])
        .catch(failed("read the comment in this link")),
      (searching && findComments?.(goal).catch(failed("look for guests' comments"))) || [],
    ]);
    const others = found.filter(({ uri }) => uri !== named[0]?.uri).flatMap((comment) => {
      try {
        return commentRow(context, comment, goal);
      } catch {
        return [];
      }
    }).sort((a, b) => Date.parse(b.createdAt) - Date.parse(a.createdAt));
    const blessings = index.target(goal)?.blessings ?? [];
    const comments = [...named, ...others].filter((it) =>
      !index.member(it.guest) && !blessings.some(({ comment }) => sameRef(comment, it))
    );
    context.learnNames(comments.map(({ guest }) => guest)).catch(() => {});
    return { comments, failures };
  },
);
