import { Buffer } from "node:buffer";
import { z } from "zod";
import { draftArtifact, unchangedResult } from "../../core/actions/artifact.ts";
import { draftMessage } from "../../core/actions/message.ts";
import { draftReview } from "../../core/actions/review.ts";
import { type FileSource, located } from "../../core/change/places.ts";
import { whyNoChange } from "../../core/change/wording.ts";
import { messageOf, RadialError } from "../../core/errors.ts";
import type { ArtifactView, Base, Provenance } from "../../core/fold/views.ts";
import { describeRefusal, type RefusedHost } from "../../core/network/refusal.ts";
import { checkCount, checkSize, type Upload } from "../../core/records/attachment.ts";
import { FINDING, RESPONSE } from "../../core/records/finding.ts";
import { TASK } from "../../core/records/task.ts";
import type { Finding } from "../../core/records/types.ts";
import { pin } from "../../core/records/uri.ts";
import type { SidecarCall, SidecarCalls } from "../../core/sidecar/calls.ts";
import type { Delivered, Delivery } from "../forge/forge.ts";
import { redact } from "../text/redact.ts";
import type { SpaceFiles } from "./attached-files.ts";
import type { Submission, TurnJob } from "./job.ts";
import { mapStrings } from "./log.ts";

export interface SubmissionContext extends Pick<TurnJob, "index" | "request" | "actor"> {
  secrets(): string[];
  /** The model and the usage at this instant. */
  provenance(): Provenance;
  /** What the turn was given. The forge knows better for code. */
  base?: Base;
  deliver(delivery: Delivery): Promise<Delivered>;
  checkUnchanged?(): Promise<void>;
  files?: SpaceFiles;
  /** The hosts that the turn has been kept from so far. */
  refused?: readonly RefusedHost[];
  /** The repository's files, as of an artifact. */
  sourceOf?(artifact: ArtifactView): FileSource;
}

const MAX_FINDINGS = 200;
/** In bytes: the least that any record allows in each field. */
const ROOM = { body: 100_000, unchanged: 10_000 };

const prose = z.string().refine((text) => text.trim() !== "", "is empty");
const optional = z.string().optional();
const responses = z.array(RESPONSE).optional();

/** Strict, so that nothing in a sandbox can name a record's anchor or provenance. */
const CALLS: { [Call in SidecarCall]: z.ZodType<SidecarCalls[Call]> } = {
  artifact: z.discriminatedUnion("unchanged", [
    z.strictObject({
      unchanged: z.undefined().optional(),
      title: prose,
      body: prose,
      branch: optional,
      commit: optional,
      pr: optional,
      tasks: z.array(TASK).optional(),
      responses,
    }),
    z.strictObject({ unchanged: z.literal(true), title: prose.optional(), body: prose, responses }),
  ]),
  review: z.strictObject({
    verdict: z.enum(["approve", "request_changes"]),
    body: optional,
    findings: z.array(FINDING).max(MAX_FINDINGS).optional(),
  }),
  answer: z.strictObject({ body: prose }),
  message: z.strictObject({ body: prose, decline: z.boolean().optional() }),
};

const ATTACHMENTS = z.array(z.strictObject({ name: prose, size: z.int().min(0) }));

/** The call that completes a turn of this type. */
export function terminalCall(type: string): Exclude<SidecarCall, "message"> {
  return type === "review" || type === "answer" ? type : "artifact";
}

/** Turns a sidecar call into a record's content, or throws what the agent must change. */
export async function submissionOf(
  name: string,
  content: unknown,
  context: SubmissionContext,
  attached: Buffer = Buffer.alloc(0),
): Promise<Submission> {
  const attaches = Object.hasOwn(Object(content), "attachments");
  const { attachments, ...rest } = attaches ? Object(content) : { attachments: [] };
  const files = uploadsOf(attachments, attached, context);
  const submission = await recordOf(name, attaches ? rest : content, context);
  // A version that repeats the last one says what is new beside its body.
  const input = submission.input as { body?: string; unchanged?: string; prev?: unknown };
  const field = input.unchanged && input.prev ? "unchanged" : "body";
  if (files.length > 0) {
    input[field] = await context.files!.attach(files, input[field]).catch((error) => {
      throw new RadialError(
        `the files could not be stored (${messageOf(error)}); submit again, or without --attach`,
      );
    });
  }
  // A host's name can tell of the operator's network, so a public space and a forge get none.
  const { refused = [], index, secrets } = context;
  if (refused.length > 0 && index.space().private) {
    const list = refused.map((it) => `- ${redact(describeRefusal(it), secrets())}`).join("\n");
    const text = input[field] ? `${input[field]}\n\n${list}` : list;
    if (Buffer.byteLength(text) <= ROOM[field]) input[field] = text;
  }
  return submission;
}

function uploadsOf(
  attachments: unknown,
  attached: Buffer,
  { secrets }: SubmissionContext,
): Upload[] {
  const { data } = ATTACHMENTS.safeParse(attachments);
  if (data?.reduce((sum, { size }) => sum + size, 0) !== attached.length) {
    throw new RadialError("the attachments are malformed; use `--attach FILE`");
  }
  checkCount(data.length);
  let read = 0;
  return data.map(({ name, size }) => {
    // Latin-1 gives each byte back as it was, so a file that holds no secret is unchanged.
    const text = attached.toString("latin1", read, read += size);
    const bytes = Buffer.from(redact(text, secrets()), "latin1");
    checkSize(name, bytes.length);
    return { name: redact(name, secrets()), bytes };
  });
}

async function recordOf(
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
      const review = parse(call, content, context);
      const findings = review.findings &&
        await findingsIn(index.artifact(subject.uri)!, review.findings, context);
      const input = { ...review, findings, subject, request: anchor, ...provenance() };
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

async function findingsIn(
  artifact: ArtifactView,
  findings: Finding[],
  { index, sourceOf }: SubmissionContext,
): Promise<Finding[]> {
  const source = sourceOf?.(artifact) ?? (() => Promise.resolve(undefined));
  const quotable = index.space().private || !whyNoChange(artifact);
  const found: Finding[] = [];
  for (const each of findings) {
    found.push(await located(artifact, each, { source, quotable, strict: false }));
  }
  return found;
}

async function artifactOf(
  delivery: SidecarCalls["artifact"],
  { index, request, actor, provenance, base, deliver, checkUnchanged }: SubmissionContext,
): Promise<Submission> {
  const { responses } = delivery;
  if (delivery.unchanged) {
    const result = unchangedResult(index, request, { title: delivery.title, why: delivery.body });
    const input = { ...base, ...result, responses, ...provenance() };
    draftArtifact(index, actor, input);
    await checkUnchanged?.();
    return { kind: "artifact", input };
  }
  const { title, body, branch, commit, pr, tasks } = delivery;
  if (!request.producesCode && (branch ?? commit ?? pr) !== undefined) {
    throw new RadialError("only an implementation has --branch, --commit or --pr; leave them out");
  }
  const content = { request: pin(request), title, body, prev: request.revises, responses, tasks };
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
