import type { Command } from "@commander-js/extra-typings";

/** What a command's module exports. `define` gives it options and an action, or subcommands. */
export interface CommandModule {
  define(command: Command): void;
}

export interface Program {
  name: string;
  summary: string;
  /** Each command's summary by its name, under their headings in the help. */
  groups: Record<string, Record<string, string>>;
  load(command: string): Promise<CommandModule>;
  examples: string[];
}

export function programHelp({ name, summary, groups, examples }: Program): string {
  const width = Math.max(...Object.values(groups).flatMap(Object.keys).map(({ length }) => length));
  const row = ([command, text]: [string, string]): string => `  ${command.padEnd(width)}  ${text}`;
  const sections = Object.entries(groups).map(([heading, commands]) =>
    [`${heading}:`, ...Object.entries(commands).map(row)].join("\n")
  );
  return [
    `Usage: ${name} <command> [options]`,
    summary,
    ...sections,
    ["Examples:", ...examples.map((example) => `  ${example}`)].join("\n"),
    `Every command takes --help, --json and --data-dir. \`${name} --version\` prints the version.`,
  ].join("\n\n");
}
