import { safeLine, safeText, withoutEscapes } from "../text/terminal.ts";
import type { TurnLogLine } from "./types.ts";

const MAX_SHOWN_LINES = 12;
const MAX_SHOWN_CHARACTERS = 1200;

/** One event of a turn, safe for a terminal. Long tool calls and results are cut short. */
export function logText(line: TurnLogLine): string {
  switch (line.kind) {
    case "timing":
      return `[${String(Math.round(line.ms)).padStart(5)} ms] ${safeLine(line.step)}`;
    case "text":
      return safeText(line.text);
    case "tool":
      return `> ${safeLine(line.name)}: ${excerpt(line.input).replaceAll("\n", "\n> ")}`;
    case "result":
      return excerpt(line.output).replace(/^/gm, line.failed ? "! " : "| ");
    default:
      return `[${line.kind}] ${safeText(line.text)}`;
  }
}

function excerpt(text: string): string {
  const whole = withoutEscapes(text).trimEnd();
  const shown = whole.slice(0, MAX_SHOWN_CHARACTERS).split("\n", MAX_SHOWN_LINES).join("\n");
  const hidden = whole.length - shown.length;
  return safeText(hidden > 0 ? `${shown}\n… ${hidden} more characters` : shown);
}
