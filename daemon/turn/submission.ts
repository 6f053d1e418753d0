import { z } from "zod";
import { draftArtifact } from "../../core/actions/artifact.ts";
import { draftMessage } from "../../core/actions/message.ts";
import { draftReview } from "../../core/actions/review.ts";
import { RadialError } from "../../core/errors.ts";
import type { Base, Provenance } from "../../core/fold/views.ts";
import { FINDING } from "../../core/records/finding.ts";
import { pin } from "../../core/records/uri.ts";
import type { SidecarCall, SidecarCalls } from "../../core/sidecar/calls.ts";
import type { Delivered, Delivery } from "../forge/forge.ts";
import { redact } from "../text/redact.ts";
import type { Submission, TurnJob } from "./job.ts";
import { mapStrings } from "./log.ts";

export interface SubmissionContext extends Pick<TurnJob, "index" | "request" | "actor"> {
  secrets(): string[];
  /** The model and the usage at this instant. */
  provenance(): Provenance;
  /** What the turn was given. The forge knows better for code. */
  base?: Base;
  deliver(delivery: Delivery): Promise<Delivered>;
}

const prose = z.string().refine((text) => text.trim() !== "", "is empty");
const optional = z.string().optional();

/** Strict, so that nothing in a sandbox can name a record's anchor or provenance. */
const CALLS: { [Call in SidecarCall]: z.ZodType<SidecarCalls[Call]> } = {
  artifact: z.strictObject({
    title: prose,
    body: prose,
    branch: optional,
    commit: optional,
    pr: optional,
  }),
  review: z.strictObject({
    verdict: z.enum(["approve", "request_changes"]),
    body: optional,
    findings: z.array(FINDING).optional(),
  }),
  answer: z.strictObject({ body: prose }),
  message: z.strictObject({ body: prose, decline: z.boolean().optional() }),
};

/** The call that completes a turn of this type. */
export function terminalCall(type: string): Exclude<SidecarCall, "message"> {
  return type === "review" || type === "answer" ? type : "artifact";
}

/** Turns a sidecar call into a record's content, or throws what the agent must change. */
export async function submissionOf(
  name: string,
  content: unknown,
  context: SubmissionContext,
): Promise<Submission> {
  const { index, request, actor, provenance } = context;
  const call = name === "message" ? name : terminalCall(request.type);
  if (name !== call) {
    throw new RadialError(
      `this turn ends with \`radial ${call} submit\`, or with a question by \`radial message post\``,
    );
  }
  const anchor = pin(request);
  const { target } = request;
  switch (call) {
    case "artifact":
      return await artifactOf(parse(call, content, context), context);
    case "review": {
      const subject = request.subject!;
      const input = { ...parse(call, content, context), subject, request: anchor, ...provenance() };
      draftReview(index, actor, input);
      return { kind: "review", input };
    }
    case "answer": {
      const input = { ...parse(call, content, context), target, answers: anchor, ...provenance() };
      draftMessage(index, actor, input);
      return { kind: "answer", input };
    }
    case "message": {
      const { body, decline } = parse(call, content, context);
      if (decline && request.assignee !== actor.did) {
        throw new RadialError(
          "only its assignee can decline a request, and this one has none; " +
            "post your reason without --decline, which parks it until someone replies",
        );
      }
      const input = {
        target,
        body,
        re: anchor,
        ...(decline && { declined: true }),
        ...provenance(),
      };
      draftMessage(index, actor, input);
      return { kind: decline ? "decline" : "question", input };
    }
  }
}

async function artifactOf(
  delivery: Delivery,
  { index, request, actor, provenance, base, deliver }: SubmissionContext,
): Promise<Submission> {
  const { title, body, branch, commit, pr } = delivery;
  if (!request.producesCode && (branch ?? commit ?? pr) !== undefined) {
    throw new RadialError("only an implementation has --branch, --commit or --pr; leave them out");
  }
  const content = { request: pin(request), title, body, prev: request.revises };
  // Before the forge is asked, so that no pull is opened for a record that cannot be written.
  draftArtifact(index, actor, content);
  const delivered = request.producesCode && await deliver(delivery);
  return { kind: "artifact", input: { ...content, ...base, ...delivered, ...provenance() } };
}

function parse<Call extends SidecarCall>(
  call: Call,
  content: unknown,
  { secrets }: SubmissionContext,
): SidecarCalls[Call] {
  const parsed = CALLS[call].safeParse(content);
  if (parsed.success) {
    return mapStrings(parsed.data, (text) => redact(text.toWellFormed(), secrets()));
  }
  const [{ path, message }] = parsed.error.issues;
  throw new RadialError(
    `the ${call} was refused at ${path.join(".") || "its top level"}: ${message}; ` +
      "correct it and submit again",
  );
}
