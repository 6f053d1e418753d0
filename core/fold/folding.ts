import type { Ref, Stored, Usage } from "../records/types.ts";
import type { Partition } from "./partition.ts";
import { Roster } from "./rules.ts";
import type { Entry, Placed, ProjectView, Provenance, SpaceView, TypeView } from "./views.ts";

/** A space's view arranged for look-ups, made once for any number of goals. */
export class SpaceRules {
  readonly roster: Roster;
  readonly types: Map<string, TypeView>;
  readonly projects: Map<string, ProjectView>;
  readonly removals: { at: number; unsettled: Set<string> }[];

  constructor(readonly view: SpaceView) {
    this.roster = new Roster(view);
    this.types = new Map(view.types.map((type) => [type.name, type]));
    this.projects = new Map(view.projects.map((project) => [project.uri, project]));
    this.removals = view.removals.map(({ createdAt, unsettled }) => ({
      at: Date.parse(createdAt),
      unsettled: new Set(unsettled),
    }));
  }
}

/** What each step of folding one goal or project is given. Its records are all by members. */
export interface Folding {
  rules: SpaceRules;
  partition: Partition;
  placed: Placed;
  title: string;
  ended: boolean;
  /** The record that holds a goal's body now, and the goal as that record has it. */
  worded?: { record: Stored; about: Entry };
}

/** The entry for exactly this version, from a map by URI. */
export function pinned<T extends Ref>(byUri: Map<string, T>, ref: Ref | undefined): T | undefined {
  const found = ref && byUri.get(ref.uri);
  return found && found.cid === ref.cid ? found : undefined;
}

export function mapByUri<T extends Ref>(entries: T[]): Map<string, T> {
  return new Map(entries.map((entry) => [entry.uri, entry]));
}

export function provenanceOf({ model, usage }: { model?: string; usage?: Usage }): Provenance {
  if (!usage) return { model };
  const { inputTokens, outputTokens, cachedTokens, costMicroUsd } = usage;
  return { model, usage: { inputTokens, outputTokens, cachedTokens, costMicroUsd } };
}

/** Why a record by `did` cannot be the terminal record of a request for `type`. */
export function cannotAnswer(
  request: Stored<"artifactRequest"> | undefined,
  did: string,
  type: string,
): string | false {
  if (!request) return "its request is unknown or has been rewritten";
  const { type: asked, assignee = did } = request.value;
  if (asked !== type) return `its request asks for ${asked}, not ${type}`;
  return assignee !== did && "its request is assigned to someone else";
}
