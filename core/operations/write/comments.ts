import * as messages from "../../actions/message.ts";
import * as observations from "../../actions/observation.ts";
import { RadialError, UsageError } from "../../errors.ts";
import { commentsOn, placeOf } from "../../fold/comments.ts";
import { locateAll } from "../locate.ts";
import { write } from "../operation.ts";
import { readArtifact } from "../resolve.ts";

export const commentOnArtifact = write({
  summary: "Comments on lines of a version, or replies to a comment there, with no verdict.",
  input: ({ text, optional, markdown, lines }) => ({
    artifact: text,
    body: markdown,
    ...lines,
    replyTo: optional.describe("A comment's id from show_artifact, in place of a path or a line"),
  }),
  refs: ["artifact"],
  async run(context, input) {
    const { index } = context;
    const artifact = readArtifact(index, input.artifact);
    const { path, line, endLine, side, suggestion, body, replyTo } = input;
    const given = placeOf({ path, line, endLine, side, suggestion });
    if ((Object.keys(given).length > 0) === (replyTo !== undefined)) {
      throw new UsageError("give a place to comment on, or else a comment to reply to");
    }
    if (replyTo === undefined) {
      const [place] = await locateAll(context, artifact, [given]);
      return await messages.postMessage(context, { artifact, body, place });
    }
    const thread = index.target(artifact.target)!.messages;
    const comment = commentsOn(index.unit(artifact.uri)!, thread)
      .find(({ id }) => id === replyTo.trim().toLowerCase());
    if (!comment) {
      throw new RadialError(
        `${artifact.id} has no comment "${replyTo}"; see \`radial artifact show ${artifact.id}\``,
      );
    }
    const others = [comment, ...comment.replies].map(({ author }) => author)
      .filter((did) => did !== context.actor.did && index.member(did)?.kind === "human");
    const parent = thread.find(({ id }) => id === comment.id);
    const reply = { artifact, body, parent, comment: comment.id, mentions: others };
    return await messages.postMessage(context, reply);
  },
});

export const rerunChecks = write({
  summary: "Has the project's checks run again on an implementation.",
  input: ({ text }) => ({ artifact: text }),
  refs: ["artifact"],
  run: (context, { artifact }) =>
    observations.rerunChecks(context, { artifact: readArtifact(context.index, artifact) }),
});
