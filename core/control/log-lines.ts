import { Buffer } from "node:buffer";
import { createReadStream, existsSync } from "node:fs";
import type { Readable } from "node:stream";
import type { LogPage, TurnLogLine } from "./types.ts";

const PAGE_BYTES = 1_000_000;

/**
 * The whole lines of a turn's log; one that is still being written, or that a crash cut short, is
 * left out. Only LF ends a line: `node:readline` also breaks at U+2028, which JSON leaves bare.
 */
export async function* logLines(
  input: Readable,
): AsyncIterable<{ text: string; line: TurnLogLine }> {
  let rest = "";
  for await (const chunk of input.setEncoding("utf8")) {
    const texts = (rest + chunk).split("\n");
    rest = texts.pop()!;
    for (const text of texts) yield { text, line: JSON.parse(text) };
  }
}

/** The events from a byte of a log's file on. `ended` must have been settled before the call. */
export async function readLogPage(
  path: string,
  from: number,
  ended: boolean,
  pageBytes = PAGE_BYTES,
): Promise<LogPage> {
  const page: LogPage = { lines: [], next: from, complete: ended };
  if (!existsSync(path)) return page;
  for await (const { text, line } of logLines(createReadStream(path, { start: from }))) {
    if (page.next - from > pageBytes) return { ...page, complete: false };
    page.lines.push(line);
    page.next += Buffer.byteLength(text) + 1;
  }
  return page;
}
