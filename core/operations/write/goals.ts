import * as goals from "../../actions/goal.ts";
import * as views from "../../actions/view.ts";
import { UsageError } from "../../errors.ts";
import { goalNamed, projectNamed } from "../../names.ts";
import { parseRef } from "../../records/ref.ts";
import type { Ref } from "../../records/types.ts";
import { write } from "../operation.ts";
import { ifGiven, projectUri } from "../resolve.ts";

export const createGoal = write({
  summary: "Files a goal. It starts no work until a request is made.",
  input: ({ text, texts, optional, markdown }) => ({
    title: text,
    label: texts,
    body: markdown.optional(),
    project: optional.describe("Needed if the space has several"),
    origin: optional.describe("The record it was imported from, as at://…#CID"),
  }),
  refs: ["project"],
  async run(context, { title, body, ...input }) {
    const origin = ifGiven(input.origin, pinnedOrigin);
    const project = projectNamed(context.index, input.project).uri;
    if (origin) await context.fetchRecord(origin);
    return goals.createGoal(context, { project, title, body, origin, labels: input.label });
  },
});

function pinnedOrigin(text: string): Ref {
  const { uri, cid } = parseRef(text);
  if (cid !== undefined) return { uri, cid };
  throw new UsageError(`the origin ${uri} has no CID; pin one version, as in ${uri}#CID`);
}

export const editGoal = write({
  summary: "Rewords a goal that the user filed, or any goal if they are an admin.",
  input: ({ goal, optional, markdown }) => ({ goal, title: optional, body: markdown.optional() }),
  refs: ["goal"],
  run(context, { goal, title, body }) {
    if ((title ?? body) === undefined) {
      throw new UsageError("no change was given; give a title or a body");
    }
    return goals.editGoal(context, { goal: goalNamed(context.index, goal), title, body });
  },
});

export const labelGoal = write({
  summary: "Sets a goal's labels, or adds and removes some.",
  input: ({ goal, texts }) => ({ goal, set: texts, add: texts, remove: texts }),
  refs: ["goal"],
  run(context, { goal, set, add, remove }) {
    if (!(set ?? add ?? remove)) {
      throw new UsageError("no labels were named; give --set, --add or --remove");
    }
    return goals.labelGoal(context, { goal: goalNamed(context.index, goal), set, add, remove });
  },
});

export const closeGoal = write({
  summary: "Ends a goal, so that none of its requests is dispatched.",
  input: ({ z, goal }) => ({
    goal,
    disposition: z.enum(["completed", "abandoned", "duplicate"]).optional(),
  }),
  refs: ["goal"],
  run: (context, { goal, disposition }) =>
    goals.closeGoal(context, { goal: goalNamed(context.index, goal), disposition }),
});

export const reopenGoal = write({
  summary: "Makes an ended goal live again.",
  input: ({ goal }) => ({ goal }),
  refs: ["goal"],
  run: (context, { goal }) => goals.reopenGoal(context, { goal: goalNamed(context.index, goal) }),
});

const VIEWS_ARE_FOR_PEOPLE = { mcp: "list_goals takes the filter itself" };

export const saveView = write({
  summary: "Saves a filter over the goals, replacing the user's own of that name.",
  input: ({ z, text, goalFilter: { view: _view, ...filter } }) => (
    { name: text, ...filter, layout: z.literal("board").optional() }
  ),
  refs: ["project"],
  notIn: VIEWS_ARE_FOR_PEOPLE,
  run: (context, { name, label: labels, state, project, search, stage, layout }) =>
    views.saveView(context, {
      name,
      labels,
      state,
      search,
      stage,
      layout,
      project: projectUri(context.index, project),
    }),
});

export const deleteView = write({
  summary: "Withdraws the user's view of that name.",
  input: ({ text }) => ({ name: text }),
  notIn: VIEWS_ARE_FOR_PEOPLE,
  run: views.deleteView,
});
