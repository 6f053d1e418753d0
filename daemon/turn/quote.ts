/** Everything that Markdown, Unicode or a model may take for the end of a line. */
// deno-lint-ignore no-control-regex
const LINE_BREAK = /\r\n|[\n\v\f\r\x1c-\x1e\x85\u2028\u2029]/;

/** A block quote. No line of it starts at the margin, so none can pose as a heading of ours. */
export function quote(text: string): string {
  return text.trimEnd().split(LINE_BREAK).map((line) => line ? `> ${line}` : ">").join("\n");
}

/** A name or a path within a line of ours. */
export function quoteInline(text: string): string {
  return JSON.stringify(text.split(LINE_BREAK).join(" "));
}
