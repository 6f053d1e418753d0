import { reshape } from "../../fold/reshape.ts";
import type { TargetView } from "../../fold/views.ts";
import { projectNamed } from "../../names.ts";
import { latestMessages } from "../../replica/targets.ts";
import { graphOf } from "../graph.ts";
import { DEFAULT_LIMIT, read, upTo } from "../operation.ts";
import { goalFilterOf, readGoal, readTarget } from "../resolve.ts";

export const listGoals = read({
  summary: "Goals, the most recently active first. Live ones unless told otherwise.",
  input: ({ goalFilter, limit }) => ({ ...goalFilter, limit }),
  refs: ["project", "view"],
  async run(context, query) {
    const filter = goalFilterOf(context, query);
    if (filter.text) await context.index.prepareSearch(context.warn);
    return upTo(query.limit, (limit) => context.index.goals({ ...filter, limit }));
  },
});

/** The latest messages, and how many came before them. */
function threadEnd(target: TargetView, limit = DEFAULT_LIMIT) {
  const { messages, total } = latestMessages(target, limit);
  return { messages, earlierMessages: total - messages.length };
}

export const showGoal = read({
  summary:
    "A goal with its graph of tasks, requests, artifacts and latest messages. Artifact bodies come from show_artifact, and earlier messages from list_messages.",
  input: ({ goal, limit }) => ({ goal, limit }),
  refs: ["goal"],
  run(context, { goal, limit }) {
    const target = readGoal(context.index, goal);
    return reshape(target, ["messages"], {
      ...threadEnd(target, limit),
      graph: graphOf(context, target),
    });
  },
});

export const showProject = read({
  summary: "A project's settings, with its own requests, artifacts and latest messages.",
  input: ({ project, limit }) => ({ project, limit }),
  refs: ["project"],
  run({ index }, input) {
    const project = projectNamed(index, input.project);
    const target = readTarget(index, { project: project.uri });
    return reshape(target, ["messages"], { ...threadEnd(target, input.limit), ...project });
  },
});
