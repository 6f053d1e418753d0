import { VERSION } from "../../core/version.ts";
import { ownOptions, type Page, sentence } from "./manual.ts";

/** One roff page that covers a whole program. */
export function manPage([root, ...pages]: Page[]): string {
  return [
    `.TH ${root.name.toUpperCase()} 1 "" "Radial ${VERSION}" "Radial manual"`,
    ".SH NAME",
    `${root.name} \\- ${roff(root.description)}`,
    ".SH SYNOPSIS",
    roff(root.usage),
    ".SH OPTIONS",
    ...root.options.flatMap(definition),
    ".SH COMMANDS",
    ...pages.filter((page) => page.subcommands.length === 0).flatMap((page) => [
      `.SS ${roff(page.usage)}`,
      roff(sentence(page.description)),
      ...[...page.arguments, ...ownOptions(page)].flatMap(definition),
      ...example(page.examples),
    ]),
    ".SH EXIT STATUS",
    "0 when done, 1 when the work failed or was refused, 2 for wrong usage.",
    ".SH EXAMPLES",
    ...example(root.examples),
  ].join("\n") + "\n";
}

function definition({ term, description }: { term: string; description: string }): string[] {
  return [".TP", `\\fB${roff(term)}\\fR`, roff(description)];
}

function example(lines: string[]): string[] {
  return lines.length === 0 ? [] : [".PP", ".EX", ...lines.map(roff), ".EE"];
}

function roff(text: string): string {
  const named: Record<string, string> = { "\\": "\\e", "-": "\\-", "'": "\\(aq", '"': "\\(dq" };
  const unicode = (char: string): string =>
    `\\[u${char.codePointAt(0)!.toString(16).toUpperCase().padStart(4, "0")}]`;
  return text.replace(/[\\'"-]|[^\p{ASCII}]/gu, (char) => named[char] ?? unicode(char))
    .replace(/^\./gm, "\\&.");
}
