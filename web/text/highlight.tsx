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
