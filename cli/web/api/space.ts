// Reads across a space. Each is bounded, however large the space is.
import { z } from "zod";
import { RadialError } from "../../../core/errors.ts";
import { looksLikeRef } from "../../../core/names.ts";
import { parseRef } from "../../../core/records/ref.ts";
import type { GoalFilter } from "../../../core/replica/filters.ts";
import { listSpaces } from "../../scope.ts";
import type { Session } from "../session.ts";
import { call, goalState, pageNumber, text, texts } from "./call.ts";
import { placeOf } from "./places.ts";
import { requestRow } from "./rows.ts";

const GOALS_PER_PAGE = 50;
const GOALS_PER_COLUMN = 20;
const INBOX_PER_PAGE = 100;
const MAX_LABELS = 500;
const MAX_OPEN_REQUESTS = 100;

const STAGES = ["new", "working", "blocked", "review", "settled", "ended"] as const;

const goalFilter = {
  state: goalState.optional(),
  stage: z.enum(STAGES).optional(),
  project: text.optional(),
  labels: texts.optional(),
  text: text.optional(),
};

function goalsOf({ index }: Session, filter: GoalFilter, limit: number, offset = 0) {
  return { goals: index.goals({ ...filter, limit, offset }), total: index.countGoals(filter) };
}

function inboxOf({ scope, index }: Session, limit: number) {
  const did = scope.viewer();
  return did ? index.inbox(did, limit) : [];
}

export const SPACE_READS = {
  space: call({}, (session) => {
    const { readable: _readable, removals: _removals, ...space } = session.index.space();
    const did = session.scope.viewer();
    return {
      ...space,
      viewer: did === undefined ? undefined : { did, name: session.nameOf(did) },
      names: session.names(),
      waiting: inboxOf(session, INBOX_PER_PAGE).length,
    };
  }),

  spaces: call({}, listSpaces),

  /** Why what is shown may be behind. Only a daemon or `radial private` carries a private space. */
  freshness: call({}, async ({ scope: { workspace }, index, failures }) => {
    const { uri, members } = index.space();
    const local = new Set(workspace.profiles.list().map(({ did }) => did));
    const stranded = workspace.isPrivate(uri) && members.some(({ did }) => !local.has(did)) &&
      !(await import("../../../core/private/endpoint/identity.ts")).isEndpointHeld(
        workspace.directory,
      );
    return { failures, stranded };
  }),

  inbox: call({ pages: pageNumber }, (session, { pages }) => {
    const limit = pages * INBOX_PER_PAGE;
    const items = inboxOf(session, limit + 1);
    return { items: items.slice(0, limit), more: items.length > limit };
  }),

  goals: call({ ...goalFilter, page: pageNumber }, (session, { page, ...filter }) => {
    const found = goalsOf(session, filter, GOALS_PER_PAGE, (page - 1) * GOALS_PER_PAGE);
    return { ...found, pages: Math.ceil(found.total / GOALS_PER_PAGE) };
  }),

  board: call(goalFilter, (session, { state = "all", ...filter }) =>
    // A stage implies its state, and alone it is counted from an index.
    STAGES.filter((stage) => state === "all" || (stage === "ended") === (state === "ended"))
      .map((stage) => ({ stage, ...goalsOf(session, { ...filter, stage }, GOALS_PER_COLUMN) }))),

  labels: call({}, ({ index }) => index.labels().slice(0, MAX_LABELS)),

  openRequests: call(
    {},
    ({ index }) =>
      index.requests({ states: ["open"], live: true, limit: MAX_OPEN_REQUESTS })
        .map((request) => requestRow(index, request)),
  ),

  /** Where the record with this id or URI is shown. */
  place: call({ name: text }, ({ index }, { name }) => {
    const uri = looksLikeRef(name) ? parseRef(name).uri : index.find(name)[0]?.uri;
    const place = uri && placeOf(index, uri);
    if (!place) throw new RadialError("nothing in this space has that name; check the link");
    return place;
  }),
};
