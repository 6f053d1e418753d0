import type { ComponentChild } from "preact";
import { common, createLowlight } from "lowlight";

const lowlight = createLowlight(common);

type Piece = ReturnType<typeof lowlight.highlight>["children"][number];

export function highlight(text: string, language: string): ComponentChild {
  return lowlight.registered(language)
    ? lowlight.highlight(language, text).children.map(draw)
    : text;
}

function draw(piece: Piece): ComponentChild {
  if (piece.type !== "element") return piece.type === "text" ? piece.value : null;
  const [scope] = piece.properties.className as string[];
  return <span class={scope}>{piece.children.map(draw)}</span>;
}

export interface Token {
  text: string;
  scope?: string;
}

/** Names of files that are no language's own name or alias. */
const LANGUAGES: Record<string, string> = {
  "": "markdown",
  htm: "xml",
  vue: "xml",
  svelte: "xml",
  pyi: "python",
  cfg: "ini",
  gemfile: "ruby",
};

/** The text's lines in colours, going by the path's ending. None if its language is unknown. */
export function tokensByLine(text: string, path: string): Token[][] {
  const ending = /[^./]*$/.exec(path)![0].toLowerCase();
  const language = Object.hasOwn(LANGUAGES, ending) ? LANGUAGES[ending] : ending;
  if (text === "" || !lowlight.registered(language)) return [];
  const lines: Token[][] = [[]];
  const add = (piece: Piece, scope?: string): void => {
    if (piece.type === "element") {
      const [own] = piece.properties.className as string[];
      for (const child of piece.children) add(child, own);
    } else if (piece.type === "text") {
      piece.value.split("\n").forEach((text, at) => {
        if (at > 0) lines.push([]);
        lines.at(-1)!.push({ text, scope });
      });
    }
  };
  for (const piece of lowlight.highlight(language, text).children) add(piece);
  return lines;
}
