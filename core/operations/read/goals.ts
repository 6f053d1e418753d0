import { projectNamed } from "../../names.ts";
import { graphOf } from "../graph.ts";
import { read, upTo } from "../operation.ts";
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

export const showGoal = read({
  summary:
    "A goal with its graph of tasks, requests, artifacts and latest messages. Artifact bodies come from show_artifact, and earlier messages from list_messages.",
  input: ({ goal }) => ({ goal }),
  refs: ["goal"],
  run(context, { goal }) {
    const target = readGoal(context.index, goal);
    return { ...target, graph: graphOf(context, target) };
  },
});

export const showProject = read({
  summary: "A project's settings, with its own requests, artifacts and latest messages.",
  input: ({ project }) => ({ project }),
  refs: ["project"],
  run({ index }, input) {
    const project = projectNamed(index, input.project);
    return { ...readTarget(index, { project: project.uri }), ...project };
  },
});
