import { siteFolder } from "../site-address.ts";
import { canBeCopied } from "../records/copies.ts";
import { shortId } from "../records/id.ts";
import type { Stored } from "../records/types.ts";
import { kindOf, splitUri } from "../records/uri.ts";
import { foldFormer } from "./former.ts";
import { foldMembership } from "./membership.ts";
import { foldNames } from "./names.ts";
import { byCodeUnit } from "./order.ts";
import { entryOf, Partition, partitionOf, SPACE_PARTITION } from "./partition.ts";
import { foldProjects } from "./projects.ts";
import { GOAL_STAGES, isBuiltInTurn, nameKey, NOT_A_MEMBER, Roster } from "./rules.ts";
import type { AgentView, Problem, SavedView, SpaceView, TypeView } from "./views.ts";

/** Folds the space's own partition. `kept` is what counts of former members, in any partition. */
export function foldSpace(
  uri: string,
  records: Iterable<Stored>,
): { view: SpaceView; kept: Stored[]; problems: Problem[] } {
  const held = new Partition(records);
  const founder = splitUri(uri).did;
  const genesis = held.of("space").find((record) => record.uri === uri);
  const membership = foldMembership(founder, held.of("addMember"), held.of("removeMember"));
  const { members, readable, removals, problems } = membership;
  const { former, records: kept } = foldFormer(held, membership);
  const roster = new Roster({ members, former });
  const copies = kept.filter((record) => partitionOf(record) === SPACE_PARTITION);
  const partition = new Partition([
    ...held.all().filter(({ did }) => !roster.former(did)),
    ...copies,
  ]);
  const copied = new Set(copies.map(({ cid }) => cid));
  for (const record of held.all()) {
    const dropped = roster.former(record.did) && canBeCopied(record.kind) &&
      !copied.has(record.cid);
    if (dropped) partition.reject(record, NOT_A_MEMBER);
  }
  const types = foldTypes(partition, roster);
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
    former,
    names: foldNames(held, roster),
    readable,
    removals,
    types,
    projects: foldProjects(partition, roster),
    views: foldViews(partition, roster),
    agents: foldAgents(partition, roster, uri, types),
    guestComments: partition.of("guestComments", roster.notAdmin).at(-1)?.value.enabled ?? false,
    site: siteFolder(partition.of("site", roster.notAdmin).at(-1)?.value.url ?? ""),
  };
  return { view, kept, problems: [...problems, ...partition.problems] };
}

/**
 * A reader of the first release would run a type that produces code as one of documents, so such
 * types have a collection of their own, which that reader ignores. Where both collections have a
 * name, `artifactType` wins, as it does for that reader. There only `implementation` is code.
 */
function foldTypes(partition: Partition, roster: Roster): TypeView[] {
  const types = new Map<string, TypeView>();
  for (const kind of ["artifactType", "codeType"] as const) {
    const taken = new Set(types.keys());
    const records = partition.of(
      kind,
      (record) =>
        roster.notAdmin(record) || isBuiltInTurn(record.value.name) && "that name is reserved" ||
        taken.has(record.value.name) && "an artifactType has that name",
    );
    for (const record of records) {
      const { name, description = "", scope, lifecycle, instructions } = record.value;
      const producesCode = kind === "codeType" || name === "implementation";
      const fields = { name, description, scope, lifecycle, producesCode, instructions };
      types.set(name, { ...entryOf(record), ...fields });
    }
  }
  return [...types.values()].sort((a, b) => byCodeUnit(a.name, b.name));
}

function foldViews(partition: Partition, roster: Roster): SavedView[] {
  const views = new Map<string, SavedView>();
  for (const record of partition.of("savedView", roster.notMember)) {
    const { name, labels = [], state = "live", project, search, deleted } = record.value;
    const stage = GOAL_STAGES.find((it) => it === record.value.stage);
    const layout = record.value.layout === "board" ? "board" : undefined;
    const key = `${record.did} ${nameKey(name)}`;
    if (deleted) views.delete(key);
    else {views.set(key, {
        ...entryOf(record),
        name,
        labels,
        state,
        project,
        search,
        stage,
        layout,
      });}
  }
  return [...views.values()];
}

function foldAgents(
  partition: Partition,
  roster: Roster,
  space: string,
  types: TypeView[],
): AgentView[] {
  const collections = new Map(types.map(({ name, uri }) => [name, kindOf(uri)]));
  // An agent record belongs to no space, so one from a human member is no fault of this one.
  return partition.of("agent").filter(({ did }) => roster.isAgent(did)).map((record) => {
    const { harness, artifactTypes, scopes, collections: understood = [] } = record.value;
    const { model, models, efforts = [] } = record.value;
    const offered = scopes?.find((scope) => scope.space === space)?.artifactTypes ?? artifactTypes;
    return {
      ...entryOf(record),
      profile: splitUri(record.uri).rkey,
      harness,
      model,
      offers: models && { models, efforts },
      reports: understood.includes("agentStatus") || undefined,
      // A daemon that cannot read a type never sees its requests, so nobody should wait for it.
      artifactTypes: offered.filter((type) =>
        collections.get(type) !== "codeType" || understood.includes("codeType")
      ),
    };
  });
}
