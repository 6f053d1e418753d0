import process from "node:process";
import { Command, type CommandUnknownOpts } from "@commander-js/extra-typings";
import { UsageError } from "../errors.ts";
import { versionLine } from "../version.ts";
import { print, useJson } from "./output.ts";
import { type Program, programHelp } from "./program.ts";

/** Builds a program's commands. Those not `wanted` stay unloaded, with a name and summary only. */
export async function buildTree(
  program: Program,
  wanted: (name: string) => boolean = () => true,
): Promise<Command> {
  const root = new Command(program.name)
    .description(program.summary)
    .version(`${program.name} ${versionLine()}`, "--version", "print the version")
    .helpOption("-h, --help", "show this help")
    // Otherwise a parent would take `--json` out of `--title --json`.
    .enablePositionalOptions();
  for (const entry of Object.values(program.groups).flat()) {
    const command = root.command(entry.name).summary(entry.summary).description(entry.summary);
    if (wanted(entry.name)) (await entry.load()).define(command);
  }
  for (const command of walk(root)) addSharedBehaviour(command);
  root.helpInformation = () => `${programHelp(program)}\n`;
  return root;
}

/** A command, then everything under it. */
export function walk(command: CommandUnknownOpts): CommandUnknownOpts[] {
  return [command, ...command.commands.flatMap(walk)];
}

/** The words that run a command, such as `radial goal list`. */
export function commandPath(command: CommandUnknownOpts): string {
  return command.parent ? `${commandPath(command.parent)} ${command.name()}` : command.name();
}

function addSharedBehaviour(command: CommandUnknownOpts): void {
  const declared = (flag: string): boolean => command.options.some(({ long }) => long === flag);
  if (!declared("--json")) command.option("--json", "print JSON");
  if (!declared("--data-dir")) {
    command.option("--data-dir <dir>", "where sessions, keys and replicas are kept");
  }
  const events = command as CommandUnknownOpts & {
    on(event: string, listener: (value: string) => void): void;
  };
  events.on("option:json", useJson);
  events.on("option:data-dir", (directory: string) => {
    if (!directory.trim()) throw new UsageError("--data-dir is empty; name a directory.");
    process.env.RADIAL_DATA_DIR = directory;
  });
  command.configureOutput({ writeOut: (text) => print(text.trimEnd()), outputError: () => {} });
  command.exitOverride((error) => {
    if (error.exitCode === 0 || error.code === "commander.help") throw error;
    throw new UsageError(`${usageProblem(error)}; see \`${commandPath(command)} --help\`.`);
  });
}

/** The parser's message on one line, without any value that could be a misplaced secret. */
function usageProblem({ code, message }: { code: string; message: string }): string {
  const line = message.replace(/^error: /, "").replace(/\n\(Did/, " (did").replace(/\.$/, "");
  if (code === "commander.unknownOption") return line.replace(/=[^]*'/, "'");
  if (code === "commander.excessArguments") return line.replace(/(but got \d+)[^]*/, "$1");
  return line;
}
