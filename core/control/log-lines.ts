import type { Readable } from "node:stream";
import type { TurnLogLine } from "./types.ts";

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
