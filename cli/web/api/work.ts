// Reads within one goal or project.
import { z } from "zod";
import { commentBody } from "../../../core/actions/comment.ts";
import * as lookup from "../../../core/actions/lookup.ts";
import { RadialError } from "../../../core/errors.ts";
import { artifactsOf } from "../../../core/fold/units.ts";

import type { RequestView } from "../../../core/fold/views.ts";
import { pin, splitUri } from "../../../core/records/uri.ts";
import { diffArtifacts } from "../../operations/diff.ts";
import { fetchComment } from "../../operations/guests.ts";
import { call, pageNumber, text } from "./call.ts";
import { requestRow, threadPage, unitRow } from "./rows.ts";

/** The requests that may yet need someone. A declined one gives way to a later one of its type. */
function outstanding(requests: RequestView[]): RequestView[] {
  const latest = new Set(new Map(requests.map((request) => [request.type, request])).values());
  return requests.filter((request) => {
    const { state, supersededBy } = request;
    if (supersededBy || state === "done" || state === "retracted") return false;
    return state !== "declined" || latest.has(request);
  });
}

export const WORK_READS = {
  target: call(
    { kind: z.enum(["goal", "project"]), id: text, page: pageNumber, around: text.optional() },
    (session, { kind, id, ...wanted }) => {
      const { index } = session;
      const found = index.find(id).find((record) => record.kind === kind);
      const target = found && index.target(found.uri);
      if (!target) throw new RadialError(`this space has no such ${kind}; check the link`);
      const { uri, project, goal, requests, units, messages, blessings } = target;
      const artifacts = artifactsOf(units);
      const written = [...artifacts, ...artifacts.flatMap(({ reviews }) => reviews), ...messages];
      const usage = written.flatMap(({ usage }) => usage ?? []);
      session.learnNames(blessings.map(({ guest }) => guest)).catch(() => {});
      return {
        uri,
        project,
        goal,
        requests: outstanding(requests).map((request) => requestRow(index, request)),
        units: units.map(unitRow),
        thread: { ...threadPage(index, messages, wanted), total: messages.length },
        blessings: blessings.map((each) => ({ ...each, guestName: session.nameOf(each.guest) })),
        people: [
          ...new Set([...goal ? [goal] : [], ...requests, ...written].map((it) => it.author)),
        ],
        spend: {
          turns: usage.length,
          tokens: usage.reduce((sum, it) => sum + it.inputTokens + it.outputTokens, 0),
          costMicroUsd: usage.reduce((sum, it) => sum + (it.costMicroUsd ?? 0), 0),
        },
      };
    },
  ),

  artifact: call({ uri: text }, ({ index }, { uri }) => {
    const artifact = lookup.findArtifact(index, { uri });
    return { ...artifact, brief: index.request(artifact.request.uri)?.body ?? "" };
  }),

  diff: call({ from: text, to: text }, ({ index }, { from, to }) => diffArtifacts(index, from, to)),

  /** What an inbox item is about. For a request, that includes the request's own subject. */
  subject: call({ uri: text }, ({ index }, { uri }) => {
    const request = index.request(uri);
    const about = request?.subject?.uri ?? uri;
    const unit = index.unit(about);
    return {
      request: request && requestRow(index, request),
      unit: unit && unitRow(unit),
      artifact: index.artifact(about)?.id,
      message: index.message(about),
    };
  }),

  guestComment: call({ goal: text, comment: text }, async (session, input) => {
    const comment = await fetchComment(input.comment);
    const body = commentBody(comment, input.goal);
    const { did } = splitUri(comment.uri);
    await session.learnNames([did]);
    const { createdAt } = comment.value;
    return { ...pin(comment), body, createdAt, guest: did, guestName: session.nameOf(did) };
  }),
};
