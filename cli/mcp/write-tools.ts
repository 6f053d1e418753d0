import { z } from "zod";
import * as filing from "../operations/filing.ts";
import type { Toolbox } from "./toolbox.ts";

const name = z.string();
const body = z.string().describe("Markdown");
const labels = z.array(z.string()).optional();
const assignee = z.string().optional().describe(
  "A handle or DID. Omit to let any capable agent claim it.",
);

export function addWriteTools(tools: Toolbox): void {
  tools.write("create_goal", "Files a goal. It starts no work until a request is made.", {
    title: z.string(),
    body: body.optional(),
    project: name.optional().describe("Needed if the space has several"),
  }, filing.fileGoal);

  tools.write("edit_goal", "Rewords a goal that the user filed.", {
    goal: name,
    title: z.string().optional(),
    body: body.optional(),
  }, filing.editGoal);

  tools.write("label_goal", "Sets a goal's labels, or adds and removes some.", {
    goal: name,
    set: labels,
    add: labels,
    remove: labels,
  }, filing.labelGoal);

  tools.write("close_goal", "Ends a goal, so that none of its requests is dispatched.", {
    goal: name,
    disposition: z.enum(["completed", "abandoned", "duplicate"]).default("completed"),
  }, filing.closeGoal);

  tools.write("reopen_goal", "Makes an ended goal live again.", { goal: name }, filing.reopenGoal);

  tools.write(
    "create_request",
    "Asks an agent or a person for an artifact, a review or an answer.",
    {
      type: z.string().describe('A type from show_space, such as "plan", or "review" or "answer"'),
      goal: name.optional(),
      project: name.optional().describe("In place of a goal, for a project-scoped type"),
      assignee,
      basedOn: z.array(name).optional().describe(
        "Artifacts to work from. An implementation defaults to the approved plan.",
      ),
      subject: name.optional().describe("The artifact to review, or the message to answer"),
      after: name.optional().describe("A request whose artifact must be approved first"),
      body: body.optional(),
    },
    filing.fileRequest,
  );

  tools.write(
    "revise_artifact",
    "Asks for an artifact's next version, with its reviews attached.",
    { artifact: name, assignee, body: body.optional() },
    filing.reviseArtifact,
  );

  tools.write("retract_request", "Withdraws a request.", { request: name }, filing.retractRequest);

  tools.write("post_artifact", "Answers a request with an artifact.", {
    request: name,
    title: z.string().describe("Up to 200 characters"),
    body,
    prev: name.optional().describe("The version it follows"),
    branch: z.string().optional(),
    commit: z.string().optional(),
    pr: z.string().optional(),
  }, filing.fileArtifact);

  tools.write(
    "post_review",
    "Gives the user's verdict on a version. Use it only for a verdict the user has given.",
    {
      subject: name.describe("The artifact"),
      verdict: z.enum(["approve", "request_changes"]),
      body: body.optional(),
      findings: z.array(z.strictObject({
        severity: z.enum(["info", "warning", "error"]),
        body: z.string(),
        path: z.string().optional(),
        line: z.int().optional(),
      })).optional(),
    },
    filing.fileReview,
  );

  tools.write("post_message", "Writes in a thread. A reply to a question unparks its request.", {
    body,
    goal: name.optional(),
    project: name.optional(),
    artifact: name.optional(),
    parent: name.optional().describe("The message that it replies to"),
    mention: z.array(z.string()).optional().describe("Handles or DIDs"),
  }, filing.fileMessage);
}
