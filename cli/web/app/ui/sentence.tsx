import type { VNode } from "preact";
import { capitalised } from "../format.ts";

/** One of the programs' own messages, whose commands are in backticks. */
export function Sentence({ text }: { text: string }): VNode {
  const parts = (/^[a-z]+ /.test(text) ? capitalised(text) : text).split("`");
  return <span>{parts.map((part, at) => at % 2 ? <code key={at}>{part}</code> : part)}</span>;
}
