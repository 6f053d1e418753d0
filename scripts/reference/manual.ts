import type { CommandUnknownOpts, Option } from "@commander-js/extra-typings";
import { commandPath, walk } from "../../core/command/help.ts";
import type { Program } from "../../core/command/program.ts";
import { buildTree } from "../../core/command/tree.ts";

/** The options that every command has, which a manual names once. */
export const SHARED_FLAGS = ["--json", "--data-dir", "--help"];

export interface OptionEntry {
  /** As the help shows it, such as `-L, --limit <count>`. */
  term: string;
  long?: string;
  short?: string;
  description: string;
  takesValue: boolean;
  takesPath: boolean;
  choices: string[];
}

export interface Page {
  /** The words that run it, such as `radial goal list`. */
  path: string;
  name: string;
  usage: string;
  description: string;
  arguments: { term: string; description: string }[];
  options: OptionEntry[];
  examples: string[];
  subcommands: { name: string; summary: string }[];
}

/** One page for each visible command of a program, the program's own first. */
export async function readManual(program: Program): Promise<Page[]> {
  const commands = walk(await buildTree(program)).filter(isVisible);
  const [root, ...pages] = commands.map(pageOf);
  return [{ ...root, examples: program.examples }, ...pages];
}

function isVisible(command: CommandUnknownOpts): boolean {
  const { parent } = command;
  return !parent ||
    isVisible(parent) && parent.createHelp().visibleCommands(parent).includes(command);
}

function pageOf(command: CommandUnknownOpts): Page {
  const help = command.createHelp();
  const describe = (option: Option): OptionEntry => ({
    term: option.flags,
    long: option.long,
    short: option.short,
    description: help.optionDescription(option),
    takesValue: option.required || option.optional,
    takesPath: /<(file|dir|directory|path)>/i.test(option.flags),
    choices: option.argChoices ?? [],
  });
  return {
    path: commandPath(command),
    name: command.name(),
    usage: `${commandPath(command)} ${command.usage()}`,
    description: command.description(),
    arguments: command.registeredArguments.filter((argument) => argument.description)
      .map((argument) => ({
        term: argument.name(),
        description: help.argumentDescription(argument),
      })),
    options: help.visibleOptions(command).map(describe),
    examples: examplesOf(command),
    subcommands: command.commands.filter(isVisible).map((child) => ({
      name: child.name(),
      summary: help.subcommandDescription(child),
    })),
  };
}

/** The parser keeps no list of examples, so they are read back from the help that it prints. */
function examplesOf(command: CommandUnknownOpts): string[] {
  let text = "";
  command.configureOutput({ writeOut: (part) => text += part }).outputHelp();
  const [, section = ""] = text.split("\nExamples:\n");
  return section.split("\n").filter((line) => line.startsWith("  ")).map((line) => line.slice(2));
}

export function ownOptions(page: Page): OptionEntry[] {
  return page.options.filter(({ long }) => !SHARED_FLAGS.includes(long ?? ""));
}

export function sentence(text: string): string {
  return /[.!?]$/.test(text) ? text : `${text}.`;
}
