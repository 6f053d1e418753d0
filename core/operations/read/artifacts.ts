import { UsageError } from "../../errors.ts";
import { commentsOn } from "../../fold/comments.ts";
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
  summary: "One version of an artifact with its body, changed files, checks, reviews and comments.",
  input: ({ text }) => ({ artifact: text.describe("An artifact, or the request that it answers") }),
  refs: ["artifact"],
  run({ index }, input) {
    const artifact = readResult(index, input.artifact);
    const { messages } = index.target(artifact.target)!;
    return {
      ...artifact,
      brief: index.request(artifact.request.uri)?.body ?? "",
      comments: commentsOn(index.unit(artifact.uri)!, messages, artifact.version),
    };
  },
});

export const diffArtifact = read({
  summary:
    "A unified diff, a page at a time: of code against its base, of a document against the " +
    "version before it, or of either against `newer`.",
  input: ({ z, text, texts, optional, pageNumber }) => ({
    artifact: text,
    newer: optional,
    stat: z.boolean().optional().describe("List the files and their counts, with no patch"),
    path: texts.describe("Only these files or folders"),
    page: pageNumber,
    pageLength: z.int().min(1000).optional().describe("In characters; 40,000 unless given"),
  }),
  refs: ["artifact", "newer"],
  run: async (context, query) => (await import("../diff.ts")).diffArtifacts(context, query),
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
