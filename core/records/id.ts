import { sha256 } from "@noble/hashes/sha2.js";

const ALPHABET = "abcdefghijklmnopqrstuvwxyz234567";
export const SHORT_ID_LENGTH = 8;
const DERIVED_KEY_LENGTH = 26;

const encoder = new TextEncoder();

/** One letter from the low five bits of each leading byte of the text's SHA-256. */
function letters(text: string, length: number): string {
  const hash = sha256(encoder.encode(text));
  let result = "";
  for (let at = 0; at < length; at++) result += ALPHABET[hash[at] & 31];
  return result;
}

/** A name for a URI that people can type, the same on every machine. */
export function shortId(uri: string): string {
  return letters(uri, SHORT_ID_LENGTH);
}

/** An rkey that depends only on `parts`, so that writing it again finds the first write. */
export function derivedKey(...parts: string[]): string {
  return letters(parts.join("\n"), DERIVED_KEY_LENGTH);
}
