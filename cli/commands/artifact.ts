import { type Command, Option } from "@commander-js/extra-typings";
import { notice, onTerminal, printResult } from "../../core/command/output.ts";
import { checksState, mergeState } from "../../core/fold/standing.ts";
import { parseResponses } from "../../core/text/responses.ts";
import { safeText } from "../../core/text/terminal.ts";
import {
  about,
  attachOption,
  limitOption,
  readCommand,
  spaceCommand,
  withRequiredBody,
} from "../options.ts";
import { list, perform, show, write } from "../perform.ts";
import { printAttempts } from "../show/attempts.ts";
import { patchText, statText } from "../show/change.ts";
import { AUTHOR, CREATED, ID, status, text } from "../show/layout.ts";
import { artifactPage } from "../show/work.ts";
import { readTasks, tasksOption } from "../task-options.ts";
import { collect } from "../../core/command/options.ts";

export function define(artifact: Command): void {
  withRequiredBody(
    "the artifact",
    spaceCommand(artifact, "post", "Answer a request with an artifact"),
  )
    .addOption(attachOption())
    .requiredOption("--request <request>", "the request it answers")
    .requiredOption("--title <title>", "a short phrase that names it, up to 200 characters")
    .option(
      "--prev <artifact>",
      "the version it follows; by default the one that the request revises",
    )
    .option("--branch <branch>", "the branch that holds an implementation")
    .option("--commit <id>", "that branch's head, in full")
    .option("--pr <url>", "its pull request")
    .addOption(tasksOption("the tasks that a plan proposes"))
    .option(
      "--addressed <comment>",
      "a comment that it deals with, as ID or 'ID: how' (repeatable)",
      collect,
    )
    .option("--declined <comment>", "one that it does not, as 'ID: why' (repeatable)", collect)
    .examples(
      `radial artifact post --request "$REQUEST" --title 'Queue design' --body-file plan.md`,
    )
    .action(async (options) =>
      write(
        "postArtifact",
        { ...options, responses: parseResponses(options), tasks: await readTasks(options) },
        (id) => `See it and its reviews: radial artifact show ${id}`,
      )
    );

  readCommand(artifact, "list", "List the latest version of each artifact, the newest first")
    .option("--goal <goal>", "only those of this goal")
    .option("--project <project>", "only those in this project")
    .option("--type <type>", "only those of this type")
    .addOption(limitOption())
    .examples("radial artifact list --project app --type adr")
    .action((options) =>
      list("listArtifacts", options, (index) => [
        ID,
        text("type", ({ type }) => type),
        { header: "version", value: ({ version }) => version },
        status("approval", ({ approval }) => approval),
        text("title", ({ title }) => title),
        AUTHOR,
        CREATED,
        text("goal", ({ goal }) => goal && index.target(goal)?.goal?.title),
        status("checks", (artifact) => checksState(artifact) ?? ""),
        status("merge", (artifact) => mergeState(artifact) ?? ""),
      ], "No artifacts match.")
    );

  about(
    "artifact",
    readCommand(artifact, "show", "Show one version with its files, checks and reviews"),
  )
    .option("--raw", "print only its body")
    .examples(
      'radial artifact show "$PLAN"',
      'radial artifact show "$REQUEST"',
      'radial artifact show "$PLAN" --raw > plan.md',
    )
    .action((artifact, options) =>
      show("showArtifact", { ...options, artifact }, (index, view) => {
        if (!options.raw) return artifactPage(index, view);
        return (onTerminal() ? safeText(view.body) : view.body).replace(/\n$/, "");
      })
    );

  readCommand(artifact, "diff", "Show the code's patch, or what changed between two versions")
    .argument("<artifact>", "a version; the older one, if two are given")
    .argument("[newer]", "the version to compare it with")
    .option("--stat", "list the files and their counts")
    .option("--path <path>", "only this file or folder (repeatable)", collect)
    .examples(
      'radial artifact diff "$IMPLEMENTATION" --stat',
      'radial artifact diff "$IMPLEMENTATION" --path src',
      'radial artifact diff "$V1" "$V3"',
    )
    .action(async (artifact, newer, options) => {
      const query = { ...options, artifact, newer, pageLength: Number.MAX_SAFE_INTEGER };
      const { output: diff } = await perform("diffArtifact", query);
      if (diff.patch === "" && !diff.files?.length) notice("Nothing differs.");
      printResult(diff, () => diff.files ? statText(diff.files) : patchText(diff.patch));
      if (diff.omitted) notice(diff.omitted);
    });

  about("attempt", readCommand(artifact, "compare", "Show competing attempts side by side"))
    .examples('radial artifact compare "$REQUEST"')
    .action(async (attempt, options) =>
      printAttempts((await perform("compareAttempts", { ...options, attempt })).output)
    );

  about(
    "attempt",
    spaceCommand(artifact, "pick", "Keep one attempt, and close the others' branches and pulls"),
  )
    .examples('radial artifact pick "$IMPLEMENTATION"')
    .action((attempt, options) =>
      write(
        "pickAttempt",
        { ...options, attempt },
        () => "A daemon now closes the others. This one still needs its review.",
      )
    );

  about("artifact", spaceCommand(artifact, "recheck", "Have the project's checks run again"))
    .examples('radial artifact recheck "$IMPLEMENTATION"')
    .action((artifact, options) =>
      write("rerunChecks", { ...options, artifact }, () => "The checks are pending again.")
    );

  about(
    "artifact",
    spaceCommand(artifact, "merge", "Merge the reviewed commit, with your own git or forge login"),
  )
    .addOption(new Option("--squash", "as one commit").conflicts("rebase"))
    .option("--rebase", "as its own commits, on top of the base")
    .option("--force", "although it is unapproved, failing or not the latest version")
    .option("--delete-branch", "then delete its branch; a terminal asks")
    .option("--close-goal", "then close its goal; a terminal asks")
    .examples(
      'radial artifact merge "$IMPLEMENTATION"',
      'radial artifact merge "$IMPLEMENTATION" --squash --delete-branch --close-goal',
    )
    .action(async (name, options) =>
      await (await import("../merge/command.ts")).mergeCommand(name, options)
    );

  about("artifact", readCommand(artifact, "checkout", "Put an implementation in this working copy"))
    .option("--remote <name>", "fetch from this remote, not the one that has the project's URL")
    .option("--branch <name>", "the local branch to use")
    .option("--detach", "check out the commit with no branch")
    .examples('radial artifact checkout "$IMPLEMENTATION"')
    .action(async (name, options) => {
      const { checkOut } = await import("../checkout.ts");
      const { index, output: artifact } = await perform("showArtifact", {
        ...options,
        artifact: name,
      });
      const result = await checkOut(artifact, index.project(artifact.project)!, options);
      notice(
        `Now at ${result.commit.slice(0, 12)}, ${
          result.branch ? `on ${result.branch}` : "detached"
        }.`,
      );
      printResult(result, () => undefined);
    });
}
