import { shortId } from "../core/records/id.ts";
import type { Kind, Records } from "../core/records/types.ts";
import type { SpaceIndex } from "../core/replica/index.ts";
import type { Replica } from "../core/replica/replica.ts";
import { firstLine } from "../core/text/terminal.ts";
import { nameOf } from "./people.ts";

export interface SpaceEvent {
  /** When this machine saw it. */
  at: string;
  /** What happened. */
  kind: string;
  /** The kind of record that it happened in. */
  record: Kind;
  uri: string;
  /** Absent if the record was deleted. */
  cid?: string;
  id: string;
  author: string;
  /** The goal or project that it belongs to. */
  target?: string;
  summary: string;
}

type Change = ReturnType<Replica["changes"]>[number];

/** Says what a record's author did, or nothing if that is not worth a line or does not count. */
type Teller<K extends Kind> = (
  value: Records[K],
  index: SpaceIndex,
  uri: string,
) => string | false | undefined;

const TELLERS: { [K in Kind]?: Teller<K> } = {
  addMember: ({ subject, kind }, index) =>
    index.member(subject) && `added ${nameOf(subject)} (${kind})`,
  removeMember: ({ subject }) => `revoked a grant of ${nameOf(subject)}`,
  formerMember: ({ subject, retired }) => retired && `kept all that ${nameOf(subject)} wrote`,
  agent: ({ harness, artifactTypes }) => `offers ${artifactTypes.join(", ")} on ${harness}`,
  artifactType: ({ name }, index, uri) =>
    index.type(name)?.uri === uri && `defined the type ${name}`,
  guestComments: ({ enabled }) => `turned guest comments ${enabled ? "on" : "off"}`,
  site: ({ url }) => url ? `set the site to ${url}` : "cleared the site",
  project: ({ name }) => `added the project ${name}`,
  editProject: ({ project }, index) =>
    `edited the project ${index.project(project)?.name ?? project}`,
  savedView: ({ name, deleted }) => `${deleted ? "deleted" : "saved"} the view ${name}`,
  image: ({ alt }) => `added an image: ${alt}`,
  goal: ({ editedAt }) => editedAt ? "edited the goal" : "filed the goal",
  editGoal: (_, index, uri) => index.targetOf(uri)?.goal?.edit?.uri === uri && "edited the goal",
  closeGoal: ({ closed }) => closed ? "closed the goal" : "reopened the goal",
  labelGoal: ({ labels }) =>
    labels.length > 0 ? `labelled it ${labels.join(", ")}` : "cleared the labels",
  artifactRequest: ({ type, assignee }, index, uri) =>
    index.request(uri) && `requested ${type}${assignee ? ` from ${nameOf(assignee)}` : ""}`,
  retractRequest: ({ request }, index) =>
    index.request(request)?.state === "retracted" && `retracted request ${shortId(request)}`,
  claim: ({ request, released, renewedAt }) =>
    (released || !renewedAt) &&
    `${released ? "released" : "claimed"} request ${shortId(request.uri)}`,
  artifact: (_, index, uri) => {
    const artifact = index.artifact(uri);
    return artifact && `posted ${artifact.type} v${artifact.version}: ${artifact.title}`;
  },
  review: ({ verdict, subject }, index, uri) =>
    index.review(uri) &&
    `${verdict === "approve" ? "approved" : "requested changes to"} ${shortId(subject.uri)}`,
  message: ({ body, declined, re, parent, steers }, index, uri) =>
    index.message(uri) &&
    `${declined ? "declined" : steers ? "steered" : parent ? "replied" : re ? "asked" : "wrote"}: ${
      firstLine(body)
    }`,
  receipt: ({ request, received }) =>
    `received ${received.map(({ uri }) => shortId(uri)).join(", ")} for request ${
      shortId(request.uri)
    }`,
  blessComment: ({ body }) => `blessed a guest's comment: ${firstLine(body)}`,
  retractBlessing: ({ blessing }) => `retracted blessing ${shortId(blessing)}`,
  checkRun: ({ artifact, results }) =>
    `saw the checks of ${shortId(artifact.uri)} ${
      results.every((it) => it.exitCode === 0) ? "pass" : "fail"
    }`,
  pullState: ({ artifact, state, ci }) =>
    `saw ${shortId(artifact.uri)} ${state}${ci ? `, CI ${ci}` : ""}`,
};

/** Where one kind of record tells of several events. An event with no name here has its record's. */
const EVENT_KINDS: { [K in Kind]?: (value: Records[K]) => string | false | undefined } = {
  savedView: ({ deleted }) => deleted && "deleteView",
  goal: ({ editedAt }) => editedAt && "editGoal",
  closeGoal: ({ closed }) => !closed && "reopenGoal",
  claim: ({ released }) => released && "releaseClaim",
  review: ({ verdict }) => verdict === "approve" ? "approve" : "requestChanges",
  message({ editedAt, declined, steers, answers, parent, re, artifact }) {
    if (editedAt) return "editMessage";
    if (declined) return "decline";
    if (steers) return "steer";
    if (answers) return "answer";
    return parent ? "reply" : re ? "question" : artifact && "comment";
  },
  checkRun: ({ results }) =>
    results.every((it) => it.exitCode === 0) ? "checksPassed" : "checksFailed",
  pullState: ({ state }) => state !== "open" && (state === "merged" ? "pullMerged" : "pullClosed"),
};

/** In the order of the changes. They are told goal by goal, so that each goal is folded once. */
export function eventsOf(replica: Replica, changes: Change[]): SpaceEvent[] {
  const grouped = [...Map.groupBy(changes, ({ target }) => target).values()].flat();
  const events = new Map(grouped.map((change) => [change, eventOf(replica, change)]));
  return changes.flatMap((change) => events.get(change) ?? []);
}

function eventOf(replica: Replica, change: Change): SpaceEvent | undefined {
  const { uri, kind, did: author } = change;
  const target = change.target ?? undefined;
  const { index } = replica;
  const record = replica.record(uri);
  const tell = TELLERS[kind as Kind] as Teller<Kind> | undefined;
  if (!index.member(author) && kind !== "removeMember") return undefined;
  const told = record ? tell?.(record.value, index, uri) : `deleted a ${kind} record`;
  if (!told) return undefined;
  const title = target && (index.project(target)?.name ?? index.target(target)?.goal?.title);
  const summary = title ? `[${title}] ${told}` : told;
  const at = new Date().toISOString();
  const event = record ? EVENT_KINDS[kind]?.(record.value as never) || kind : "delete";
  return {
    at,
    kind: event,
    record: kind,
    uri,
    cid: record?.cid,
    id: shortId(uri),
    author,
    target,
    summary,
  };
}
