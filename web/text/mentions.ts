import { proseOf } from "../../core/text/markdown.ts";
import { names, splitMentions } from "../../core/text/mentions.ts";
import { nameIn, type Space } from "../space.ts";

/** The DID of the member that a piece such as `@alice.example` names. */
export function mentioned(space: Space, piece: string): string | undefined {
  if (!piece.startsWith("@")) return undefined;
  return space.members.find(({ did }) => names(piece, did, nameIn(space, did)))?.did;
}

export function mentionsIn(space: Space, text: string): string[] {
  return proseOf(text).flatMap(splitMentions).flatMap((piece) => mentioned(space, piece) ?? []);
}
