import type { VNode } from "preact";
import { withoutEscapes } from "../../core/text/terminal.ts";
import { capitalised } from "../format.ts";

/** One of the programs' own messages, whose commands are in backticks. */
export function Sentence({ text }: { text: string }): VNode {
  const opened = /^[a-z']+ (?!\(did:)/.test(text) ? capitalised(text) : text;
  const parts = withoutEscapes(opened).replace(/(?<=[\w`)])$/, ".").split("`");
  return <span>{parts.map((part, at) => at % 2 ? <code key={at}>{part}</code> : part)}</span>;
}
