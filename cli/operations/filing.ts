// Writes that take names. The command line and the MCP server both call these.
import { postArtifact } from "../../core/actions/artifact.ts";
import * as goals from "../../core/actions/goal.ts";
import { postMessage } from "../../core/actions/message.ts";
import * as requests from "../../core/actions/request.ts";
import { postReview } from "../../core/actions/review.ts";
import { UsageError } from "../../core/errors.ts";
import { findGoal, findProject, findRecord, type Found } from "../../core/names.ts";
import { fetchRecord } from "../../core/pds/records.ts";
import { parseRef } from "../../core/records/ref.ts";
import type { Finding, Kind, Records, Ref } from "../../core/records/types.ts";
import type { SpaceIndex } from "../../core/replica/index.ts";
import { openForWriting, type ScopeOptions, type WritingScope } from "../scope.ts";
import {
  didOf,
  findTarget,
  ifGiven,
  readArtifact,
  requestType,
  type TargetNames,
} from "./reading.ts";

type Input<Fields> = ScopeOptions & Fields;

function find({ index }: WritingScope, kind: Kind, text?: string): Found | undefined {
  return ifGiven(text, (name) => findRecord(index, kind, name));
}

export async function fileGoal(
  input: Input<{ project?: string; title: string; body?: string; origin?: string }>,
): Promise<Ref> {
  const origin = ifGiven(input.origin, pinnedOrigin);
  const scope = await openForWriting(input, input.project);
  const project = findProject(scope.index, input.project).uri;
  if (origin) await fetchRecord(scope.workspace, origin.uri, { cid: origin.cid });
  return goals.createGoal(scope, { project, title: input.title, body: input.body, origin });
}

function pinnedOrigin(text: string): Ref {
  const { uri, cid } = parseRef(text);
  if (cid !== undefined) return { uri, cid };
  throw new UsageError(`the origin ${uri} has no CID; pin one version, as in ${uri}#CID`);
}

export async function editGoal(
  input: Input<{ goal: string; title?: string; body?: string }>,
): Promise<Ref> {
  const { title, body } = input;
  if ((title ?? body) === undefined) {
    throw new UsageError("no change was given; give a title or a body");
  }
  const scope = await openForWriting(input, input.goal);
  return goals.editGoal(scope, { goal: findGoal(scope.index, input.goal), title, body });
}

export async function closeGoal(
  input: Input<{ goal: string; disposition?: Records["closeGoal"]["disposition"] }>,
): Promise<Ref> {
  const scope = await openForWriting(input, input.goal);
  const goal = findGoal(scope.index, input.goal);
  return goals.closeGoal(scope, { goal, disposition: input.disposition });
}

export async function reopenGoal(input: Input<{ goal: string }>): Promise<Ref> {
  const scope = await openForWriting(input, input.goal);
  return goals.reopenGoal(scope, { goal: findGoal(scope.index, input.goal) });
}

export async function labelGoal(
  input: Input<{ goal: string; set?: string[]; add?: string[]; remove?: string[] }>,
): Promise<Ref> {
  const { set, add, remove } = input;
  if (!(set ?? add ?? remove)) {
    throw new UsageError("no labels were named; give --set, --add or --remove");
  }
  const scope = await openForWriting(input, input.goal);
  return goals.labelGoal(scope, { goal: findGoal(scope.index, input.goal), set, add, remove });
}

interface RequestFields extends TargetNames {
  type: string;
  assignee?: string;
  basedOn?: string[];
  subject?: string;
  after?: string;
  body?: string;
}

export async function fileRequest(input: Input<RequestFields>): Promise<Ref> {
  const { goal, project, subject, after, basedOn = [] } = input;
  const scope = await openForWriting(input, goal, project, subject, after, ...basedOn);
  const { index } = scope;
  const type = requestType(index, input.type);
  const implied = (): string | undefined => {
    if (index.type(type)?.scope === "project") return findProject(index).uri;
    if ((subject ?? after) !== undefined || type === "review") return undefined;
    const inputs = new Set(basedOn.map((text) => readArtifact(index, text).goal));
    if (inputs.size === 1 && !inputs.has(undefined)) return [...inputs][0];
    throw new UsageError("no goal was named for the request; give --goal");
  };
  const target = findTarget(index, input) ?? implied();
  const unguided = index.type(type)?.producesCode && basedOn.length === 0 && after === undefined;
  return requests.createRequest(scope, {
    target,
    type,
    assignee: await ifGiven(input.assignee, (name) => didOf(scope, name)),
    basedOn: unguided && target
      ? approvedPlan(index, target)
      : basedOn.map((text) => readArtifact(index, text)),
    subject: find(scope, type === "answer" ? "message" : "artifact", subject),
    after: find(scope, "artifactRequest", after)?.uri,
    body: input.body,
  });
}

/** A turn sees only its pinned inputs, so a plan that was approved for it would go unread. */
function approvedPlan(index: SpaceIndex, target: string): Ref[] {
  return index.artifacts({ target, type: "plan" })
    .filter(({ approval }) => approval === "approved").slice(0, 1);
}

export async function reviseArtifact(
  input: Input<{ artifact: string; assignee?: string; body?: string }>,
): Promise<Ref> {
  const scope = await openForWriting(input, input.artifact);
  return requests.reviseArtifact(scope, {
    artifact: findRecord(scope.index, "artifact", input.artifact),
    assignee: await ifGiven(input.assignee, (name) => didOf(scope, name)),
    body: input.body,
  });
}

export async function retractRequest(input: Input<{ request: string }>): Promise<Ref> {
  const scope = await openForWriting(input, input.request);
  const request = findRecord(scope.index, "artifactRequest", input.request);
  return requests.retractRequest(scope, { request });
}

interface ArtifactFields {
  request: string;
  title: string;
  body: string;
  prev?: string;
  branch?: string;
  commit?: string;
  pr?: string;
}

export async function fileArtifact(input: Input<ArtifactFields>): Promise<Ref> {
  const { title, body, branch, commit, pr } = input;
  const scope = await openForWriting(input, input.request, input.prev);
  const request = findRecord(scope.index, "artifactRequest", input.request);
  const prev = find(scope, "artifact", input.prev);
  return postArtifact(scope, { request, title, body, prev, branch, commit, pr });
}

interface ReviewFields {
  subject: string;
  verdict: Records["review"]["verdict"];
  body?: string;
  findings?: Finding[];
  request?: string;
}

export async function fileReview(input: Input<ReviewFields>): Promise<Ref> {
  const { verdict, body, findings } = input;
  const scope = await openForWriting(input, input.subject, input.request);
  const subject = findRecord(scope.index, "artifact", input.subject);
  const request = find(scope, "artifactRequest", input.request);
  return postReview(scope, { subject, verdict, body, findings, request });
}

interface MessageFields extends TargetNames {
  body: string;
  parent?: string;
  artifact?: string;
  mention?: string[];
  re?: string;
  decline?: string;
  answers?: string;
}

export async function fileMessage(input: Input<MessageFields>): Promise<Ref> {
  const { goal, project, parent, artifact, answers, re = input.decline, mention = [] } = input;
  const anchors = [goal, project, parent, artifact, re, answers];
  if (anchors.every((text) => text === undefined)) {
    throw new UsageError(
      "no thread was named; give --goal, --project, --artifact or --parent",
    );
  }
  const scope = await openForWriting(input, ...anchors);
  return postMessage(scope, {
    target: findTarget(scope.index, input),
    body: input.body,
    parent: find(scope, "message", parent),
    artifact: find(scope, "artifact", artifact),
    mentions: await Promise.all(mention.map((name) => didOf(scope, name))),
    re: find(scope, "artifactRequest", re),
    answers: find(scope, "artifactRequest", answers),
    declined: input.decline === undefined ? undefined : true,
  });
}
