import process from "node:process";
import type { Listing } from "../operations/operation.ts";
import { clip, safeLine } from "../text/terminal.ts";
import { type Colour, paint } from "./colour.ts";
import { notice, onTerminal, print, printJson, wantsJson } from "./output.ts";

/** One column a character, so it is cut without the cost of finding graphemes. */
const PLAIN = /^[ -~]*…?$/;
/** Finite, so that it passes through a query string and SQL. */
const EVERY_ROW = 1e9;
const GAP = "  ";
const MIN_SHRUNK_WIDTH = 16;
/** Measuring text is slow, and no terminal shows more. */
const MAX_CELL_LENGTH = 500;
const DEFAULT_TERMINAL_WIDTH = 80;

export interface Column<T> {
  header: string;
  /** The cell in a pipe, where it should be exact: a ref, a DID, a timestamp. */
  value(item: T): string | number | undefined;
  /** The cell on a terminal, if a person would rather see an id, a handle or an age. */
  display?(item: T): string | undefined;
  colour?(item: T): Colour | undefined;
  /** Free text, which may be cut to fit a terminal. */
  shrink?: boolean;
}

/**
 * Prints a list as JSON under `--json`, as a table on a terminal, and otherwise as tab-separated
 * rows with no header. `empty` is what a person is told when there are none. A list that is cut
 * short says so on stderr, and in JSON its last item has `"more": true`.
 */
export async function printTable<T>(
  list: T[] | Listing<T>,
  columns: Column<NoInfer<T>>[],
  empty = "",
): Promise<void> {
  const { items, more } = Array.isArray(list) ? { items: list, more: false } : list;
  if (more) notice(`Showing the first ${items.length}. Raise --limit to see more.`);
  if (wantsJson()) return printJson(more ? items.with(-1, { ...items.at(-1)!, more }) : items);
  if (items.length === 0) return void (empty && onTerminal() && notice(empty));
  if (onTerminal()) return print(await layOut(items, columns));
  print(items.map((item) => columns.map(({ value }) => cell(value(item))).join("\t")).join("\n"));
}

/** How many rows to fetch. A script that names no limit gets them all. */
export function rowsWanted(limit: number | undefined): number | undefined {
  return limit ?? (wantsJson() ? EVERY_ROW : undefined);
}

function cell(value: string | number | undefined): string {
  return safeLine(String(value ?? "")) || "-";
}

async function layOut<T>(items: T[], columns: Column<T>[]): Promise<string> {
  const { default: widthOf } = await import("string-width");
  const { default: truncate } = await import("cli-truncate");
  const shown = (column: Column<T>, item: T): string =>
    cell(clip(String((column.display ?? column.value)(item) ?? ""), MAX_CELL_LENGTH));
  const rows = [
    columns.map(({ header }) => header.toUpperCase()),
    ...items.map((item) => columns.map((column) => shown(column, item))),
  ];
  const widths = columns.map((_, x) =>
    rows.reduce((most, row) => Math.max(most, widthOf(row[x])), 0)
  );
  shrinkToFit(widths, columns.flatMap(({ shrink }, x) => shrink ? [x] : []));
  return rows.map((row, y) =>
    row.map((text, x) => {
      const fitted = PLAIN.test(text) ? clip(text, widths[x]) : truncate(text, widths[x]);
      const padding = " ".repeat(Math.max(0, widths[x] - widthOf(fitted)));
      return paint(y === 0 ? "dim" : columns[x].colour?.(items[y - 1]), fitted) + padding;
    }).join(GAP).trimEnd()
  ).join("\n");
}

/** Takes what overflows the terminal from the widest of the columns that may shrink. */
function shrinkToFit(widths: number[], shrinkable: number[]): void {
  const available = process.stdout.columns || DEFAULT_TERMINAL_WIDTH;
  for (const x of shrinkable) widths[x] = Math.min(widths[x], available);
  let excess = widths.reduce((sum, width) => sum + width + GAP.length, -GAP.length) - available;
  for (; excess > 0 && shrinkable.length > 0; excess--) {
    const widest = shrinkable.reduce((a, b) => widths[b] > widths[a] ? b : a);
    if (widths[widest] <= MIN_SHRUNK_WIDTH) return;
    widths[widest]--;
  }
}
