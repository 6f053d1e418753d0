import { nameIn, type Space } from "../space.ts";

/** A name ends in a letter or digit, so that a sentence's full stop is left out. */
const MENTION = /((?<![\w@])@[\w.~-]*\w)/;

/** The text in pieces, each possible mention being one. */
export function splitMentions(text: string): string[] {
  return text.split(MENTION);
}

/** The DID of the member that a piece such as `@alice.example` names. */
export function mentioned(space: Space, piece: string): string | undefined {
  if (!piece.startsWith("@")) return undefined;
  const name = piece.slice(1).toLowerCase();
  return space.members.find(({ did }) => nameIn(space, did).toLowerCase() === name)?.did;
}

export function mentionsIn(space: Space, text: string): string[] {
  return splitMentions(text).flatMap((piece) => mentioned(space, piece) ?? []);
}
