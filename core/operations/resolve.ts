// Finds what an operation's input names.
import { typeName } from "../actions/fields.ts";
import { findType } from "../actions/lookup.ts";
import { RadialError, UsageError } from "../errors.ts";
import { isBuiltInTurn, nameKey } from "../fold/rules.ts";
import type {
  ArtifactView,
  GoalView,
  ImageView,
  RequestState,
  RequestView,
  TargetView,
} from "../fold/views.ts";
import { normalizeActor } from "../identity/syntax.ts";
import {
  entryNamed,
  type Found,
  given,
  goalNamed,
  namesOnly,
  notFound,
  projectNamed,
  recordNamed,
  viewNamed,
} from "../names.ts";
import type { Kind } from "../records/types.ts";
import type { GoalFilter } from "../replica/filters.ts";
import type { SpaceIndex } from "../replica/index.ts";
import type { goalFilter } from "./fields.ts";
import type { Context, InputFor } from "./operation.ts";

export const UNSETTLED: RequestState[] = ["open", "waiting", "parked", "held"];
export const REQUEST_STATES: RequestState[] = [...UNSETTLED, "declined", "retracted", "done"];

export interface TargetNames {
  goal?: string;
  project?: string;
}

type GoalQuery = InputFor<typeof goalFilter>;

/** Applies `resolve` to a name that may have been left out. An empty one is still resolved. */
export function ifGiven<T>(text: string | undefined, resolve: (text: string) => T): T | undefined {
  return text === undefined ? undefined : resolve(text);
}

/** A handle or DID, `@me`, a member's name, or the first word of that or of their handle. */
export async function didOf(context: Context, text: string): Promise<string> {
  if (text.trim() === "@me") return context.me().did;
  const { identities, index, offline } = context;
  const name = normalizeActor(text);
  const { members, former, names } = index.space();
  const known = [...members, ...former];
  const exact = known.find(({ did }) =>
    did === name || (did in names && nameKey(names[did]) === nameKey(name))
  );
  if (exact) return exact.did;
  if (/^[\p{L}\p{N}-]{1,63}$/u.test(name)) {
    const matches = known.map(({ did }) => ({
      did,
      handle: identities.handleOf(did) ?? names[did],
    }))
      .filter(({ handle }) => handle && nameKey(handle).split(/[. ~]/)[0] === name);
    if (matches.length === 1) return matches[0].did;
    if (matches.length > 1) {
      const handles = matches.map(({ handle }) => handle).join(", ");
      throw new RadialError(`"${name}" fits ${handles}; give the whole of one`);
    }
    throw new UsageError(
      `no member's handle starts with "${name}.", and none has that name; see \`radial member list\`, or give a whole handle or a DID`,
    );
  }
  return (offline && identities.didOf(name)) ||
    await identities.resolveActor(given("handle or DID", text));
}

/** What a request may ask for, in its one spelling. */
export function requestType(index: SpaceIndex, text: string): string {
  const name = typeName(text);
  return isBuiltInTurn(name) ? name : findType(index, name).name;
}

export function targetNamed(index: SpaceIndex, { goal, project }: TargetNames): string | undefined {
  if (goal !== undefined && project !== undefined) {
    throw new UsageError("both a goal and a project were named; give only one");
  }
  return goal === undefined ? projectUri(index, project) : goalNamed(index, goal);
}

export function projectUri(index: SpaceIndex, text?: string): string | undefined {
  return ifGiven(text, (name) => projectNamed(index, name).uri);
}

/** A saved view sets the filter. The rest of the query adds labels to it and overrides it. */
export function goalFilterOf({ index, viewer }: Context, query: GoalQuery): GoalFilter {
  const view = ifGiven(query.view, (name) => viewNamed(index, name, viewer()));
  return {
    project: projectUri(index, query.project) ?? view?.project,
    state: query.state ?? view?.state ?? (query.stage === "ended" ? "ended" : "live"),
    labels: [...view?.labels ?? [], ...query.label ?? []],
    stage: query.stage ?? view?.stage,
    text: [view?.search, query.search].filter(Boolean).join(" ") || undefined,
  };
}

export function placeFilter(
  index: SpaceIndex,
  { goal, project }: TargetNames,
): { target?: string; project?: string } {
  return {
    target: ifGiven(goal, (name) => readGoal(index, name).uri),
    project: projectUri(index, project),
  };
}

export function readGoal(index: SpaceIndex, text: string): TargetView & { goal: GoalView } {
  const target = index.target(goalNamed(index, text));
  if (!target?.goal) throw notFound(index, "goal", text);
  return target as TargetView & { goal: GoalView };
}

export function readTarget(index: SpaceIndex, names: TargetNames): TargetView {
  const uri = targetNamed(index, names);
  if (uri === undefined) throw new UsageError("no thread was named; give --goal or --project");
  const target = index.target(uri);
  if (!target) throw notFound(index, "goal", uri);
  return target;
}

export function readRequest(index: SpaceIndex, text: string): RequestView {
  return entryNamed(index, "artifactRequest", text, (uri) => index.request(uri));
}

export function readArtifact(index: SpaceIndex, text: string): ArtifactView {
  return entryNamed(index, "artifact", text, (uri) => index.artifact(uri));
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

export function readImage(index: SpaceIndex, text: string): ImageView {
  return entryNamed(index, "image", text, (uri) => index.images().find((it) => it.uri === uri));
}

export function recordIfNamed(index: SpaceIndex, kind: Kind, text?: string): Found | undefined {
  return ifGiven(text, (name) => recordNamed(index, kind, name));
}
