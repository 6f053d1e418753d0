import type { Command } from "@commander-js/extra-typings";

/** What a command's module exports. `define` gives it options and an action, or subcommands. */
export interface CommandModule {
  define(command: Command): void;
}

export interface CommandEntry {
  name: string;
  summary: string;
  load(): Promise<CommandModule>;
}

export interface Program {
  name: string;
  summary: string;
  /** Commands under their headings in the help. */
  groups: Record<string, CommandEntry[]>;
  examples: string[];
}

export function programHelp({ name, summary, groups, examples }: Program): string {
  const width = Math.max(...Object.values(groups).flat().map((entry) => entry.name.length));
  const sections = Object.entries(groups).map(([heading, entries]) =>
    [`${heading}:`, ...entries.map((entry) => `  ${entry.name.padEnd(width)}  ${entry.summary}`)]
      .join("\n")
  );
  return [
    `Usage: ${name} <command> [options]`,
    summary,
    ...sections,
    ["Examples:", ...examples.map((example) => `  ${example}`)].join("\n"),
    `Every command takes --help, --json and --data-dir. \`${name} --version\` prints the version.`,
  ].join("\n\n");
}
