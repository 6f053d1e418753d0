import * as actions from "../../actions/steer.ts";
import { recordNamed } from "../../names.ts";
import { write } from "../operation.ts";
import { didOf } from "../resolve.ts";

export const steerRequest = write({
  summary: "Sends a message to the agent that is working on a request, which has it by its next " +
    "model call. The request's `deliveries` say when it has arrived.",
  input: ({ text, texts, markdown }) => ({
    request: text,
    body: markdown,
    mention: texts.describe("Handles or DIDs"),
  }),
  refs: ["request"],
  run: async (context, { request, body, mention = [] }) =>
    actions.steerRequest(context, {
      request: recordNamed(context.index, "artifactRequest", request),
      body,
      mentions: await Promise.all(mention.map((name) => didOf(context, name))),
    }),
});
