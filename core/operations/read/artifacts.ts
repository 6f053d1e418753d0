import { UsageError } from "../../errors.ts";
import { entryNamed } from "../../names.ts";
import { read, upTo } from "../operation.ts";
import {
  ifGiven,
  placeFilter,
  readArtifact,
  readResult,
  readTarget,
  requestType,
} from "../resolve.ts";

export const listArtifacts = read({
  summary: "The latest version of each artifact, the newest first.",
  input: ({ place, optional, limit }) => ({ ...place, type: optional, limit }),
  refs: ["goal", "project"],
  run({ index }, query) {
    const type = ifGiven(query.type, (name) => requestType(index, name));
    const filter = { ...placeFilter(index, query), type };
    return upTo(query.limit, (limit) => index.artifacts({ ...filter, limit }));
  },
});

export const showArtifact = read({
  summary: "One version of an artifact with its body, checks and reviews.",
  input: ({ text }) => ({ artifact: text.describe("An artifact, or the request that it answers") }),
  refs: ["artifact"],
  run({ index }, input) {
    const artifact = readResult(index, input.artifact);
    return { ...artifact, brief: index.request(artifact.request.uri)?.body ?? "" };
  },
});

export const diffArtifact = read({
  summary: "A unified diff of a version against the one before it, or against `newer`.",
  input: ({ text, optional }) => ({ artifact: text, newer: optional }),
  refs: ["artifact", "newer"],
  run: async ({ index }, { artifact, newer }) =>
    (await import("../diff.ts")).diffArtifacts(index, artifact, newer),
});

export const listReviews = read({
  summary: "The reviews of one version, or of everything under a goal or project.",
  input: ({ place, optional }) => ({ ...place, subject: optional }),
  refs: ["subject", "goal", "project"],
  run({ index }, { subject, goal, project }) {
    if (subject !== undefined) return readArtifact(index, subject).reviews;
    if ((goal ?? project) === undefined) {
      throw new UsageError(
        "nothing was named to list the reviews of; give --subject, --goal or --project",
      );
    }
    return readTarget(index, { goal, project }).units.flatMap(({ versions }) => versions)
      .flatMap(({ reviews }) => reviews);
  },
});

export const showReview = read({
  summary: "A review with its findings.",
  input: ({ text }) => ({ review: text }),
  refs: ["review"],
  run: ({ index }, { review }) => entryNamed(index, "review", review, (uri) => index.review(uri)),
});
