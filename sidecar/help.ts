import { COMMANDS, SEARCH } from "./commands.ts";

export function overview(): string {
  const rows = Object.entries(COMMANDS).map(([noun, { verb, summary }]) =>
    `  ${`${noun} ${verb}`.padEnd(17)}${summary}`
  );
  return `Usage: radial <command> [options]

End your turn with one of these commands. Nothing else that you print or write reaches
the requester. The daemon attaches it to your request, so you never name a goal or a ref.
If a command is refused, nothing was recorded: fix what it names and run it again.

Commands:
${rows.join("\n")}

At any time before that:
  search TEXT      ${SEARCH.summary}

\`radial <command> --help\` lists a command's options.`;
}

export function commandHelp(
  noun: string,
  { verb, summary, flags, examples }: typeof SEARCH,
): string {
  const rows = Object.entries(flags).map(([name, { value = "", help }]) =>
    `  ${`--${name} ${value}`.padEnd(22)}${help}`
  );
  return `Usage: radial ${noun} ${verb} [options]

${summary}

Options:
${rows.join("\n")}

Examples:
${examples.map((example) => `  radial ${noun} ${verb} ${example}`).join("\n")}`;
}
