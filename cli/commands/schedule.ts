import type { Command } from "@commander-js/extra-typings";
import { positiveInteger } from "../../core/command/options.ts";
import { notice, onTerminal, printRef } from "../../core/command/output.ts";
import { listSchedules } from "../../core/operations/read/schedules.ts";
import { firstLine } from "../../core/text/terminal.ts";
import { inZone } from "../../core/text/zoned.ts";
import {
  about,
  fixUpOption,
  limitOption,
  readCommand,
  spaceCommand,
  withBody,
  withChoice,
} from "../options.ts";
import { list, perform, write } from "../perform.ts";
import { ID, status, text } from "../show/layout.ts";

export function define(schedule: Command): void {
  withBody(
    "what each run should do",
    withChoice(spaceCommand(schedule, "create", "Sign a request that agents run again and again")),
  )
    .requiredOption("--cron <expression>", "minute, hour, day, month and weekday, in quotes")
    .option("--timezone <zone>", "such as Europe/Paris; by default this machine's")
    .option("--type <type>", "one from `radial type list`, or answer; by default implementation")
    .option("--goal <goal>", "the goal for its runs; by default a new one")
    .option("--project <project>", "needed if the space has several")
    .option("--title <title>", "of the new goal; by default the body's first line")
    .option("--runs <count>", "end it after this many; by default 1000, the most", positiveInteger)
    .option("--assignee <agent>", "a handle or DID; without it any capable agent may claim a run")
    .option("--base <branch>", "the branch to work from; by default the project's")
    .addOption(fixUpOption())
    .examples(
      "radial schedule create --cron '0 6 * * mon' --timezone Europe/Paris --body 'Update the dependencies'",
      "radial schedule create --cron @weekly --type architecture --runs 10",
    )
    .action(async (options) => {
      const { output, ...scope } = await perform("createSchedule", options);
      printRef(output);
      if (!onTerminal()) return;
      const { items } = await listSchedules.run(scope, { limit: Infinity });
      const { next, timezone } = items.find(({ uri }) => uri === output.uri)!;
      notice(`Its next run is on ${inZone(next!, timezone)}.`);
      notice(`To end it: radial schedule remove ${output.id}`);
    });

  readCommand(schedule, "list", "List schedules, with their last and next runs")
    .option("--goal <goal>", "only those of this goal")
    .option("--project <project>", "only those in this project")
    .option("--all", "include those that are removed or spent")
    .addOption(limitOption())
    .examples("radial schedule list")
    .action((options) =>
      list("listSchedules", options, () => [
        ID,
        status("state", ({ state }) => state),
        { header: "cron", value: ({ cron }) => cron },
        { header: "zone", value: ({ timezone }) => timezone },
        {
          header: "next",
          value: ({ next }) => next,
          display: ({ next, timezone }) => next && inZone(next, timezone),
        },
        { header: "runs", value: ({ allowance }) => `${allowance.used}/${allowance.turns}` },
        status("last", ({ last }) => last?.outcome ?? ""),
        text("for", ({ body, title }) => firstLine(body) || title),
        text("why", ({ why }) => why),
      ], "No schedules. Sign one with `radial schedule create`.")
    );

  about(
    "schedule",
    spaceCommand(
      schedule,
      "remove",
      "End a schedule and its current run, as its author or an admin",
    ),
  )
    .examples('radial schedule remove "$SCHEDULE"')
    .action((schedule, options) => write("removeSchedule", { ...options, schedule }));
}
