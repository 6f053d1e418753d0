import { ownOptions, type Page, sentence } from "./manual.ts";

export function markdownReference([root, ...pages]: Page[], introduction: string): string {
  const contents = root.subcommands.map((
    { name, summary },
  ) => [`[\`${name}\`](#${root.name}-${name})`, prose(summary)]);
  return [
    `<!-- deno-fmt-ignore-file -->\n<!-- Generated from the commands by \`deno task generate\`. -->`,
    `# \`${root.name}\` reference`,
    sentence(root.description),
    introduction,
    table(["command", "what it is for"], contents),
    ...pages.flatMap(sectionOf),
  ].join("\n\n") + "\n";
}

function sectionOf(page: Page): string[] {
  const level = "#".repeat(page.path.split(" ").length);
  const opening = [`${level} ${page.path}`, prose(sentence(page.description))];
  if (page.subcommands.length > 0) return opening;
  const rows = [...page.arguments, ...ownOptions(page)]
    .map(({ term, description }) => [`\`${term}\``, prose(description)]);
  return [
    ...opening,
    `Usage: \`${page.usage}\``,
    ...rows.length > 0 ? [table(["option", "meaning"], rows)] : [],
    ...page.examples.length > 0 ? [["```sh", ...page.examples, "```"].join("\n")] : [],
  ];
}

function table(header: string[], rows: string[][]): string {
  const line = (cells: string[]): string =>
    `| ${cells.map((cell) => cell.replaceAll("|", "\\|").replaceAll("\n", " ")).join(" | ")} |`;
  return [header, header.map(() => "---"), ...rows].map(line).join("\n");
}

function prose(text: string): string {
  return text.replace(/[<*]/g, "\\$&");
}
