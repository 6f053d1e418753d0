import { withdrawAllowances } from "../../actions/allowance.ts";
import * as tasks from "../../actions/tasks.ts";
import { goalNamed } from "../../names.ts";
import { write } from "../operation.ts";
import { allowancesNamed } from "../read/allowances.ts";
import { UsageError } from "../../errors.ts";

export const withdrawAllowance = write({
  summary:
    "Stops the unfinished tasks, fix-ups and runs that are allowed for a request, a goal or a project.",
  input: ({ place, optional }) => ({ ...place, request: optional }),
  refs: ["goal", "project", "request"],
  run(context, input) {
    const { index, actor } = context;
    if ((input.request ?? input.goal ?? input.project) === undefined) {
      throw new UsageError("nothing was named; give a request, --goal or --project");
    }
    const named = allowancesNamed(index, input).filter(({ withdrawn }) => !withdrawn);
    const own = named.filter(({ signer }) => signer === actor.did);
    const mayAll = index.member(actor.did)?.role === "admin" || own.length === 0;
    if (!mayAll && own.length < named.length) {
      context.warn("Others have allowed work there too. Only they or an admin can withdraw that.");
    }
    return withdrawAllowances(context, mayAll ? named : own);
  },
});

export const retryTasks = write({
  summary:
    "Files again a goal's tasks that were retracted, declined or held, and what waits on them.",
  input: ({ goal, texts }) => ({ goal, task: texts.describe("Their keys. Omit for all of them.") }),
  refs: ["goal"],
  run: (context, { goal, task }) =>
    tasks.retryTasks(context, {
      goal: goalNamed(context.index, goal),
      keys: task?.length ? task : undefined,
    }),
});
