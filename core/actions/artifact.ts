import type { Actor, Write } from "../bus.ts";
import { RadialError } from "../errors.ts";
import { commentsOn } from "../fold/comments.ts";
import { isBuiltInTurn } from "../fold/rules.ts";
import type { Base, Provenance, RequestView, Task } from "../fold/views.ts";
import { checkBranchName } from "../git/branch.ts";
import type { Locator } from "../records/ref.ts";
import { orderTasks } from "../records/task-graph.ts";
import type { Ref, Response } from "../records/types.ts";
import { kindOf, pin, recordUri } from "../records/uri.ts";
import type { SpaceIndex } from "../replica/index.ts";
import { requiredPhrase, requiredText } from "./fields.ts";
import { findArtifact, findRequest, findType } from "./lookup.ts";
import { checkAnswerable, terminalKey, writeTerminal } from "./terminal.ts";
import { type ActionContext, draft, indexOf, now, placement, requireMember } from "./write.ts";

/** The lexicon's bound. */
const MAX_SEEN = 2000;

export interface ArtifactInput extends Provenance, Base {
  request: Locator;
  title: string;
  body: string;
  /** The head of the unit that the request revises, if absent. */
  prev?: Locator;
  /** The versions that it was made from. Those that the request has now, if absent. */
  inputs?: Ref[];
  /** The records that reached the turn that made it. */
  saw?: Ref[];
  branch?: string;
  commit?: string;
  pr?: string;
  pull?: string;
  responses?: Response[];
  /** How a plan proposes to split the work. */
  tasks?: Task[];
  /** Why nothing needed changing. See `unchangedResult`. */
  unchanged?: string;
}

/**
 * The result "nothing needs changing". A revision repeats the version before it, so that the unit's
 * head is still the document, or still has its branch and pull request.
 */
export function unchangedResult(
  index: SpaceIndex,
  request: RequestView,
  { title = "Nothing needs changing", why }: { title?: string; why: string },
): ArtifactInput {
  const result = { request: pin(request), prev: request.revises, unchanged: why };
  const previous = request.revises && index.artifact(request.revises.uri);
  if (!previous) return { ...result, title, body: why };
  const { body, branch, commit, base, baseCommit, pr, pullRecord: pull } = previous;
  return {
    ...result,
    title: previous.title,
    tasks: previous.tasks,
    body,
    branch,
    commit,
    base,
    baseCommit,
    pr,
    pull,
  };
}

/** Where `did`'s artifact for a request will be, known before it is written. */
export function artifactUriFor(did: string, request: Ref): string {
  return recordUri(did, "artifact", terminalKey(request));
}

export function draftArtifact(index: SpaceIndex, actor: Actor, input: ArtifactInput): Write {
  requireMember(index, actor);
  const request = findRequest(index, input.request);
  if (isBuiltInTurn(request.type)) {
    const command = request.type === "review" ? "review post" : "message post";
    throw new RadialError(`${request.uri} asks for a ${request.type}; use \`radial ${command}\``);
  }
  checkAnswerable(request, actor);
  const { branch, commit, pr, pull, model, usage } = input;
  if (pr !== undefined && !/^https?:\/\//.test(pr)) {
    throw new RadialError(`"${pr}" is not a pull request's page; give its https URL`);
  }
  if (input.tasks?.length && (request.producesCode || !request.goal)) {
    throw new RadialError("only a goal's plan or other document proposes tasks; leave them out");
  }
  return draft("artifact", {
    ...placement(index, request.target),
    request: pin(request),
    type: request.type,
    title: requiredPhrase(input.title, "title"),
    body: requiredText(input.body, "body"),
    prev: input.prev ? checkedPrev(index, request, input.prev) : request.revises,
    inputs: (input.inputs ?? request.inputs).map(pin),
    saw: input.saw && mostTelling(input.saw),
    branch: branch === undefined ? undefined : checkBranchName(branch),
    commit,
    base: input.base,
    baseCommit: input.baseCommit,
    pr,
    pull,
    unchanged: input.unchanged,
    tasks: input.tasks?.length ? orderTasks(input.tasks) : undefined,
    responses: checkedResponses(index, input.prev ?? request.revises, input.responses),
    model,
    usage,
    createdAt: now(),
  }, { rkey: terminalKey(request) });
}

export async function postArtifact(context: ActionContext, input: ArtifactInput): Promise<Ref> {
  const record = draftArtifact(indexOf(context), context.actor, input);
  return await writeTerminal(context, record, input.request);
}

/** Of a very long list the oldest messages go, since the fold acts on the other records alone. */
function mostTelling(seen: Ref[]): Ref[] {
  const weight = ({ uri }: Ref): number => Number(kindOf(uri) !== "message");
  return seen.toSorted((a, b) => weight(a) - weight(b)).slice(-MAX_SEEN).map(pin);
}

function checkedPrev(index: SpaceIndex, { type, target }: RequestView, locator: Locator): Ref {
  if (findType(index, type).lifecycle === "append-only") {
    throw new RadialError(`${type} is append-only, so it has no previous version; leave that out`);
  }
  const prev = findArtifact(index, locator);
  if (prev.type === type && prev.target === target) return pin(prev);
  throw new RadialError(
    `${prev.uri} cannot be the previous version; name a ${type} of the same goal or project`,
  );
}

function checkedResponses(
  index: SpaceIndex,
  prev: Locator | undefined,
  responses: Response[] = [],
): Response[] | undefined {
  if (responses.length === 0) return undefined;
  const unit = prev && index.unit(prev.uri);
  const ids = unit ? commentsOn(unit, index.targetOf(prev.uri)!.messages).map(({ id }) => id) : [];
  const stray = responses.find(({ comment }) => !ids.includes(comment));
  if (!stray) return responses;
  throw new RadialError(
    `no earlier version has the comment ${JSON.stringify(stray.comment)}; ` +
      (ids.length > 0 ? `name one of ${ids.slice(-50).join(", ")}` : "leave it out"),
  );
}
