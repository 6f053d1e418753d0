// The fold copies long texts but hardly reads them, so it can be given a record's outline instead.
//
// In an outline each long text is a stand-in, which says where the text is and holds the little that
// the fold asks of it. A rule reads a text only through `gistOf` and `sameText`, which answer alike
// for a text and its stand-in. So the views are the same, with stand-ins where the texts would be.
import { derivedKey } from "../records/id.ts";
import type { Ref, Stored } from "../records/types.ts";

/** The fields that hold free text. Each has the same name in a view as in its record. */
export const TEXT_FIELDS: ReadonlySet<string> = new Set(
  ["body", "output", "note", "suggestion", "code", "ciDetail", "unchanged"],
);

/** Starts a stand-in. A text that starts with it is always replaced, so none can pass for one. */
export const STAND_IN = "\uffff";
/** A record whose JSON is shorter is folded as it is. */
export const LONG_RECORD = 4096;
/** More than any summary shows of a line. */
const GIST_LINE = 300;

export interface StandIn extends Ref {
  /** The keys that lead to the text from the record's value. */
  path: string[];
  gist: string;
  /** Of an artifact's text, which is compared with the version before. */
  hash?: string;
}

/** Undefined if the record has nothing to leave out. `json` is the record as it is stored. */
export function outlineOf(record: Stored, json: string): Stored | undefined {
  if (json.length < LONG_RECORD && !json.includes(STAND_IN)) return undefined;
  const { uri, cid, kind } = record;
  let replaced = false;
  const outline = (value: unknown, path: string[]): unknown => {
    if (typeof value === "string") {
      const long = value.length > GIST_LINE || value.startsWith(STAND_IN);
      if (!long || !TEXT_FIELDS.has(path.at(-1)!)) return value;
      replaced = true;
      const hash = kind === "artifact" && path.length === 1 ? derivedKey(value) : undefined;
      return STAND_IN + JSON.stringify({ uri, cid, path, gist: gist(value), hash });
    }
    if (typeof value !== "object" || value === null) return value;
    if (Array.isArray(value)) return value.map((item, at) => outline(item, [...path, `${at}`]));
    return Object.fromEntries(
      Object.entries(value).map(([key, inner]) => [key, outline(inner, [...path, key])]),
    );
  };
  const value = outline(record.value, []) as Stored["value"];
  return replaced ? { ...record, value } : undefined;
}

export function standInOf(text: string): StandIn | undefined {
  return text.startsWith(STAND_IN) ? JSON.parse(text.slice(STAND_IN.length)) : undefined;
}

/** The start of a text's first line and of its first line with an "@". It is blank if the text is. */
export function gistOf(text: string): string {
  return standInOf(text)?.gist ?? gist(text);
}

export function sameText(a: string, b: string): boolean {
  const [first, second] = [standInOf(a)?.hash, standInOf(b)?.hash];
  return (first ?? second) ? (first ?? derivedKey(a)) === (second ?? derivedKey(b)) : a === b;
}

function gist(text: string): string {
  const start = text.search(/\S/);
  if (start < 0) return text.slice(0, 1);
  const lineAt = (at: number): string => {
    const end = text.indexOf("\n", at);
    const line = text.slice(text.lastIndexOf("\n", at) + 1, end < 0 ? undefined : end).trim();
    if (line.length <= GIST_LINE) return line;
    return line.slice(0, GIST_LINE) + (line.includes("@") ? "@" : "…");
  };
  const [first, named] = [lineAt(start), text.indexOf("@")];
  return named < 0 || first.includes("@") ? first : `${first}\n${lineAt(named)}`;
}
