import type { Command } from "@commander-js/extra-typings";
import { printResult } from "../../core/command/output.ts";
import { configOption } from "./options.ts";

export function define(command: Command): void {
  command
    .description(
      "Let one space's turns use your access to one repository. A running daemon follows at once",
    )
    .argument("<url>", "the repository's git URL or local path")
    .option("--space <space>", "its URI, name or id (default: the only configured space)")
    .option("--publish", "consent to a public space showing work on a non-public repository")
    .option("--workflows", "let turns push changes to CI workflow files")
    .addOption(configOption())
    .examples("radiald allow git@github.com:acme/app --space Acme")
    .action(async (url, options) => {
      const entry = await (await import("../setup/allow.ts")).allow(url, options);
      printResult(entry, () => `Turns in ${entry.space} may now use ${entry.url}`);
    });
}
