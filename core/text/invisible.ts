/**
 * What a reader of code cannot see: controls, direction changes, fillers, and spaces that are not
 * the ordinary one. A tab is left alone, and so is the selector that follows an emoji.
 */
export const INVISIBLE =
  /(?![\t\n ])(?!(?<=\p{Emoji})\ufe0f)[\p{Cc}\p{Cf}\p{Z}\p{Default_Ignorable_Code_Point}\u2800]/gu;

export function nameOfInvisible(letter: string): string {
  return `U+${letter.codePointAt(0)!.toString(16).toUpperCase().padStart(4, "0")}`;
}
