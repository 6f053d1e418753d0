import type { Stored } from "../records/types.ts";
import { pin } from "../records/uri.ts";
import { clip, firstLine } from "../text/terminal.ts";
import { attachEvidence } from "./evidence.ts";
import { gistOf } from "./outline.ts";
import { entryOf } from "./partition.ts";
import { approvalOf, foldReviews, wasApproved } from "./reviews.ts";
import { isBuiltInTurn } from "./rules.ts";
import { cannotAnswer, type Folding, mapByUri, pinned, provenanceOf } from "./folding.ts";
import type { ArtifactView } from "./views.ts";

const DERIVED_TITLE_LENGTH = 120;

/** Every artifact that answers a request, oldest first, not yet placed in a unit. */
export function foldArtifacts(
  folding: Folding,
  requests: Map<string, Stored<"artifactRequest">>,
): ArtifactView[] {
  const records = folding.partition.of("artifact", ({ did, value }) => {
    if (isBuiltInTurn(value.type)) return `${value.type} is not a type of artifact`;
    return cannotAnswer(pinned(requests, value.request), did, value.type);
  });
  const reviews = foldReviews(folding, requests, mapByUri(records));
  const reviewsAsked = new Set(
    [...requests.values()].filter(({ value }) => value.type === "review")
      .map(({ value }) => value.subject?.cid),
  );
  const artifacts = records.map((record): ArtifactView => {
    const { type, title, body, request, prev, inputs, saw, branch, commit, pr, pull } =
      record.value;
    const own = reviews.get(record.uri) ?? [];
    return {
      ...entryOf(record),
      ...folding.placed,
      ...provenanceOf(record.value),
      type,
      title: title?.trim() ||
        clip(firstLine(gistOf(body)).replace(/^#+\s*/, ""), DERIVED_TITLE_LENGTH),
      body,
      request: pin(request),
      requester: requests.get(request.uri)!.did,
      prev: prev && pin(prev),
      inputs: (inputs ?? requests.get(request.uri)!.value.basedOn ?? []).map(pin),
      saw: saw?.map(pin),
      unit: request.uri,
      version: 1,
      head: false,
      duplicate: true,
      unchanged: record.value.unchanged,
      branch,
      commit,
      base: record.value.base ?? requests.get(request.uri)!.value.base,
      baseCommit: record.value.baseCommit,
      pr,
      pullRecord: pull,
      approval: approvalOf(record.did, own),
      reviews: own,
      responses: record.value.responses,
      tasks: record.value.tasks?.map(({ key, title, body, after }) => ({
        key,
        title,
        body,
        after,
      })),
      carried: [],
      reviewAsked: own.length > 0 || reviewsAsked.has(record.cid),
      ended: folding.ended,
    };
  });
  for (const rivals of Map.groupBy(artifacts, ({ request }) => request.uri).values()) {
    (rivals.find((rival) => wasApproved(rival.author, rival.reviews)) ?? rivals[0])
      .duplicate = false;
  }
  attachEvidence(folding, mapByUri(artifacts));
  return artifacts;
}
