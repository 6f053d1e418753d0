// What counts as a word, for the index and for a query alike.
//
// "Café C++ 缓存" is the tokens `cafe c ＋ ＋ 缓 存`. Each sign is a token, and so is each character of
// a script whose words no space sets apart. What is typed between two spaces must occur as a run of
// tokens, so "C++" and "缓存" are found exactly, with no dictionary. ASCII signs are stored in their
// wide forms, which SQLite neither drops nor reads as syntax.
import { UsageError } from "../errors.ts";

/** As much as a saved view holds. */
const MAX_QUERY_LENGTH = 1000;
const WIDE_OFFSET = 0xfee0;

/** Arabic, Hebrew and Korean join articles or particles to a word. */
const UNSPACED = "Han Hiragana Katakana Hangul Thai Lao Khmer Myanmar Tibetan Arabic Hebrew"
  .split(" ").map((script) => `\\p{scx=${script}}`).join("");
/** A pattern for one character that joins its neighbours in a word. */
export const LETTER = `(?:(?![${UNSPACED}])[\\p{L}\\p{N}\\p{M}])`;
/** Latin, Greek and Cyrillic accents, Hebrew and Arabic vowel points, and what cannot be seen. */
const IGNORED = /[\u0300-\u036f\u0591-\u05bd\u05c1\u05c2\u064b-\u065f\p{DI}]/gu;

let letter: RegExp | undefined;

export function isLetter(char: string): boolean {
  return (letter ??= new RegExp(`^${LETTER}`, "u")).test(char);
}

export function isAscii(text: string): boolean {
  return /^[ -~\t\n\r]*$/.test(text);
}

/** Without differences of case, accent or width. */
export function simplify(text: string): string {
  if (isAscii(text)) return text.toLowerCase();
  return text.toWellFormed().normalize("NFKD").replace(IGNORED, "").toUpperCase().toLowerCase()
    .normalize().replaceAll("ς", "σ").replace(/[‘’]/g, "'").replace(/[“”]/g, '"')
    .replace(/[\p{Cc}\s]/gu, " ");
}

/** The tokens of simplified text, with white space between them. */
export function spaced(simple: string): string {
  return simple.replace(/[^a-z0-9\s]/gu, (char) => {
    if (char <= "~") return ` ${String.fromCharCode(char.charCodeAt(0) + WIDE_OFFSET)} `;
    return isLetter(char) ? char : ` ${char} `;
  });
}

export function tokensOf(simple: string): string[] {
  return spaced(simple).match(/\S+/g) ?? [];
}

/** The later parts of names in camel case, so that "config" finds `parseConfig`. */
export function humpsOf(text: string): string {
  return text.match(/(?<=[a-z])[A-Z][a-z]+/g)?.join(" ").toLowerCase() ?? "";
}

/** What a query asks for: simplified, and each once. */
export function termsOf(query: string): string[] {
  if (query.length > MAX_QUERY_LENGTH) {
    throw new UsageError(`the search is over ${MAX_QUERY_LENGTH} characters; give a few words`);
  }
  return [...new Set(simplify(query).match(/\S+/g))];
}
