// How the parser's help and complaints are worded.
import { type CommandUnknownOpts, Help, type HelpConfiguration } from "@commander-js/extra-typings";

/** Listed after a command's own options. */
const COMMON_FLAGS = ["--offline", "--space", "--profile", "--json", "--data-dir", "--help"];

export const HELP: HelpConfiguration = {
  subcommandTerm: (command) =>
    `${command.name()} ${command.usage().replace("[options]", "").trim()}`.trim(),
  commandUsage: (command) => `${commandPath(command)} ${command.usage()}`,
  visibleOptions(this: Help, command) {
    const rank = ({ long }: { long?: string }): number => COMMON_FLAGS.indexOf(long ?? "");
    return Help.prototype.visibleOptions.call(this, command).toSorted((a, b) => rank(a) - rank(b));
  },
  optionDescription(this: Help, option) {
    const required = option.mandatory ? " (required)" : "";
    return Help.prototype.optionDescription.call(this, option) + required;
  },
};

/** A command, then everything under it. */
export function walk(command: CommandUnknownOpts): CommandUnknownOpts[] {
  return [command, ...command.commands.flatMap(walk)];
}

/** The words that run a command, such as `radial goal list`. */
export function commandPath(command: CommandUnknownOpts): string {
  return command.parent ? `${commandPath(command.parent)} ${command.name()}` : command.name();
}

/** The parser's complaint on one line, without any value that could be a misplaced secret. */
export function usageProblem(
  command: CommandUnknownOpts,
  { code, message }: { code: string; message: string },
): string {
  let line = message.replace(/^error: /, "").replace(/\n\(Did/, " (did").replace(/\.$/, "");
  line = line.replace(/\. ([A-Z])/, (_, first: string) => `: ${first.toLowerCase()}`);
  if (code === "commander.unknownOption") line = line.replace(/=[^]*'/, "'");
  if (code === "commander.excessArguments") line = line.replace(/(but got \d+)[^]*/, "$1");
  if (code === "commander.unknownCommand") {
    const deeper = walk(command).slice(1).filter((it) => it.name() === command.args[0]);
    if (deeper.length === 1) {
      line = `${line.split(" (did")[0]} (did you mean ${commandPath(deeper[0])}?)`;
    }
  }
  return `${line}; see \`${commandPath(command)} --help\``;
}
