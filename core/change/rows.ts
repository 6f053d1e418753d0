// One file's change, line by line.
import type { Content } from "./format.ts";

export type Side = "before" | "after";

export interface Row {
  sign: " " | "+" | "-";
  /** Its number on each side that has it. */
  before?: number;
  after?: number;
  text: string;
  /** It is too far from any change to be in a hunk. */
  distant?: boolean;
  /** It is the last of its file, and no line ending follows. */
  unended?: boolean;
}

const HUNK_HEAD = /^@@ -(\d+)(?:,(\d+))? \+(\d+)(?:,(\d+))? @@/;

export function splitLines(text: string): string[] {
  return text === "" ? [] : text.replace(/\n$/, "").split("\n");
}

/** Every line that the content has. Without the whole text, the numbers jump between hunks. */
export function rowsOf({ hunks, text = "" }: Content): Row[] {
  const whole = splitLines(text);
  const rows: Row[] = [];
  let [before, after] = [1, 1];
  const fillTo = (end: number): void => {
    while (after < Math.min(end, whole.length + 1)) {
      const text = whole[after - 1];
      rows.push({ sign: " ", before: before++, after: after++, text, distant: true });
    }
  };
  for (const line of splitLines(hunks)) {
    const [sign, text] = [line[0], line.slice(1)];
    const head = sign === "@" && HUNK_HEAD.exec(line);
    if (head) {
      // An empty range names the line before it.
      const start = (at: number): number => Number(head[at]) + (head[at + 1] === "0" ? 1 : 0);
      fillTo(start(3));
      [before, after] = [start(1), start(3)];
    } else if (sign === "+") rows.push({ sign, after: after++, text });
    else if (sign === "-") rows.push({ sign, before: before++, text });
    else if (sign === " ") rows.push({ sign, before: before++, after: after++, text });
    else if (sign === "\\" && rows.length > 0) rows.at(-1)!.unended = true;
  }
  fillTo(Infinity);
  return rows;
}

/** The lines of one side, by number. */
export function linesOn(side: Side, rows: Row[]): Map<number, string> {
  return new Map(rows.flatMap((row) => row[side] === undefined ? [] : [[row[side], row.text]]));
}
