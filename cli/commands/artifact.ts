import type { Command } from "@commander-js/extra-typings";
import { type Colour, paint } from "../../core/command/colour.ts";
import { notice, onTerminal, printResult } from "../../core/command/output.ts";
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
import { AUTHOR, CREATED, ID, status, text } from "../show/layout.ts";
import { artifactPage } from "../show/work.ts";

const DIFF_COLOURS: Record<string, Colour> = { "+": "green", "-": "red", "@": "cyan" };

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
    .examples(
      `radial artifact post --request "$REQUEST" --title 'Queue design' --body-file plan.md`,
    )
    .action((options) =>
      write("postArtifact", options, (id) => `See it and its reviews: radial artifact show ${id}`)
    );

  readCommand(artifact, "list", "List the latest version of each artifact, the newest first")
    .option("--goal <goal>", "only those of this goal")
    .option("--project <project>", "only those in this project")
    .option("--type <type>", "only those of this type")
    .addOption(limitOption())
    .examples("radial artifact list --project app --type adr")
    .action((options) =>
      list("listArtifacts", options, () => [
        ID,
        text("type", ({ type }) => type),
        { header: "version", value: ({ version }) => version },
        status("approval", ({ approval }) => approval),
        text("title", ({ title }) => title),
        AUTHOR,
        CREATED,
      ], "No artifacts match.")
    );

  about("artifact", readCommand(artifact, "show", "Show one version with its checks and reviews"))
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

  readCommand(artifact, "diff", "Compare a version with the one before it, or with another")
    .argument("<artifact>", "a version; the older one, if two are given")
    .argument("[newer]", "the version to compare it with")
    .examples('radial artifact diff "$PLAN_V2"', 'radial artifact diff "$PLAN_V1" "$PLAN_V3"')
    .action(async (artifact, newer, options) => {
      const { output: diff } = await perform("diffArtifact", { ...options, artifact, newer });
      if (diff.patch === "") notice("The two versions have the same body.");
      printResult(diff, () =>
        safeText(diff.patch).replace(/\n$/, "").split("\n")
          .map((line) => paint(DIFF_COLOURS[line[0]], line)).join("\n"));
    });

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
