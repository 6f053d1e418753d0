import { RadialError } from "../errors.ts";
import { isBuiltInTurn, isUnsettled } from "../fold/rules.ts";
import { headOf } from "../fold/units.ts";
import type { TargetView } from "../fold/views.ts";
import type { Locator } from "../records/ref.ts";
import type { Ref } from "../records/types.ts";
import { pin, sameRef, splitUri } from "../records/uri.ts";
import type { SpaceIndex } from "../replica/index.ts";
import { chooseBase } from "./base.ts";
import { typeName } from "./fields.ts";
import {
  findArtifact,
  findMessage,
  findRequest,
  findTarget,
  findType,
  sameTarget,
} from "./lookup.ts";
import {
  type ActionContext,
  indexOf,
  isMisdated,
  now,
  placement,
  requireMember,
  requireOwner,
  writeOne,
} from "./write.ts";

export interface RequestInput {
  /** A goal or project. It may be left to follow from `subject` or `after`. */
  target?: string;
  type: string;
  assignee?: string;
  basedOn?: Locator[];
  /** The artifact to review, or the message to answer. */
  subject?: Locator;
  /** A request whose artifact must be approved first. */
  after?: string;
  /** The branch to work from. Default: see `chooseBase`. */
  base?: string;
  body?: string;
}

export async function createRequest(context: ActionContext, input: RequestInput): Promise<Ref> {
  const index = indexOf(context);
  const { assignee } = input;
  const type = typeName(input.type);
  const body = input.body?.trim() ? input.body : undefined;
  if (requireMember(index, context.actor).kind === "agent" && (type !== "review" || assignee)) {
    throw new RadialError("an agent may request only an unassigned review; use a human's profile");
  }
  if (assignee !== undefined && !index.member(assignee)) {
    throw new RadialError(`${assignee} is not a member of this space; run \`radial member add\``);
  }
  const subject = subjectOf(index, type, input.subject);
  if (type === "answer" && !subject && !body) {
    throw new RadialError("an answer needs a question; give a body, or a message as the subject");
  }
  const after = input.after === undefined ? undefined : findRequest(index, { uri: input.after });
  if (after && (isBuiltInTurn(after.type) || ["retracted", "declined"].includes(after.state))) {
    throw new RadialError(
      `${after.uri} will yield no artifact to approve; wait on another request`,
    );
  }
  const target = findTarget(index, sameTarget(input.target, subject?.target, after?.target));
  checkFit(index, type, target);
  const basedOn = input.basedOn?.map((locator) => findArtifact(index, locator)) ?? [];
  const base = await chooseBase(context, {
    named: input.base,
    type,
    target,
    subject,
    basedOn,
    after,
  });
  // Work that goes on from other work is about the same place, wherever it is asked for.
  const origins = [subject && index.artifact(subject.uri), ...basedOn]
    .map((artifact) => artifact && index.request(artifact.request.uri));
  const origin = [...origins, after].find((earlier) => earlier?.target === target.uri);
  const folder = origin
    ? origin.folder
    : await context.localFolder?.(index.project(target.project)!.gitUrl);

  return await writeOne(context, "artifactRequest", {
    ...placement(index, target.uri),
    type,
    assignee,
    basedOn: basedOn.length > 0 ? basedOn.map(pin) : undefined,
    subject: subject && pin(subject),
    after: after?.uri,
    ...base,
    folder,
    body,
    createdAt: afterRemovals(index),
  });
}

/** A request dated before a removal would be held. Someone who left cannot set everyone's dates. */
function afterRemovals(index: SpaceIndex): string {
  const last = index.space().removals.at(-1);
  const author = last && splitUri(last.uri).did;
  if (author && isMisdated(last.createdAt) && index.member(author)?.role !== "admin") {
    throw new RadialError(
      `${author} resigned with the date ${last.createdAt}, which holds every request until then; ` +
        `have an admin run \`radial member remove ${author}\``,
    );
  }
  return now(last?.createdAt);
}

function subjectOf(
  index: SpaceIndex,
  type: string,
  subject: Locator | undefined,
): Ref & { target: string } | undefined {
  if (type === "review") {
    if (!subject) throw new RadialError("a review needs a subject; name the artifact to review");
    return findArtifact(index, subject);
  }
  if (!subject) return undefined;
  if (type !== "answer") {
    throw new RadialError(`only a review or an answer has a subject; base a ${type} on it instead`);
  }
  return { ...pin(findMessage(index, subject)), target: index.targetOf(subject.uri)!.uri };
}

function checkFit(index: SpaceIndex, type: string, { goal }: TargetView): void {
  if (goal?.state === "ended") {
    throw new RadialError(`the goal "${goal.title}" has ended; run \`radial goal reopen\` first`);
  }
  if (isBuiltInTurn(type)) return;
  const { scope } = findType(index, type);
  if (scope !== (goal ? "goal" : "project")) {
    throw new RadialError(`the type ${type} belongs to a ${scope}; request it with --${scope}`);
  }
}

/** Asks for the version after a unit's head. The turn is given that version's reviews. */
export async function reviseArtifact(
  context: ActionContext,
  input: { artifact: Locator; assignee?: string; base?: string; body?: string },
): Promise<Ref> {
  const index = indexOf(context);
  const head = headOf(index.unit(findArtifact(index, input.artifact).uri)!);
  if (findType(index, head.type).lifecycle === "append-only") {
    throw new RadialError(`${head.type} is append-only; request a new one that replaces this`);
  }
  const earlier = findRequest(index, head.request);
  const kept = earlier.inputs.filter(({ uri, cid }) => {
    const input = index.artifact(uri);
    return input?.cid === cid && input.unit !== head.unit;
  });
  const inherited = earlier.assignee && index.member(earlier.assignee)?.did;
  const assignee = input.assignee ?? inherited;
  // Asking the same again must not pay for a second turn.
  const same = findTarget(index, head.target).requests.find((request) =>
    isUnsettled(request) && sameRef(request.revises, head) &&
    request.author === context.actor.did && request.base === (input.base?.trim() ?? request.base) &&
    request.assignee === assignee && request.body.trim() === (input.body ?? "").trim()
  );
  if (same) return pin(same);
  return await createRequest(context, {
    target: head.target,
    type: head.type,
    assignee,
    basedOn: [head, ...kept],
    base: input.base,
    body: input.body,
  });
}

export async function retractRequest(
  context: ActionContext,
  input: { request: string | Locator },
): Promise<Ref> {
  const index = indexOf(context);
  const uri = typeof input.request === "string" ? input.request : input.request.uri;
  const { author, target, state } = findRequest(index, { uri });
  requireOwner(index, context.actor, author, "retract a request");
  if (state === "done") {
    throw new RadialError(
      `${uri} is done, so there is nothing to retract; review or revise its result instead`,
    );
  }
  return await writeOne(context, "retractRequest", { ...placement(index, target), request: uri });
}
