// Controls start escape sequences, and bidirectional overrides reorder what follows them.
const UNSAFE = /(?![\t\n])[\p{Cc}\u202a-\u202e\u2066-\u2069]/gu;
const BREAKS = /[\t\n\r\u2028\u2029]+/g;

/** Anyone's text, made safe to print. Newlines and tabs stay. */
export function safeText(text: string): string {
  return text.replaceAll("\r\n", "\n").replace(UNSAFE, "\ufffd");
}

/** Anyone's text as one cell of a row. */
export function safeLine(text: string): string {
  return text.replace(BREAKS, " ").replace(UNSAFE, "\ufffd");
}

/** The first line that is not blank. */
export function firstLine(text: string): string {
  return /\S.*/.exec(text)?.[0].trimEnd() ?? "";
}

/** At most `length` UTF-16 units, never ending in half a character. */
export function clip(text: string, length: number): string {
  if (text.length <= length) return text;
  return text.slice(0, length - 1).replace(/[\ud800-\udbff]$/, "") + "…";
}

// deno-lint-ignore no-control-regex
const ESCAPES = /\x1b(?:\[[0-?]*[ -/]*[@-~]|\][^\x07\x1b\n]*(?:\x07|\x1b\\)|\([A-Z])/g;

/** A program's output, without the codes that colour it or move the cursor. */
export function withoutEscapes(output: string): string {
  return output.replace(ESCAPES, "");
}
