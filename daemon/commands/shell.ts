import type { Command } from "@commander-js/extra-typings";
import process from "node:process";
import { configOption } from "./options.ts";

export function define(command: Command): void {
  command
    .description("Open a shell in a fresh sandbox with a project's environment, as a turn gets it")
    .argument("[project]", "its name, id or URI; needed if the configured spaces have several")
    .option("--space <space>", "the space to look in, by URI, name or id")
    .option("-c, --command <command>", "run this, and exit with its code")
    .addOption(configOption())
    .examples("radiald shell app", "radiald shell app -c 'npm test'")
    .action(async (project, options) => {
      const { openShell } = await import("../setup/shell.ts");
      process.exitCode = await openShell(project, options);
    });
}
