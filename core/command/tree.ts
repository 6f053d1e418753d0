import process from "node:process";
import { Command, type CommandUnknownOpts } from "@commander-js/extra-typings";
import { UsageError } from "../errors.ts";
import { versionLine } from "../version.ts";
import { HELP, usageProblem, walk } from "./help.ts";
import { print, useJson } from "./output.ts";
import { type Program, programHelp } from "./program.ts";

declare module "@commander-js/extra-typings" {
  interface Command<Args, Opts, GlobalOpts> {
    examples(...lines: string[]): this;
  }
}

class RadialCommand extends Command {
  override createCommand(name?: string): Command {
    return new RadialCommand(name);
  }

  /** The generated reference reads this section back. */
  override examples(...lines: string[]): this {
    return this.addHelpText("after", ["\nExamples:", ...lines].join("\n  "));
  }
}

/** Builds a program's commands: only the one called `wanted`, if there is such a one. */
export async function buildTree(program: Program, wanted?: string): Promise<Command> {
  const root = new RadialCommand(program.name)
    .description(program.summary)
    .version(`${program.name} ${versionLine()}`, "--version", "print the version")
    .helpOption("-h, --help", "show this help")
    // Otherwise a parent would take `--json` out of `--title --json`.
    .enablePositionalOptions();
  const entries = Object.values(program.groups).flatMap((group) => Object.entries(group));
  const named = entries.filter(([name]) => name === wanted);
  for (const [name, summary] of named.length > 0 ? named : entries) {
    (await program.load(name)).define(root.command(name).summary(summary).description(summary));
  }
  for (const command of walk(root)) addSharedBehaviour(command);
  root.helpInformation = () => `${programHelp(program)}\n`;
  return root;
}

function addSharedBehaviour(command: CommandUnknownOpts): void {
  const declared = (flag: string): boolean => command.options.some(({ long }) => long === flag);
  if (!declared("--json")) command.option("--json", "print JSON");
  if (!declared("--data-dir")) {
    command.option("--data-dir <dir>", "where sessions, keys and replicas are kept");
  }
  refuseLostValues(command);
  command.on("option:json", useJson);
  command.on("option:data-dir", (directory: string) => {
    if (!directory.trim()) throw new UsageError("--data-dir is empty; name a directory");
    process.env.RADIAL_DATA_DIR = directory;
  });
  // What users of `gh` type.
  if (command.name() === "show" && command.parent?.parent) command.alias("view");
  command.configureHelp(HELP);
  command.configureOutput({ writeOut: (text) => print(text.trimEnd()), outputError: () => {} });
  command.exitOverride((error) => {
    if (error.exitCode === 0 || error.code === "commander.help") throw error;
    throw new UsageError(usageProblem(command, error));
  });
}

/** Commander keeps only the last value of an option that does not gather them into a list. */
function refuseLostValues(command: CommandUnknownOpts): void {
  const given = new Map<string, { flag: string; value?: string; parsed: unknown }>();
  for (const option of command.options) {
    const [key, flag] = [option.attributeName(), option.long ?? option.flags];
    command.on(`option:${option.name()}`, (value?: string) => {
      const earlier = given.get(key);
      const parsed = command.getOptionValue(key);
      given.set(key, { flag, value, parsed });
      if (!earlier || earlier.flag === flag && earlier.value === value) return;
      if (earlier.flag !== flag) {
        throw new UsageError(`${earlier.flag} and ${flag} contradict each other; give one`);
      }
      const gathered = Array.isArray(parsed) && Array.isArray(earlier.parsed) &&
        earlier.parsed.every((item) => parsed.includes(item));
      if (!gathered) throw new UsageError(`${flag} is given twice, but takes one value; keep one`);
    });
  }
}
