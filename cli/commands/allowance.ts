import type { Command } from "@commander-js/extra-typings";
import { limitOption, readCommand, spaceCommand } from "../options.ts";
import { list, write } from "../perform.ts";
import { ID, person, text } from "../show/layout.ts";

const PURPOSES = { fixUp: "fix-ups", update: "updates", occurrence: "runs" };

export function define(allowance: Command): void {
  readCommand(allowance, "list", "List the fix-ups, updates and runs that agents may still ask for")
    .option("--goal <goal>", "only this goal's")
    .option("--project <project>", "only this project's, with its goals'")
    .addOption(limitOption())
    .examples('radial allowance list --goal "$GOAL"')
    .action((options) =>
      list("listAllowances", options, (index) => [
        ID,
        text("for", ({ purpose }) => PURPOSES[purpose]),
        { header: "used", value: ({ used }) => used },
        { header: "of", value: ({ turns }) => turns },
        person("signer", ({ signer }) => signer),
        text("work", ({ under, target }) =>
          index.request(under.uri)?.task?.title ?? index.target(target)?.goal?.title ??
            index.project(target)?.name),
      ], "Agents may ask for nothing.")
    );

  spaceCommand(
    allowance,
    "withdraw",
    "Stop everything under an allowance, as its signer or an admin. What was delivered stays",
  )
    .argument("[request]", "a request, for those of its work alone")
    .option("--goal <goal>", "all of this goal's, which stops its graph of tasks")
    .option("--project <project>", "all of this project's, with its goals'")
    .examples('radial allowance withdraw "$REQUEST"', 'radial allowance withdraw --goal "$GOAL"')
    .action((request, options) => write("withdrawAllowance", { ...options, request }));
}
