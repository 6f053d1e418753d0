import { type Command, Option } from "@commander-js/extra-typings";
import { notice, onTerminal, printRef } from "../../core/command/output.ts";
import { UsageError } from "../../core/errors.ts";
import type { ReviewView } from "../../core/fold/views.ts";
import { ifGiven } from "../../core/operations/resolve.ts";
import type { SpaceIndex } from "../../core/replica/index.ts";
import { plural } from "../../core/text/plural.ts";
import { firstLine } from "../../core/text/terminal.ts";
import {
  about,
  attachOption,
  fixUpOption,
  readCommand,
  spaceCommand,
  withBody,
  withRequiredBody,
} from "../options.ts";
import { list, perform, show, write } from "../perform.ts";
import { AUTHOR, CREATED, ID, status, text } from "../show/layout.ts";
import { reviewPage } from "../show/work.ts";
import { readTasks, startWhenOption, tasksOption } from "../task-options.ts";

export function define(review: Command): void {
  withBody(
    "your reasons",
    about(
      "artifact",
      spaceCommand(review, "post", "Give a verdict on one version of an artifact"),
      "subject",
    ).hook("preAction", refuseSharedStdin),
  )
    .addOption(
      new Option("--verdict <verdict>", "what you decide")
        .choices(["approve", "request_changes"] as const).makeOptionMandatory(),
    )
    .option(
      "--findings-file <file>",
      "a JSON array of {severity, body, path?, line?, endLine?, side?, suggestion?}, or - for stdin",
    )
    .option("--request <request>", "the review request that this answers")
    .addOption(tasksOption("start these in place of the tasks that the plan proposes"))
    .addOption(new Option("--no-tasks", "start none of the plan's tasks").conflicts("tasksFile"))
    .addOption(startWhenOption())
    .addOption(fixUpOption("for each task"))
    .addOption(attachOption())
    .examples(
      'radial review post "$PLAN" --verdict approve',
      'radial review post "$PLAN" --verdict request_changes --findings-file findings.json',
      'radial review post "$PLAN" --verdict approve --tasks-file tasks.json --start-when checked',
    )
    .action(async (subject, options) => {
      const findings = await ifGiven(
        options.findingsFile,
        async (file) => (await import("../../core/text/findings.ts")).readFindingsFile(file),
      );
      const tasks = options.tasks ? await readTasks(options) : [];
      const input = { ...options, subject, findings, tasks };
      const { index, output: ref } = await perform("postReview", input);
      printRef(ref);
      if (ref.started) notice(startedText(ref.started, index.targetOf(ref.uri)!.goal!.id));
      if (ref.warning) notice(ref.warning);
      const aftermath = whatFollows(index, index.review(ref.uri)!);
      if (aftermath) notice(aftermath);
    });

  withRequiredBody(
    "the comment",
    about("artifact", spaceCommand(review, "comment", "Comment on lines of a version, or reply")),
  )
    .option("--path <file>", "the file; leave it out for the lines of a plan")
    .option("--line <line>", "a line, or a range such as 10-14", parseLines)
    .addOption(
      new Option("--side <side>", "before, to count the lines of the base")
        .choices(["before", "after"] as const),
    )
    .option("--suggestion <text>", "what those lines should say instead")
    .addOption(
      new Option("--reply-to <comment>", "a comment's id, which `radial artifact show` gives")
        .conflicts(["path", "line", "side", "suggestion"]),
    )
    .examples(
      'radial review comment "$IMPLEMENTATION" --path src/app.ts --line 10-14 --body "This leaks."',
      'radial review comment "$PLAN" --reply-to "$COMMENT" --body "Agreed."',
    )
    .action((artifact, { line, ...options }) =>
      write(
        "commentOnArtifact",
        { ...options, ...line, artifact },
        () => "The agent gets it with the next revision: radial request revise",
      )
    );

  readCommand(
    review,
    "list",
    "List the reviews of one version, or of everything under a goal or project",
  )
    .addOption(
      new Option("--subject <artifact>", "those of this version").conflicts(["goal", "project"]),
    )
    .option("--goal <goal>", "those of this goal's artifacts")
    .option("--project <project>", "those of this project's own artifacts")
    .examples('radial review list --subject "$PLAN"', 'radial review list --goal "$GOAL"')
    .action((options) =>
      list("listReviews", options, (index) => [
        ID,
        {
          header: "of",
          value: ({ subject }) => subject.uri,
          display: ({ subject }) => {
            const { type, version } = index.artifact(subject.uri)!;
            return `${type} v${version}`;
          },
        },
        status("verdict", ({ verdict }) => verdict),
        AUTHOR,
        CREATED,
        { header: "findings", value: ({ findings }) => findings.length },
        text("body", ({ body }) => firstLine(body)),
      ], "No reviews yet.")
    );

  about("review", readCommand(review, "show", "Show a review with its findings"))
    .examples('radial review show "$REVIEW"')
    .action((review, options) => show("showReview", { ...options, review }, reviewPage));
}

function parseLines(text: string): { line: number; endLine?: number } {
  const [, line, endLine] = /^\s*([1-9]\d{0,8})(?:\s*-\s*([1-9]\d{0,8}))?\s*$/.exec(text) ?? [];
  if (line) return { line: Number(line), endLine: ifGiven(endLine, Number) };
  throw new UsageError(`"${text}" is not a line; give a number, or a range such as 10-14`);
}

function refuseSharedStdin(command: { opts(): Record<string, unknown> }): void {
  const { bodyFile, findingsFile, tasksFile } = command.opts();
  const [one, other] = Object.entries({ body: bodyFile, findings: findingsFile, tasks: tasksFile })
    .flatMap(([what, file]) => file === "-" ? what : []);
  if (!other) return;
  throw new UsageError(`stdin can hold the ${one} or the ${other}, not both; put one in a file`);
}

function startedText({ tasks, turns }: { tasks: number; turns: number }, goal: string): string {
  const see = `Follow them with: radial goal show ${goal}`;
  if (tasks === 0) return `Its tasks were started before. ${see}`;
  return `Started ${plural(tasks, "task")}, which may take ${
    plural(turns, "turn")
  } at most, with every fix-up, update and retry. ${see}`;
}

/** Says so if a verdict does not have the effect that its author will expect. */
function whatFollows(index: SpaceIndex, review: ReviewView): string | false {
  const { id, author, approval, head } = index.artifact(review.subject.uri)!;
  // The operation has warned of that.
  if (!head) return false;
  if (review.verdict !== "approve") {
    return onTerminal() && `Ask for the next version: radial request revise ${id}`;
  }
  if (!review.human) return "An agent's verdict is advice, so this approves nothing.";
  if (approval === "changes_requested") return "Someone else still requests changes to it.";
  return approval !== "approved" && author === review.author &&
    "You wrote it, so it still needs someone else's approval.";
}
