import { type Command, Option } from "@commander-js/extra-typings";
import { printTable } from "../../core/command/table.ts";
import { UsageError } from "../../core/errors.ts";
import { formatRef } from "../../core/records/uri.ts";
import { about, readBody, readCommand, spaceCommand } from "../options.ts";
import { perform, show, write } from "../perform.ts";
import { byline, heading, page, quoted, text } from "../show/layout.ts";

export function define(type: Command): void {
  spaceCommand(type, "create", "Define or redefine a type of artifact, as an admin")
    .requiredOption("--name <name>", "what requests call it; review and answer are taken")
    .addOption(
      new Option("--scope <scope>", "what it belongs to")
        .choices(["goal", "project"] as const).default("goal" as const),
    )
    .addOption(
      new Option("--lifecycle <lifecycle>", "revised by request, one per project, or never revised")
        .choices(["versioned", "living", "append-only"] as const).default("versioned" as const),
    )
    .option("--produces-code", "its turns push a branch, as an implementation's do")
    .option("--description <text>", "one line for lists")
    .addOption(
      new Option("--instructions <text>", "what an agent is told to produce").conflicts(
        "instructionsFile",
      ),
    )
    .option("--instructions-file <file>", "read the instructions from a file, or from stdin for -")
    .examples(
      "radial type create --name test-plan --instructions 'List the cases that prove the goal.'",
      "radial type create --name bugfix --produces-code --instructions 'Write a failing test first.'",
      "radial type create --name runbook --scope project --lifecycle living --instructions-file runbook.md",
    )
    .action(async (options) => {
      const instructions = await readBody({
        body: options.instructions,
        bodyFile: options.instructionsFile,
      });
      if (instructions === undefined) {
        throw new UsageError(
          "the instructions for agents are missing; give --instructions or --instructions-file",
        );
      }
      await write("createType", { ...options, instructions });
    });

  readCommand(type, "list", "List the types of artifact that can be requested")
    .examples("radial type list")
    .action(async (options) => {
      await printTable((await perform("showSpace", options)).output.types, [
        { header: "name", value: ({ name }) => name },
        { header: "scope", value: ({ scope }) => scope },
        { header: "lifecycle", value: ({ lifecycle }) => lifecycle },
        text("description", ({ description }) => description),
      ], "No types yet. Define one with `radial type create`.");
    });

  about("type", readCommand(type, "show", "Show a type with its instructions"), "name")
    .examples("radial type show plan")
    .action((name, options) =>
      show("showType", { ...options, name }, (_, type) =>
        page(
          heading(type.name, {
            description: type.description,
            scope: type.scope,
            lifecycle: type.lifecycle,
            produces: type.producesCode ? "code" : "a document",
            author: byline(type),
            ref: formatRef(type),
          }),
          quoted(type.instructions),
        ))
    );
}
