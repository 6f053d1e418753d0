// Turns what people type (names, short ids, handles, refs) into the URIs and DIDs that actions take.
import { RadialError, UsageError } from "./errors.ts";
import { nameKey } from "./fold/rules.ts";
import type { ProjectView, SavedView, SpaceView, TypeView } from "./fold/views.ts";
import { SHORT_ID_LENGTH } from "./records/id.ts";
import { parseRef } from "./records/ref.ts";
import type { Kind } from "./records/types.ts";
import { kindOf } from "./records/uri.ts";
import type { GoalFilter } from "./replica/filters.ts";
import type { SpaceIndex } from "./replica/index.ts";
import type { Workspace } from "./workspace.ts";

const MIN_ID_LENGTH = 3;
const MAX_CANDIDATES_SHOWN = 8;
const MAX_QUOTED_LENGTH = 200;
const MAX_TITLE_MATCHES = 1000;

/** What the command line calls a kind of record, where that is not its collection's name. */
const NOUNS: Record<string, string> = {
  artifactRequest: "request",
  artifactType: "type",
  blessComment: "comment",
  savedView: "view",
};

export interface Found {
  uri: string;
  /** Present if the text pinned a version. */
  cid?: string;
}

export interface Named {
  uri: string;
  id: string;
  name: string;
}

/** Whether text is meant as a ref, well formed or not, as opposed to a name or an id. */
export function looksLikeRef(text: string): boolean {
  return /^\s*(at:|https?:\/\/|did:\S*\/)/i.test(text);
}

/** The space that a ref names, or the one held here that has this name or id. */
export async function spaceNamed(workspace: Workspace, text: string): Promise<string> {
  if (looksLikeRef(text)) return refTo("space", text).uri;
  return pick("space", text, await heldSpaces(workspace)).uri;
}

export async function heldSpaces(workspace: Workspace): Promise<SpaceView[]> {
  return (await workspace.replicas()).map(({ index }) => index.space());
}

/** With no text, the space's only project. */
export function projectNamed(index: SpaceIndex, text?: string): ProjectView {
  const { projects, name } = index.space();
  if (text !== undefined) return pick("project", text, projects);
  if (projects.length === 1) return projects[0];
  throw projects.length === 0
    ? new RadialError(`the space ${name} has no project yet; run \`radial project create\``)
    : new UsageError(
      `the space has several projects; give --project with one of ${listed(projects)}`,
    );
}

export function typeNamed(index: SpaceIndex, text: string): TypeView {
  return pick("type", text, index.space().types);
}

/** Several members may each have a view of one name. The viewer's own comes first. */
export function viewNamed(index: SpaceIndex, text: string, viewer?: string): SavedView {
  const { views } = index.space();
  return views.find((view) => view.author === viewer && sameName(view.name, text)) ??
    pick("view", text, views);
}

/** The URI of the goal with this ref, id or whole title. */
export function goalNamed(index: SpaceIndex, text: string): string {
  if (looksLikeRef(text)) return refTo("goal", text).uri;
  const byId = withId(index, "goal", given("goal", text));
  if (byId.length === 1 && text.trim().length === SHORT_ID_LENGTH) return byId[0].uri;
  const named = (filter: GoalFilter): Named[] =>
    index.goals({ ...filter, limit: MAX_TITLE_MATCHES })
      .map(({ uri, id, title }) => ({ uri, id, name: title }));
  const titled = named({ title: text });
  if (titled.length > 0) {
    // A short title may also be the start of another goal's id.
    const rivals = byId.flatMap(({ uri }) => index.target(uri)?.goal ?? [])
      .filter(({ uri }) => !titled.some((goal) => goal.uri === uri))
      .map(({ uri, id, title }) => ({ uri, id, name: title }));
    return only("goal", text, [...titled, ...rivals]).uri;
  }
  const goals = byId.length > 0 ? [] : named({ inTitle: text });
  if (goals.length === 0) return recordNamed(index, "goal", text).uri;
  throw new RadialError(
    `no goal has the title ${quote(text)}; give the id of one of ${listed(goals)}`,
  );
}

/** The record of this kind that a ref or the start of an id names. */
export function recordNamed(index: SpaceIndex, kind: Kind, text: string): Found {
  if (looksLikeRef(text)) return refTo(kind, text);
  const noun = nounOf(kind);
  const matches = withId(index, kind, given(noun, text));
  if (matches.length === 1) return { uri: matches[0].uri };
  if (matches.length > 1) throw ambiguous(noun, text, matches.map(({ uri }) => uri));
  const [other] = withId(index, undefined, text.trim());
  throw other ? wrongKind(text, nounOf(other.kind), noun) : notFound(index, noun, text);
}

/** Whether all that a ref or the start of an id names is of this kind. */
export function namesOnly(index: SpaceIndex, kind: Kind, text: string): boolean {
  if (looksLikeRef(text)) return kindOf(parseRef(text).uri) === kind;
  const matches = withId(index, undefined, text.trim());
  return matches.length > 0 && matches.every((match) => match.kind === kind);
}

/** What `lookUp` gives for the record that `text` names, which must be the version held now. */
export function entryNamed<View extends { cid: string }>(
  index: SpaceIndex,
  kind: Kind,
  text: string,
  lookUp: (uri: string) => View | undefined,
): View {
  const { uri, cid } = recordNamed(index, kind, text);
  const view = lookUp(uri);
  if (!view) throw notFound(index, nounOf(kind), text);
  if (cid === undefined || cid === view.cid) return view;
  throw new RadialError(
    `${uri} is no longer the version ${cid}; drop the #CID to use what its author holds now`,
  );
}

export function notFound(index: SpaceIndex, noun: string, text: string): RadialError {
  return new RadialError(
    `the space ${index.space().name} has no ${noun} ${quote(text)}; see \`radial ${noun} list\`` +
      (looksLikeRef(text) ? " or `radial space doctor`" : ", or name another space with --space"),
  );
}

function refTo(kind: Kind, text: string): Found {
  const ref = parseRef(text);
  const actual = kindOf(ref.uri);
  if (actual === kind) return ref;
  throw wrongKind(text, actual ? nounOf(actual) : "record outside Radial", nounOf(kind));
}

function withId(
  index: SpaceIndex,
  kind: Kind | undefined,
  text: string,
): { uri: string; kind: string }[] {
  if (text.length < MIN_ID_LENGTH || !/^[a-z0-9]+$/i.test(text)) return [];
  return index.find(text.toLowerCase()).filter((match) => !kind || match.kind === kind);
}

/** The first rule that matches anything decides: ref, exact name, name in any case, id. */
function pick<T extends Named>(noun: string, input: string, all: T[]): T {
  const text = given(noun, input);
  const uri = looksLikeRef(text) ? parseRef(text).uri : undefined;
  const rules: ((item: T) => boolean)[] = [
    (item) => item.uri === uri,
    (item) => item.name === text,
    (item) => sameName(item.name, text),
    (item) => text.length >= MIN_ID_LENGTH && item.id.startsWith(text.toLowerCase()),
  ];
  const rule = rules.find((rule) => all.some(rule));
  if (rule) return only(noun, text, all.filter(rule));
  const remedy = all.length > 0 ? `choose from ${listed(all)}` : `see \`radial ${noun} --help\``;
  throw new RadialError(`there is no ${noun} ${quote(text)} here; ${remedy}`);
}

function only<T extends Named>(noun: string, text: string, matches: T[]): T {
  if (matches.length === 1) return matches[0];
  throw ambiguous(noun, text, matches.map(label));
}

export function given(noun: string, text: string): string {
  if (text.trim() !== "") return text.trim();
  throw new UsageError(`the ${noun} is an empty string; if it came from a variable, check that`);
}

function sameName(a: string, b: string): boolean {
  return nameKey(a) === nameKey(b);
}

function ambiguous(noun: string, text: string, candidates: string[]): RadialError {
  return new RadialError(
    `${quote(text)} fits ${candidates.length} ${noun}s; name one by its id or URI: ${
      some(candidates)
    }`,
  );
}

function wrongKind(text: string, actual: string, wanted: string): UsageError {
  const a = (noun: string): string => `${/^[aeiou]/.test(noun) ? "an" : "a"} ${noun}`;
  return new UsageError(
    `${quote(text)} is ${a(actual)}; give ${a(wanted)} from \`radial ${wanted} list\``,
  );
}

function nounOf(kind: string): string {
  return Object.hasOwn(NOUNS, kind) ? NOUNS[kind] : kind;
}

function label({ name, id }: Named): string {
  return `${name} (${id})`;
}

export function listed(items: Named[]): string {
  return some(items.map(label));
}

function some(labels: string[]): string {
  const more = labels.length - MAX_CANDIDATES_SHOWN;
  return labels.slice(0, MAX_CANDIDATES_SHOWN).join(", ") + (more > 0 ? ` and ${more} more` : "");
}

function quote(text: string): string {
  return `"${text.trim().slice(0, MAX_QUOTED_LENGTH)}"`;
}
