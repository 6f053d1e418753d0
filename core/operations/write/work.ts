import * as artifacts from "../../actions/artifact.ts";
import { attachNow } from "../../actions/attach.ts";
import { createAttempts } from "../../actions/attempts.ts";
import * as images from "../../actions/image.ts";
import { findArtifact } from "../../actions/lookup.ts";
import * as messages from "../../actions/message.ts";
import * as requests from "../../actions/request.ts";
import { reviewWithTasks } from "../../actions/tasks.ts";
import { requireMember } from "../../actions/write.ts";
import { UsageError } from "../../errors.ts";
import { headOf } from "../../fold/units.ts";
import { doubtsAbout } from "../../fold/standing.ts";
import { projectNamed, recordNamed } from "../../names.ts";
import type { BlobRef } from "../../records/types.ts";
import { defaultInputs } from "../default-inputs.ts";
import { locateAll } from "../locate.ts";
import { write } from "../operation.ts";
import {
  didOf,
  ifGiven,
  readArtifact,
  recordIfNamed,
  requestType,
  targetNamed,
} from "../resolve.ts";

export const createRequest = write({
  summary: "Asks an agent or a person for an artifact, a review or an answer.",
  input: ({ z, text, texts, optional, goal, assignee, choice, fixUp, startWhen, markdown }) => ({
    type: text.describe('A type from show_space, such as "plan", or "review" or "answer"'),
    goal: goal.optional(),
    project: optional.describe("In place of a goal, for a project-scoped type"),
    assignee,
    ...choice,
    fixUp,
    attempts: z.int().min(1).optional().describe(
      "Files this many rivals, for the user to pick from. Agent, model and effort may then each " +
        "list several names, with commas between, which the attempts take in turn.",
    ),
    basedOn: texts.describe(
      "Artifacts to work from. If omitted, work on code gets the newest approved plan.",
    ),
    subject: optional.describe("The artifact to review, or the message to answer"),
    after: text.or(z.array(text)).optional().describe(
      "Requests, of any goal, whose results must be ready first. Code builds on their code.",
    ),
    startWhen,
    base: optional.describe(
      "The branch to work from and merge into. Omit for that of the work it follows, or the default.",
    ),
    body: markdown.optional(),
  }),
  refs: ["goal", "project", "subject", "after", "basedOn"],
  async run(context, input) {
    const { index } = context;
    const { subject } = input;
    const after = [input.after ?? []].flat();
    const type = requestType(index, input.type);
    const basedOn = input.basedOn?.map((text) => readArtifact(index, text));
    const implied = (): string | undefined => {
      if (index.type(type)?.scope === "project") return projectNamed(index).uri;
      if (subject !== undefined || after.length > 0 || type === "review") return undefined;
      const goals = new Set(basedOn?.map(({ goal }) => goal));
      if (goals.size === 1 && !goals.has(undefined)) return [...goals][0];
      throw new UsageError("no goal was named for the request; give --goal");
    };
    const target = targetNamed(index, input) ?? implied();
    return createAttempts(context, {
      attempts: input.attempts,
      fixUp: input.fixUp,
      target,
      type,
      assignee: await ifGiven(input.assignee, (name) => didOf(context, name)),
      basedOn: basedOn ??
        defaultInputs(index.type(type), after, target ? index.artifacts({ target }) : []),
      subject: recordIfNamed(index, type === "answer" ? "message" : "artifact", subject),
      after: after.map((name) => recordNamed(index, "artifactRequest", name).uri),
      startWhen: input.startWhen,
      base: input.base,
      choice: { profile: input.agent, model: input.model, effort: input.effort },
      body: input.body,
    });
  },
});

export const reviseArtifact = write({
  summary: "Asks for an artifact's next version, with its reviews attached.",
  input: ({ text, texts, optional, choice, fixUp, markdown }) => ({
    artifact: text,
    fixUp,
    basedOn: texts.describe("Versions to work from. Omit for each input's newest approved one."),
    ...choice,
    assignee: optional.describe("A handle or DID. Omit for the last request's assignee."),
    base: optional.describe("A branch to move the work onto. Omit to keep its base."),
    body: markdown.optional(),
  }),
  refs: ["artifact"],
  run: async (
    context,
    { artifact, basedOn, assignee, base, agent: profile, model, effort, fixUp, body },
  ) =>
    requests.reviseArtifact(context, {
      artifact: recordNamed(context.index, "artifact", artifact),
      basedOn: basedOn?.map((text) => readArtifact(context.index, text)),
      assignee: await ifGiven(assignee, (name) => didOf(context, name)),
      base,
      choice: { profile, model, effort },
      fixUp,
      body,
    }),
});

export const retractRequest = write({
  summary: "Withdraws a request.",
  input: ({ text }) => ({ request: text }),
  refs: ["request"],
  run: (context, { request }) =>
    requests.retractRequest(context, {
      request: recordNamed(context.index, "artifactRequest", request),
    }),
});

export const postArtifact = write({
  summary: "Answers a request with an artifact.",
  input: ({ z, text, optional, markdown, response, tasks }) => ({
    request: text,
    title: text.describe("Up to 200 characters"),
    body: markdown,
    prev: optional.describe("The version it follows"),
    branch: optional,
    commit: optional,
    pr: optional,
    tasks: tasks.describe("For a plan: how to split the work. Approving it starts them."),
    responses: z.array(response).optional().describe("What became of earlier comments"),
  }),
  refs: ["request", "prev"],
  run: (context, input) =>
    artifacts.postArtifact(context, {
      ...input,
      request: recordNamed(context.index, "artifactRequest", input.request),
      prev: recordIfNamed(context.index, "artifact", input.prev),
    }),
});

export const postReview = write({
  summary: "Gives the user's verdict on a version. Use it only for a verdict the user has given.",
  input: ({ z, text, optional, markdown, finding, tasks, startWhen, fixUp }) => ({
    subject: text.describe("The artifact"),
    verdict: z.enum(["approve", "request_changes"]),
    body: markdown.optional(),
    findings: z.array(finding).optional(),
    request: optional.describe("The review request that this answers"),
    tasks: tasks.describe(
      "Approving a plan starts the tasks that it proposes. Give these in their place, or [] for none.",
    ),
    startWhen,
    fixUp,
  }),
  refs: ["subject", "request"],
  async run(context, input) {
    const { index } = context;
    const subject = recordNamed(index, "artifact", input.subject);
    const artifact = findArtifact(index, subject);
    const { obstacle, ...written } = await reviewWithTasks(context, artifact, {
      ...input,
      subject,
      findings: await locateAll(context, artifact, input.findings ?? []),
      request: recordIfNamed(index, "artifactRequest", input.request),
    });
    const latest = headOf(index.unit(artifact.uri)!);
    if (latest.uri !== artifact.uri) {
      const fate = latest.carried.some(({ uri }) => uri === written.uri)
        ? `Your review goes to the next revision; \`radial request revise ${latest.id}\` asks for one.`
        : "Your verdict does not apply to that one.";
      return { ...written, warning: `The latest version is now v${latest.version}. ${fate}` };
    }
    if (obstacle) return { ...written, warning: `Its tasks were not started, since ${obstacle}.` };
    const doubts = input.verdict === "approve" ? doubtsAbout(artifact) : [];
    const warning = `You approved ${artifact.id}, but ${doubts.join(" and ")}.`;
    return { ...written, ...doubts.length > 0 && { warning } };
  },
});

export const postMessage = write({
  summary: "Writes in a thread. A reply to a question unparks its request.",
  input: ({ place, texts, optional, markdown }) => ({
    body: markdown,
    ...place,
    artifact: optional,
    parent: optional.describe("The message that it replies to"),
    mention: texts.describe("Handles or DIDs"),
    re: optional.describe("A request that this question parks"),
    decline: optional.describe("A request, assigned to the user, that this turns down"),
    answers: optional.describe("The answer request that this fulfils"),
  }),
  refs: ["goal", "project", "parent", "artifact", "re", "decline", "answers"],
  async run(context, input) {
    const { index } = context;
    const { parent, artifact, answers, decline, mention = [] } = input;
    const [target, re] = [targetNamed(index, input), decline ?? input.re];
    if ((target ?? parent ?? artifact ?? re ?? answers) === undefined) {
      throw new UsageError("no thread was named; give --goal, --project, --artifact or --parent");
    }
    return messages.postMessage(context, {
      target,
      body: input.body,
      parent: recordIfNamed(index, "message", parent),
      artifact: recordIfNamed(index, "artifact", artifact),
      mentions: await Promise.all(mention.map((name) => didOf(context, name))),
      re: recordIfNamed(index, "artifactRequest", re),
      answers: recordIfNamed(index, "artifactRequest", answers),
      declined: decline !== undefined,
    });
  },
});

export const createImage = write({
  summary: "Adds a picture to the space: one from `readPicture`, or a blob that is stored already.",
  input: ({ z, text }) => ({
    picture: z.object({ bytes: z.custom<Uint8Array>(ArrayBuffer.isView), mimeType: text })
      .or(z.custom<BlobRef>((blob) => Object(blob).$type === "blob")),
    alt: text,
  }),
  notIn: { mcp: "its tools carry text alone", web: "its editor uses attachFile" },
  async run(context, { picture, alt }) {
    const { index, bus, actor } = context;
    requireMember(index, actor);
    const blob = "bytes" in picture
      ? await bus.putBlob(actor, picture.bytes, picture.mimeType)
      : picture;
    return images.createImage(context, { blob, alt });
  },
});

export const attachFile = write({
  summary: "Adds a file to the space. Its output's `body` is Markdown that links to it.",
  input: ({ z, text }) => ({ name: text, bytes: z.custom<Uint8Array>(ArrayBuffer.isView) }),
  notIn: {
    mcp: "its tools carry text alone",
    cli: "--attach stores files in the same step as the record that links to them",
  },
  run: (context, file) => attachNow(context, [file]),
});
