import type { Write } from "../bus.ts";
import { capableAgents, describeChoice } from "../claims/rank.ts";
import { RadialError } from "../errors.ts";
import { isBuiltInTurn, isUnsettled } from "../fold/rules.ts";
import { headOf } from "../fold/units.ts";
import type { ArtifactView, Choice, RequestView, StartWhen, TargetView } from "../fold/views.ts";
import type { Locator } from "../records/ref.ts";
import { UPDATES_ALLOWED } from "../records/task-graph.ts";
import type { Records, Ref } from "../records/types.ts";
import { pin, sameRef, splitUri } from "../records/uri.ts";
import type { SpaceIndex } from "../replica/index.ts";
import { chooseBase } from "./base.ts";
import { choose } from "./choice.ts";
import { typeName } from "./fields.ts";
import { withFixUps } from "./fix-ups.ts";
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
  draft,
  indexOf,
  isMisdated,
  now,
  placement,
  requireMember,
  requireOwner,
  write,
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
  /** The requests, of any goal or project, whose results must be ready first. */
  after?: string | string[];
  /** More of those, which the same write files under the same goal. */
  alongside?: string[];
  startWhen?: StartWhen;
  task?: RequestView["task"];
  /** The branch to work from. Default: see `chooseBase`. */
  base?: string;
  choice?: Choice;
  body?: string;
  /** The times of the records that it must be dated after. */
  follows?: string[];
  /** How many revisions of its result agents may ask for. */
  allowance?: Records["artifactRequest"]["allowance"];
  /** In place of the project's number of fix-ups. */
  fixUp?: number;
  /** Keeps daemons of the first release from starting it. */
  guarded?: boolean;
  /** The first of the competing attempts that it is one of. */
  contest?: string;
}

export async function createRequest(context: ActionContext, input: RequestInput): Promise<Ref> {
  return await write(context, await draftRequest(context, input));
}

export async function draftRequest(
  context: ActionContext,
  input: RequestInput,
  rkey?: string,
): Promise<Write<"artifactRequest">> {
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
  const before = [...new Set([input.after ?? []].flat())].map((uri) => predecessor(index, uri));
  const named = [input.target, subject?.target].filter((uri) => uri !== undefined);
  const target = findTarget(
    index,
    sameTarget(...named.length > 0 ? named : before.map(({ target }) => target)),
  );
  const after = before.find(({ project }) => project === target.project);
  const waitsOn = [
    ...before.map(({ uri, target }) => ({ request: uri, target })),
    ...input.alongside?.map((request) => ({ request, target: target.uri })) ?? [],
  ];
  const startWhen = input.startWhen === "checked" ? input.startWhen : undefined;
  if (startWhen && waitsOn.length === 0 && !input.task) {
    throw new RadialError("--start-when is about the requests that it follows; give --after too");
  }
  checkFit(index, type, target);
  const basedOn = input.basedOn?.map((locator) => findArtifact(index, locator)) ?? [];
  // Work that goes on from other work is about the same place, wherever it is asked for.
  const origins = [subject && index.artifact(subject.uri), ...basedOn]
    .map((artifact) => artifact && index.request(artifact.request.uri));
  const origin = [...origins, after].find((earlier) => earlier?.target === target.uri);
  const [base, folder] = await Promise.all([
    chooseBase(context, { named: input.base, type, target, subject, basedOn, after }),
    origin ? origin.folder : context.localFolder?.(index.project(target.project)!.gitUrl),
  ]);

  // A review is of a commit, whatever its base.
  const usual = type === "review" ||
    base.base === index.project(target.project)!.defaultBranch && (base.base ?? !base.baseCommit);
  const departs = usual ? undefined : input.base === undefined ? "implied" : "named";
  // The first release sees nothing that was made under an allowance, so it would start afresh.
  // Nor does it know of any wait but that for the approval of one document in the same goal.
  const guarded = input.guarded || !!input.task || !!startWhen || waitsOn.length > 1 ||
    before.some((it) => it.guarded || it.producesCode || it.target !== target.uri) ||
    origins.some((earlier) => type !== "review" && earlier?.guarded);
  const agents = index.space().agents.filter(({ offers }) => offers || !guarded);
  const stacks = index.type(type)?.producesCode && index.member(assignee ?? "")?.kind !== "human" &&
    (input.task || before.some(({ producesCode }) => producesCode));
  const allowance = stacks ? { updates: UPDATES_ALLOWED, ...input.allowance } : input.allowance;
  return draft("artifactRequest", {
    ...placement(index, target.uri),
    type,
    ...choose(agents, { ...input.choice, type, assignee, base: departs }),
    basedOn: basedOn.length > 0 ? basedOn.map(pin) : undefined,
    subject: subject && pin(subject),
    after: guarded ? index.space().uri : after?.uri,
    waitsOn: guarded ? waitsOn : undefined,
    startWhen,
    task: input.task,
    allowance: withFixUps(index, target.project, { ...input, type, allowance }),
    contest: input.contest,
    ...base,
    folder,
    body,
    createdAt: now(lastRemoval(index), ...input.follows ?? []),
  }, { rkey });
}

function predecessor(index: SpaceIndex, uri: string): RequestView {
  const request = findRequest(index, { uri });
  if (!isBuiltInTurn(request.type) && !["retracted", "declined"].includes(request.state)) {
    return request;
  }
  throw new RadialError(`${uri} will yield no artifact to approve; wait on another request`);
}

/** A request dated before a removal would be held. Someone who left cannot set everyone's dates. */
export function lastRemoval(index: SpaceIndex): string | undefined {
  const last = index.space().removals.at(-1);
  const author = last && splitUri(last.uri).did;
  if (author && isMisdated(last.createdAt) && index.member(author)?.role !== "admin") {
    throw new RadialError(
      `${author} resigned with the date ${last.createdAt}, which holds every request until then; ` +
        `have an admin run \`radial member remove ${author}\``,
    );
  }
  return last?.createdAt;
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

export function checkFit(index: SpaceIndex, type: string, { goal }: TargetView): void {
  if (goal?.state === "ended") {
    throw new RadialError(`the goal "${goal.title}" has ended; run \`radial goal reopen\` first`);
  }
  if (isBuiltInTurn(type)) return;
  const { scope } = findType(index, type);
  if (scope !== (goal ? "goal" : "project")) {
    throw new RadialError(`the type ${type} belongs to a ${scope}; request it with --${scope}`);
  }
}

export interface RevisionInput
  extends Pick<RequestInput, "assignee" | "base" | "choice" | "body" | "fixUp"> {
  artifact: Locator;
  /** Versions to work from, each in place of the one of its unit that would be chosen. */
  basedOn?: Locator[];
}

/** Asks for the version after a unit's head. The turn is given every review that is still open. */
export async function reviseArtifact(context: ActionContext, input: RevisionInput): Promise<Ref> {
  const index = indexOf(context);
  const head = headOf(index.unit(findArtifact(index, input.artifact).uri)!);
  if (findType(index, head.type).lifecycle === "append-only") {
    throw new RadialError(`${head.type} is append-only; request a new one that replaces this`);
  }
  if (head.attempt?.outcome === "lost") {
    throw new RadialError(`another attempt than ${head.id} was picked; revise that one`);
  }
  const earlier = findRequest(index, head.request);
  const named = input.basedOn?.map((locator) => findArtifact(index, locator)) ?? [];
  if (named.some(({ unit }) => unit === head.unit)) {
    throw new RadialError(
      `a revision always follows the latest version, ${head.id}; name other work`,
    );
  }
  const replaced = new Set([head, ...named].map(({ unit }) => unit));
  const basedOn = [
    head,
    ...currentInputs(index, earlier).filter((it) => !replaced.has(it.unit)),
    ...named,
  ];
  const inherited = earlier.assignee && index.member(earlier.assignee)?.did;
  const assignee = input.assignee ?? inherited;
  // The last choice of agent stands, unless a new one is made or it is no longer on offer.
  const offered = capableAgents(index.space().agents, head.type, earlier)
    .some((did) => did === (assignee ?? did));
  const { profile, model, effort } = describeChoice(input.choice ?? {}) || !offered
    ? input.choice ?? {}
    : earlier;
  const choice = { profile, model, effort };

  // Asking the same again adds nothing, unless a review has come that its turn may not have had.
  const reviewed = [...head.reviews, ...head.carried].map(({ createdAt }) => createdAt)
    .filter((time) => !isMisdated(time));
  const same = findTarget(index, head.target).requests.find((request) =>
    isUnsettled(request) && sameRef(request.revises, head) && input.fixUp === undefined &&
    request.author === context.actor.did && request.base === (input.base?.trim() ?? request.base) &&
    request.assignee === assignee && request.body.trim() === (input.body ?? "").trim() &&
    describeChoice(request) === describeChoice(choice) &&
    basedOn.slice(1).every((wanted) => request.inputs.some((ref) => sameRef(ref, wanted))) &&
    reviewed.every((time) => Date.parse(time) < Date.parse(request.createdAt))
  );
  if (same) return pin(same);
  const { base, body } = input;
  const request = { target: head.target, type: head.type, assignee, basedOn, base, choice, body };
  return await createRequest(context, { ...request, fixUp: input.fixUp, follows: reviewed });
}

/** A request's inputs, each replaced by any later version that has been approved since. */
function currentInputs(index: SpaceIndex, { inputs, createdAt }: RequestView): ArtifactView[] {
  const approvedSince = ({ approval, reviews }: ArtifactView): boolean =>
    approval === "approved" &&
    reviews.some((review) => review.human && Date.parse(review.createdAt) >= Date.parse(createdAt));
  return inputs.flatMap((ref) => {
    const input = index.artifact(ref.uri);
    if (input?.cid !== ref.cid) return [];
    return index.unit(ref.uri)!.versions.slice(input.version).findLast(approvedSince) ?? input;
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
