import { type Command, Option } from "@commander-js/extra-typings";
import { collect, duration } from "../../core/command/options.ts";
import { GOAL_STAGES } from "../../core/fold/rules.ts";
import {
  about,
  attachOption,
  commaList,
  limitOption,
  messagesOption,
  messagesWanted,
  readCommand,
  spaceCommand,
  withBody,
} from "../options.ts";
import { list, show, write } from "../perform.ts";
import { ID, status, text, time } from "../show/layout.ts";
import { goalPage, stageOf } from "../show/work.ts";

export function define(goal: Command): void {
  withBody(
    "what is wanted",
    about("title", spaceCommand(goal, "create", "File a goal under a project")),
  )
    .addOption(attachOption())
    .option("--project <project>", "needed if the space has several")
    .option("--label <label>", "a label for it (repeatable)", commaList)
    .option("--origin <ref>", "the record it was imported from, as at://…#CID")
    .examples(
      "radial goal create 'Add dark mode' --body 'Follow the system setting.'",
      "radial goal create --project app --title 'Fix login' --label bug --body-file report.md",
    )
    .action((title, options) =>
      write(
        "createGoal",
        { ...options, title },
        (id) => `Ask for work on it: radial request create --goal ${id} --type plan`,
      )
    );

  readCommand(goal, "list", "List goals, the most recently active first")
    .option("--project <project>", "only those of this project")
    .addOption(
      new Option("--state <state>", "live unless given").choices(["live", "ended", "all"] as const),
    )
    .addOption(new Option("--stage <stage>", "only those at this stage").choices(GOAL_STAGES))
    .option("--label <label>", "only those with this label (repeatable)", collect)
    .option("--search <text>", "only those that mention this")
    .option("--view <view>", "start from a saved view")
    .addOption(limitOption())
    .examples(
      "radial goal list --label bug --state all",
      "radial goal list --view 'My bugs' --json",
    )
    .action((options) =>
      list("listGoals", options, (index) => [
        ID,
        status("stage", (goal) => stageOf(index, goal)),
        text("project", ({ project }) => index.project(project)?.name),
        text("title", ({ title }) => title),
        text("labels", ({ labels }) => labels.join(", ")),
        time("updated", ({ updatedAt }) => updatedAt),
      ], "No goals match. File one with `radial goal create`.")
    );

  about("goal", readCommand(goal, "show", "Show a goal with its requests, artifacts and thread"))
    .addOption(messagesOption())
    .examples("radial goal show 'Add dark mode'", 'radial goal show "$GOAL" --json')
    .action((goal, options) =>
      show(
        "showGoal",
        { ...options, goal, limit: messagesWanted(options.limit) },
        (index, target) => goalPage(index, target.goal, target),
      )
    );

  withBody(
    "a new body",
    about("goal", spaceCommand(goal, "edit", "Reword a goal, as its author or an admin")),
  )
    .option("--title <title>", "a new title")
    .examples('radial goal edit "$GOAL" --body-file goal.md')
    .action((goal, options) => write("editGoal", { ...options, goal }));

  about(
    "goal",
    spaceCommand(goal, "close", "End a goal, so that none of its requests is dispatched"),
  )
    .addOption(
      new Option("--disposition <why>", "why it ends")
        .choices(["completed", "abandoned", "duplicate"] as const).default("completed" as const),
    )
    .examples('radial goal close "$GOAL" --disposition abandoned')
    .action((goal, options) => write("closeGoal", { ...options, goal }));

  about(
    "goal",
    spaceCommand(
      goal,
      "merge",
      "Merge a goal's tasks in order, waiting while agents finish, update and check them",
    ),
  )
    .addOption(new Option("--squash", "each as one commit").conflicts("rebase"))
    .option("--rebase", "each as its own commits, on top of the base")
    .option("--unreviewed", "also those that nobody has approved, once their checks pass")
    .option("--delete-branch", "then delete their branches")
    .option("--close-goal", "then close the goal, if all are merged")
    .option("--timeout <time>", "give up after this long, such as 90s or 15m", duration)
    .examples('radial goal merge "$GOAL" --squash --delete-branch --close-goal')
    .action(async (name, options) =>
      await (await import("../merge/graph.ts")).mergeGraphCommand(name, options)
    );

  about(
    "goal",
    spaceCommand(goal, "retry", "File again the tasks that were retracted, declined or held"),
  )
    .option("--task <key>", "only this one, and what waits on it (repeatable)", collect)
    .examples('radial goal retry "$GOAL" --task api')
    .action((goal, options) => write("retryTasks", { ...options, goal }));

  about("goal", spaceCommand(goal, "reopen", "Make an ended goal live again"))
    .examples('radial goal reopen "$GOAL"')
    .action((goal, options) => write("reopenGoal", { ...options, goal }));

  about("goal", spaceCommand(goal, "label", "Change a goal's labels"))
    .addOption(
      new Option("--set <labels>", 'the whole set, comma separated; "" clears it')
        .argParser(commaList).conflicts(["add", "remove"]),
    )
    .option("--add <labels>", "labels to add", commaList)
    .option("--remove <labels>", "labels to remove", commaList)
    .examples(
      'radial goal label "$GOAL" --set "bug, needs design"',
      'radial goal label "$GOAL" --add urgent --remove bug',
    )
    .action((goal, options) => write("labelGoal", { ...options, goal }));
}
