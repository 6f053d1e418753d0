import type { Command } from "@commander-js/extra-typings";
import { collect } from "../../core/command/options.ts";
import { configOption } from "./options.ts";

export function define(command: Command): void {
  command
    .description(
      "Add an agent to radial.json and publish what it takes. On a terminal it asks for " +
        "whatever the flags leave out. Run it again to add a profile or a space",
    )
    .option("--profile <name>", "the agent's name here, and its identity's (default: agent)")
    .option("--identifier <handle>", "sign the agent in as this account")
    .option("--password-stdin", "read its app password from stdin")
    .option("--pds <url>", "its PDS, in place of the one that its identity names")
    .option("--harness <name>", "claude, codex, pi, opencode or gemini (default: by credential)")
    .option("--model <id>", "the model, if not the harness's default")
    .option("--types <list>", "what it takes (default: every built-in type)")
    .option("--space <space>", "the space to work in, by URI, name or id")
    .option("--repo <url>", "a repository that the space may use (repeatable)", collect)
    .option(
      "--publish",
      "consent to a public space showing work on non-public repositories, changed files included",
    )
    .addOption(configOption())
    .examples(
      "radiald init",
      'printf %s "$PASSWORD" | radiald init --identifier bot.example.com --password-stdin ' +
        '--space "$SPACE" --repo https://github.com/acme/app',
    )
    .action(async (options) => (await import("../setup/init.ts")).init(options));
}
