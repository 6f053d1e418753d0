import { shortId } from "../records/id.ts";
import type { Stored } from "../records/types.ts";
import { splitUri } from "../records/uri.ts";
import { foldMembership } from "./membership.ts";
import { byCodeUnit } from "./order.ts";
import { entryOf, Partition } from "./partition.ts";
import { foldProjects } from "./projects.ts";
import { isBuiltInTurn, nameKey, Roster } from "./rules.ts";
import type { AgentView, Problem, SavedView, SpaceView, TypeView } from "./views.ts";

/** Folds the space's own partition. */
export function foldSpace(
  uri: string,
  records: Iterable<Stored>,
): { view: SpaceView; problems: Problem[] } {
  const partition = new Partition(records);
  const founder = splitUri(uri).did;
  const genesis = partition.of("space").find((record) => record.uri === uri);
  const { members, readable, removals, problems } = foldMembership(
    founder,
    partition.of("addMember"),
    partition.of("removeMember"),
  );
  const roster = new Roster(members);
  const view: SpaceView = {
    uri,
    id: shortId(uri),
    founder,
    cid: genesis?.cid,
    name: genesis?.value.name ?? "",
    description: genesis?.value.description ?? "",
    private: genesis?.value.private ?? false,
    createdAt: genesis?.value.createdAt,
    members,
    readable,
    removals,
    types: foldTypes(partition, roster),
    projects: foldProjects(partition, roster),
    views: foldViews(partition, roster),
    agents: foldAgents(partition, roster, uri),
    guestComments: partition.of("guestComments", roster.notAdmin).at(-1)?.value.enabled ?? false,
  };
  return { view, problems: [...problems, ...partition.problems] };
}

function foldTypes(partition: Partition, roster: Roster): TypeView[] {
  const types = new Map<string, TypeView>();
  const records = partition.of(
    "artifactType",
    (record) =>
      roster.notAdmin(record) || isBuiltInTurn(record.value.name) && "that name is reserved",
  );
  for (const record of records) {
    const { name, description = "", scope, lifecycle, instructions } = record.value;
    types.set(name, { ...entryOf(record), name, description, scope, lifecycle, instructions });
  }
  return [...types.values()].sort((a, b) => byCodeUnit(a.name, b.name));
}

function foldViews(partition: Partition, roster: Roster): SavedView[] {
  const views = new Map<string, SavedView>();
  for (const record of partition.of("savedView", roster.notMember)) {
    const { name, labels = [], state = "live", project, deleted } = record.value;
    const key = `${record.did} ${nameKey(name)}`;
    if (deleted) views.delete(key);
    else views.set(key, { ...entryOf(record), name, labels, state, project });
  }
  return [...views.values()];
}

function foldAgents(partition: Partition, roster: Roster, space: string): AgentView[] {
  // An agent record belongs to no space, so one from a human member is no fault of this one.
  return partition.of("agent").filter(({ did }) => roster.isAgent(did)).map((record) => {
    const { harness, artifactTypes, scopes } = record.value;
    return {
      ...entryOf(record),
      profile: splitUri(record.uri).rkey,
      harness,
      artifactTypes: scopes?.find((scope) => scope.space === space)?.artifactTypes ?? artifactTypes,
    };
  });
}
