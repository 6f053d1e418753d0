// Reads across a space. Each is bounded, however large the space is.
import { RadialError } from "../../errors.ts";
import { GOAL_STAGES } from "../../fold/rules.ts";
import { looksLikeRef } from "../../names.ts";
import { notificationOf } from "../../notify/notification.ts";
import { shortId } from "../../records/id.ts";
import { parseRef } from "../../records/ref.ts";
import { kindOf } from "../../records/uri.ts";
import type { GoalFilter } from "../../replica/filters.ts";
import { isStalled } from "../delay.ts";
import { type Context, page, upTo } from "../operation.ts";
import { goalFilterOf } from "../resolve.ts";
import { displayName, type GoalRow, requestRow } from "./rows.ts";

const GOALS_PER_PAGE = 50;
const GOALS_PER_COLUMN = 20;
const INBOX_PER_PAGE = 100;
const MIN_ID_LENGTH = 4;
const MAX_NOTIFIED = 1000;
const MAX_LABELS = 500;
const MAX_OPEN_REQUESTS = 100;

function goalsOf(context: Context, filter: GoalFilter, limit: number, offset = 0) {
  const { index } = context;
  const goals = index.goals({ ...filter, limit, offset })
    .map((goal): GoalRow => ({ ...goal, stalled: isStalled(context, goal) }));
  return { goals, total: index.countGoals(filter) };
}

function inboxOf({ viewer, index }: Context, limit: number) {
  const did = viewer();
  return did ? index.inbox(did, limit) : [];
}

export const space = page(() => ({}), (context) => {
  const { readable: _readable, removals: _removals, ...space } = context.index.space();
  const did = context.viewer();
  return {
    ...space,
    viewer: did === undefined ? undefined : { did, name: displayName(context, did) },
    names: Object.fromEntries(
      [...space.members, ...space.former].map(({ did }) => [did, displayName(context, did)]),
    ),
    waiting: inboxOf(context, INBOX_PER_PAGE).length,
  };
});

export const inboxPages = page(
  ({ pageNumber }) => ({ pages: pageNumber }),
  (context, { pages = 1 }) => upTo(pages * INBOX_PER_PAGE, (limit) => inboxOf(context, limit)),
);

export const notifications = page(
  () => ({}),
  (context) =>
    inboxOf(context, MAX_NOTIFIED).reverse().map((item) => {
      const from = displayName(context, item.subject.author);
      return { ...notificationOf(context.index.space(), item, { from }), item: undefined };
    }),
);

export const goals = page(
  ({ goalFilter, pageNumber }) => ({ ...goalFilter, page: pageNumber }),
  async (context, { page = 1, ...query }) => {
    const filter = goalFilterOf(context, query);
    if (filter.text) await context.index.prepareSearch();
    const found = goalsOf(context, filter, GOALS_PER_PAGE, (page - 1) * GOALS_PER_PAGE);
    return { ...found, pages: Math.ceil(found.total / GOALS_PER_PAGE) };
  },
);

export const board = page(({ goalFilter }) => goalFilter, async (context, query) => {
  // A stage implies its state, and alone it is counted from an index.
  const { state, ...filter } = goalFilterOf(context, query);
  if (filter.text) await context.index.prepareSearch();
  return GOAL_STAGES.filter((stage) =>
    state === "all" || (stage === "ended") === (state === "ended")
  )
    .map((stage) => ({ stage, ...goalsOf(context, { ...filter, stage }, GOALS_PER_COLUMN) }));
});

export const labels = page(
  ({ goalState }) => ({ state: goalState }),
  ({ index }, { state }) => index.labels(state).slice(0, MAX_LABELS),
);

export const openRequests = page(() => ({}), (context) => {
  const open = context.index.requests({ states: ["open"], live: true, limit: MAX_OPEN_REQUESTS });
  return open.map((request) => requestRow(context, request));
});

/** The path, within its space, of the page that shows the record with this id or URI. */
export const place = page(({ text }) => ({ name: text }), ({ index }, { name }) => {
  const [found, rival] = name.length < MIN_ID_LENGTH ? [] : index.find(name.toLowerCase());
  const uri = looksLikeRef(name) ? parseRef(name).uri : !rival && found?.uri;
  const target = uri && index.targetOf(uri);
  if (!target) throw new RadialError("nothing in this space has that name; check the link");
  const path = `/${target.goal ? "goals" : "projects"}/${shortId(target.uri)}`;
  const shown = index.review(uri)?.subject.uri ?? uri;
  const kind = kindOf(shown);
  return kind === "artifact" || kind === "message" ? `${path}?${kind}=${shortId(shown)}` : path;
});
