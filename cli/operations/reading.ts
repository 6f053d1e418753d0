// Reads that take names. The command line and the MCP server both call these.
import { typeName } from "../../core/actions/fields.ts";
import { findType } from "../../core/actions/lookup.ts";
import { RadialError, UsageError } from "../../core/errors.ts";
import { isBuiltInTurn } from "../../core/fold/rules.ts";
import type {
  ArtifactSummary,
  ArtifactView,
  GoalState,
  GoalSummary,
  GoalView,
  MessageView,
  RequestState,
  RequestView,
  TargetView,
} from "../../core/fold/views.ts";
import { normalizeActor } from "../../core/identity/syntax.ts";
import {
  findDid,
  findEntry,
  findGoal,
  findProject,
  findView,
  namesOnly,
  notFound,
} from "../../core/names.ts";
import { formatRef } from "../../core/records/uri.ts";
import type { SpaceIndex } from "../../core/replica/index.ts";
import type { Scope } from "../scope.ts";

export const UNSETTLED: RequestState[] = ["open", "waiting", "parked", "held"];
export const REQUEST_STATES: RequestState[] = [...UNSETTLED, "declined", "retracted", "done"];

export interface TargetNames {
  goal?: string;
  project?: string;
}

export interface GoalQuery {
  project?: string;
  state?: GoalState | "all";
  label?: string[];
  stage?: GoalSummary["stage"];
  search?: string;
  view?: string;
}

export interface RequestQuery extends TargetNames {
  state?: RequestState[];
  type?: string;
  assignee?: string;
}

export type ThreadMessage = MessageView & { ref: string; inReplyTo?: string };

/** Applies `resolve` to a name that may have been left out. An empty one is still resolved. */
export function ifGiven<T>(text: string | undefined, resolve: (text: string) => T): T | undefined {
  return text === undefined ? undefined : resolve(text);
}

/** A handle or DID, `@me`, or the first word of a member's handle. */
export async function didOf(scope: Scope, text: string): Promise<string> {
  if (text.trim() === "@me") return scope.me().did;
  const { workspace, index, offline } = scope;
  const name = normalizeActor(text);
  if (/^[a-z0-9-]{1,63}$/.test(name)) {
    const matches = index.space().members
      .map(({ did }) => ({ did, handle: workspace.identities.handleOf(did) }))
      .filter(({ handle }) => handle?.startsWith(`${name}.`));
    if (matches.length === 1) return matches[0].did;
    if (matches.length > 1) {
      const handles = matches.map(({ handle }) => handle).join(", ");
      throw new RadialError(`"${name}" fits ${handles}; give the whole handle`);
    }
    throw new UsageError(
      `no member's handle starts with "${name}."; see \`radial member list\`, or give a whole handle or a DID`,
    );
  }
  return (offline && workspace.identities.didOf(name)) || await findDid(workspace, text);
}

/** What a request may ask for, in its one spelling. */
export function requestType(index: SpaceIndex, text: string): string {
  const name = typeName(text);
  return isBuiltInTurn(name) ? name : findType(index, name).name;
}

export function findTarget(index: SpaceIndex, { goal, project }: TargetNames): string | undefined {
  if (goal !== undefined && project !== undefined) {
    throw new UsageError("both a goal and a project were named; give only one");
  }
  return goal === undefined ? projectUri(index, project) : findGoal(index, goal);
}

function projectUri(index: SpaceIndex, text?: string): string | undefined {
  return ifGiven(text, (name) => findProject(index, name).uri);
}

/** A saved view sets the filter. The rest of the query adds labels to it and overrides it. */
export function goalFinder(
  scope: Scope,
  query: GoalQuery,
): (limit: number) => GoalSummary[] {
  const { index } = scope;
  const view = ifGiven(query.view, (name) => findView(index, name, scope.viewer()));
  const filter = {
    project: projectUri(index, query.project) ?? view?.project,
    state: query.state ?? view?.state ?? (query.stage === "ended" ? "ended" : "live"),
    labels: [...view?.labels ?? [], ...query.label ?? []],
    stage: query.stage,
    text: query.search,
  };
  return (limit) => index.goals({ ...filter, limit });
}

export async function requestFinder(
  scope: Scope,
  query: RequestQuery,
): Promise<(limit: number) => RequestView[]> {
  const filter = {
    ...placeFilter(scope.index, query),
    states: query.state ?? UNSETTLED,
    live: query.state === undefined && query.goal === undefined ? true : undefined,
    type: ifGiven(query.type, (name) => requestType(scope.index, name)),
    assignee: await ifGiven(query.assignee, (name) => didOf(scope, name)),
  };
  return (limit) => scope.index.requests({ ...filter, newestFirst: true, limit });
}

export function artifactFinder(
  index: SpaceIndex,
  query: TargetNames & { type?: string },
): (limit: number) => ArtifactSummary[] {
  const type = ifGiven(query.type, (name) => requestType(index, name));
  const filter = { ...placeFilter(index, query), type };
  return (limit) => index.artifacts({ ...filter, limit });
}

function placeFilter(
  index: SpaceIndex,
  { goal, project }: TargetNames,
): { target?: string; project?: string } {
  return {
    target: ifGiven(goal, (name) => readGoal(index, name).uri),
    project: projectUri(index, project),
  };
}

export function readGoal(index: SpaceIndex, text: string): TargetView & { goal: GoalView } {
  const target = index.target(findGoal(index, text));
  if (!target?.goal) throw notFound(index, "goal", text);
  return { ...target, goal: target.goal };
}

export function readTarget(index: SpaceIndex, names: TargetNames): TargetView {
  const uri = findTarget(index, names);
  if (uri === undefined) throw new UsageError("no thread was named; give --goal or --project");
  const target = index.target(uri);
  if (!target) throw notFound(index, "goal", uri);
  return target;
}

export function readRequest(index: SpaceIndex, text: string): RequestView {
  return findEntry(index, "artifactRequest", text, (uri) => index.request(uri));
}

export function readArtifact(index: SpaceIndex, text: string): ArtifactView {
  return findEntry(index, "artifact", text, (uri) => index.artifact(uri));
}

/** For looking only: a request stands for its result, which a verdict must name itself. */
export function readResult(index: SpaceIndex, text: string): ArtifactView {
  if (!namesOnly(index, "artifactRequest", text)) return readArtifact(index, text);
  const { id, state, result } = readRequest(index, text);
  const artifact = result && index.artifact(result.uri);
  if (artifact) return artifact;
  throw new RadialError(
    `request ${id} is ${state} and has no artifact; see \`radial request show ${id}\``,
  );
}

export function readThread(
  index: SpaceIndex,
  query: TargetNames & { unanswered?: boolean; before?: string },
): ThreadMessage[] {
  const { messages } = readTarget(index, query);
  const end = ifGiven(
    query.before,
    (text) =>
      messages.indexOf(
        findEntry(index, "message", text, (uri) => messages.find((it) => it.uri === uri)),
      ),
  );
  return messages.slice(0, end)
    .filter(({ flags }) => !query.unanswered || flags.includes("unanswered"))
    .map((message) => ({
      ...message,
      ref: formatRef(message),
      inReplyTo: message.parent && formatRef(message.parent),
    }));
}
