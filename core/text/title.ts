import { clip } from "./terminal.ts";

const MAX_TITLE_LENGTH = 120;

/** A title for a goal that was given only a text. */
export function titleFrom(text: string): string {
  const line = text.trimStart().split("\n", 1)[0].replace(/^#+\s+/, "");
  return clip(line.replace(/[\s\p{Cc}]+/gu, " ").trim(), MAX_TITLE_LENGTH);
}
