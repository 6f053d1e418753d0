import { withdrawAllowances } from "../../actions/allowance.ts";
import { RadialError } from "../../errors.ts";
import { entryNamed, projectNamed } from "../../names.ts";
import { write } from "../operation.ts";
import { didOf, ifGiven, requestType, targetNamed } from "../resolve.ts";

export const createSchedule = write({
  summary: "Signs a recurring request, which agents then run with no further word from the user. " +
    "Use it only for a schedule that the user has asked for.",
  input: ({ z, text, optional, goal, project, assignee, choice, fixUp, markdown }) => ({
    cron: text.describe('Minute, hour, day, month and weekday, such as "0 9 * * mon-fri"'),
    timezone: optional.describe("An IANA name. Omit for this machine's."),
    body: markdown.optional(),
    type: optional.describe('A type from show_space, or "answer". Omit for "implementation".'),
    goal: goal.optional().describe("The goal for its runs. Omit to make one."),
    project,
    title: optional.describe("Of the goal that is made"),
    runs: z.int().min(1).optional().describe("It ends after this many; 1000 unless given"),
    base: optional.describe("The branch to work from and merge into"),
    assignee,
    ...choice,
    fixUp,
  }),
  refs: ["goal", "project"],
  async run(context, input) {
    const { index } = context;
    const { createSchedule } = await import("../../actions/schedule.ts");
    return createSchedule(context, {
      ...input,
      target: targetNamed(index, input) ?? projectNamed(index).uri,
      type: requestType(index, input.type ?? "implementation"),
      assignee: await ifGiven(input.assignee, (name) => didOf(context, name)),
      choice: { profile: input.agent, model: input.model, effort: input.effort },
    });
  },
});

export const removeSchedule = write({
  summary: "Ends a schedule, and stops its run if one is under way. Earlier results stay.",
  input: ({ text }) => ({ schedule: text }),
  refs: ["schedule"],
  run(context, input) {
    const { index } = context;
    const { id, state, allowance } = entryNamed(
      index,
      "schedule",
      input.schedule,
      (uri) => index.targetOf(uri)?.schedules.find((it) => it.uri === uri),
    );
    if (state !== "removed") return withdrawAllowances(context, [allowance]);
    throw new RadialError(`schedule ${id} is removed already; see \`radial schedule list\``);
  },
});
