import { type Command, InvalidArgumentError } from "@commander-js/extra-typings";
import { paint } from "../../core/command/colour.ts";
import { notice, onTerminal, print, wantsJson } from "../../core/command/output.ts";
import { printTable } from "../../core/command/table.ts";
import type { Hit } from "../../core/operations/read/search.ts";
import { SEARCH_KINDS, type SearchKind } from "../../core/search/documents.ts";
import { nameOfHit, piecesOf } from "../../core/search/wording.ts";
import { safeLine } from "../../core/text/terminal.ts";
import { commaList, limitOption, withReading } from "../options.ts";
import { perform } from "../perform.ts";
import { AUTHOR, byline, CREATED, ID, page, quoted, text } from "../show/layout.ts";

export function define(search: Command): void {
  withReading(search)
    .description("Search goals, requests, artifacts, reviews and messages, the best match first")
    .argument("<text...>", "words that must all occur; punctuation is text")
    .option("--kind <kinds>", `only these, comma separated: ${SEARCH_KINDS.join(", ")}`, kinds)
    .option("--type <type>", "only work of this type, such as plan, with its requests and reviews")
    .option("--author <person>", "only what this member wrote")
    .option("--project <project>", "only in this project")
    .option("--goal <goal>", "only in this goal")
    .option("--since <time>", "only from this date on, or within an age such as 12h, 3d or 2w")
    .option("--full", "print each whole text, not an excerpt")
    .addOption(limitOption())
    .examples(
      "radial search retry limit",
      "radial search 'C++' --kind artifact --type plan --since 2w",
      "radial search --json -- --force",
    )
    .action(async (words, options) => {
      const { output } = await perform("search", { ...options, text: words.join(" ") });
      if (wantsJson() || !(onTerminal() || options.full)) {
        return await printTable(output, [
          ID,
          text("kind", ({ kind }) => kind),
          text("in", ({ targetTitle }) => targetTitle),
          text("title", ({ title }) => title),
          text("excerpt", ({ excerpt }) => excerpt),
          AUTHOR,
          CREATED,
        ]);
      }
      if (output.items.length > 0) print(page(...output.items.map(paragraphOf)));
      else notice("Nothing has all of these words.");
      if (output.more) notice("There are more. Add a word or a filter, or raise --limit.");
    });
}

function kinds(value: string, previous: SearchKind[] | undefined): SearchKind[] {
  const given = commaList(value.toLowerCase(), previous) as SearchKind[];
  if (given.length > 0 && given.every((kind) => SEARCH_KINDS.includes(kind))) return given;
  throw new InvalidArgumentError(
    `Give any of ${SEARCH_KINDS.join(", ")}. For plans and the like, use --type.`,
  );
}

function paragraphOf(hit: Hit): string {
  const { id, uri, target, targetTitle, text } = hit;
  const place = uri === target ? "" : `in ${targetTitle}, `;
  const excerpt = piecesOf(hit)
    .map((piece, at) => paint(at % 2 ? "yellow" : undefined, safeLine(piece))).join("");
  return [
    `${paint("cyan", id)}  ${paint("bold", safeLine(nameOfHit(hit)))}`,
    `  ${paint("dim", safeLine(`${place}by ${byline(hit)}`))}`,
    text === undefined ? excerpt && `  ${excerpt}` : quoted(text, 4),
  ].filter(Boolean).join("\n");
}
