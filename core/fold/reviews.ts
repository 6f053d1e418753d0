import type { Stored } from "../records/types.ts";
import { pin, sameRef } from "../records/uri.ts";
import { placeOf } from "./comments.ts";
import { entryOf } from "./partition.ts";
import { cannotAnswer, type Folding, pinned, provenanceOf } from "./folding.ts";
import type { Approval, ReviewView } from "./views.ts";

/** The reviews of each artifact, by its URI. A verdict stands even if its request does not. */
export function foldReviews(
  { partition, rules }: Folding,
  requests: Map<string, Stored<"artifactRequest">>,
  artifacts: Map<string, Stored<"artifact">>,
): Map<string, ReviewView[]> {
  const answered = new Set<string>();
  const reviews = partition.of(
    "review",
    ({ value }) =>
      !pinned(artifacts, value.subject) && "its subject is unknown or has been rewritten",
  ).map((record): ReviewView => {
    const { subject, verdict, body = "", findings = [] } = record.value;
    const asked = pinned(requests, record.value.request);
    const fits = !cannotAnswer(asked, record.did, "review") &&
      sameRef(asked!.value.subject, subject);
    const request = fits ? pin(asked!) : undefined;
    const duplicate = request !== undefined && answered.has(request.uri);
    if (request) answered.add(request.uri);
    return {
      ...entryOf(record),
      ...provenanceOf(record.value),
      subject: pin(subject),
      verdict,
      body,
      findings: findings.map(({ severity, body, ...place }) => ({
        severity,
        body,
        ...placeOf(place),
      })),
      request,
      human: rules.roster.isHuman(record.did),
      duplicate,
    };
  });
  return Map.groupBy(reviews, (review) => review.subject.uri);
}

/** Only each human's latest verdict counts, and nobody approves their own work. */
export function approvalOf(author: string, reviews: ReviewView[]): Approval {
  const latest = new Map(reviews.filter(({ human }) => human).map((r) => [r.author, r.verdict]));
  if ([...latest.values()].includes("request_changes")) return "changes_requested";
  latest.delete(author);
  return latest.size > 0 ? "approved" : "unreviewed";
}

/** Whether a human other than its author has ever approved it. */
export function wasApproved(author: string, reviews: ReviewView[]): boolean {
  return reviews.some((r) => r.human && r.author !== author && r.verdict === "approve");
}
