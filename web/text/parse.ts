import type { Token } from "markdown-it";
import { markdown } from "../../core/text/markdown.ts";

/** A token, with those between its opening and its closing. */
export interface MarkdownNode {
  token: Token;
  children: MarkdownNode[];
}

/** The parser does not bound emphasis within emphasis, and drawing recurses. */
export const MAX_DEPTH = 100;

export function parseMarkdown(text: string): MarkdownNode[] {
  return nest(markdown.parse(text, {}));
}

/** One line without its marks, for a summary. */
export function plainText(line: string): string {
  const inline = markdown.parse(line, {}).flatMap(({ children }) => children ?? []);
  return inline.map(({ content }) => content).join("") || line;
}

/** Marks that open past `MAX_DEPTH` are dropped, and their text is kept. */
function nest(tokens: Token[]): MarkdownNode[] {
  const open: MarkdownNode[][] = [[]];
  for (const token of tokens) {
    if (token.nesting === -1) {
      open.pop();
      continue;
    }
    const node = { token, children: nest(token.children ?? []) };
    open.at(-1)!.push(node);
    if (token.nesting === 1) open.push(open.length < MAX_DEPTH ? node.children : open.at(-1)!);
  }
  return open[0];
}
