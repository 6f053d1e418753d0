// What counts as naming someone, for the app that shows a text and for the write that records it.

/** A name ends in a letter or digit, so that a sentence's full stop is left out. */
const MENTION = /((?<![\w@/])@[\w.~-]*\w)/;
const DID_ENDING_LENGTH = 6;

/** The text in pieces, each possible mention being one. */
export function splitMentions(text: string): string[] {
  return text.split(MENTION);
}

/** For a member with no handle: a word, and enough of the DID to tell them from others. */
export function shortName(word: string, did: string): string {
  return `${word}~${did.slice(-DID_ENDING_LENGTH)}`;
}

/** Whether a piece such as `@alice.example` names the member with this DID and name. */
export function names(piece: string, did: string, name: string): boolean {
  const typed = piece.toLowerCase();
  return typed === `@${name.toLowerCase()}` ||
    typed.startsWith("@") && typed.endsWith(shortName("", did).toLowerCase());
}
