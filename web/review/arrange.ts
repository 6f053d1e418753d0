// Decides which of a file's rows are shown, and which face each other.
import type { Row } from "../../core/change/rows.ts";

/** A gap this short takes no more room open than shut. */
const SHORTEST_GAP = 4;

/** Rows `start` to `end`, the last not included, are hidden. With no rows, the lines are unknown. */
export interface Gap {
  start: number;
  end: number;
  lines: number;
}

/** A removed row with the added one that replaces it, or one row on both sides. */
export type Pair = [before?: Row, after?: Row];

export function arrange(rows: Row[], shown: (row: Row, at: number) => boolean): (Row[] | Gap)[] {
  const blocks: (Row[] | Gap)[] = [];
  const add = (more: Row[]): void => {
    const last = blocks.at(-1);
    if (Array.isArray(last)) last.push(...more);
    else blocks.push(more);
  };
  let lastLine = 0;
  for (let at = 0; at < rows.length;) {
    const start = at;
    const skipped = (rows[at].before ?? 0) - lastLine - 1;
    if (skipped > 0) blocks.push({ start, end: start, lines: skipped });
    while (at < rows.length && !shown(rows[at], at)) at++;
    if (at === start) at++;
    if (at - start < SHORTEST_GAP) add(rows.slice(start, at));
    else blocks.push({ start, end: at, lines: at - start });
    lastLine = rows[at - 1].before ?? lastLine;
  }
  return blocks;
}

export function pairs(rows: Row[]): Pair[] {
  const paired: Pair[] = [];
  let unmatched = 0;
  for (const row of rows) {
    if (row.sign === " ") unmatched = paired.push([row, row]);
    else if (row.sign === "-") paired.push([row, undefined]);
    else if (unmatched < paired.length) paired[unmatched++][1] = row;
    else unmatched = paired.push([undefined, row]);
  }
  return paired;
}
