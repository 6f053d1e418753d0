import MarkdownIt from "markdown-it";

/** HTML in the source stays text. */
export const markdown = new MarkdownIt({ html: false, linkify: true, breaks: true });
markdown.linkify.set({ fuzzyLink: false, fuzzyEmail: false });

/** The runs of text that are not code. */
export function proseOf(source: string): string[] {
  return markdown.parse(source, {}).flatMap(({ children }) => children ?? [])
    .filter(({ type }) => type === "text").map(({ content }) => content);
}
