// The place that a comment points at: whether it exists, what it says, and where it has moved to.
import { diffArrays } from "diff";
import { RadialError } from "../errors.ts";
import type { ArtifactView } from "../fold/views.ts";
import type { Place } from "../records/types.ts";
import { plural } from "../text/plural.ts";
import { clip } from "../text/terminal.ts";
import { linesOn, rowsOf, type Side, splitLines } from "./rows.ts";
import type { OpenChange } from "./read.ts";
import { describePlace } from "./wording.ts";

/** In UTF-16 units, so that 200 findings of any script fit in one record. */
const MAX_CODE_LENGTH = 1200;
const MAX_LINE_EDITS = 2000;

export type Lines = Map<number, string>;

/** A file's lines, `null` if it is known not to exist, and nothing if this source cannot tell. */
export type FileSource = (path: string, side: Side) => Promise<Lines | null | undefined>;

export function numbered(text: string): Lines {
  return new Map(splitLines(text).map((line, at) => [at + 1, line]));
}

export function filesOf({ files, contentOf }: OpenChange): FileSource {
  return async (path, side) => {
    const file = files.find((each) => each.path === path);
    if (!file) return undefined;
    const content = await contentOf(file);
    return content ? linesOn(side, rowsOf(content)) : new Map();
  };
}

export interface PlaceRules {
  source: FileSource;
  /** Whether the repository's lines may go into this space's records. */
  quotable: boolean;
  /** Refuse a file that the source cannot tell of. */
  strict: boolean;
}

/** The place with the lines that it points at. Throws if there is no such place. */
export async function located<P extends Place>(
  artifact: ArtifactView,
  given: P,
  { source, quotable, strict }: PlaceRules,
): Promise<P> {
  const { line, side } = given;
  const path = given.path?.trim().replace(/^\.\//, "") || undefined;
  const endLine = given.endLine === line ? undefined : given.endLine;
  const place = { ...given, path, endLine, side: side === "before" ? side : undefined };
  const refuse = (why: string, remedy = "correct it, or leave the place out"): never => {
    throw new RadialError(
      `nothing can point at ${describePlace(place) || "that"}: ${why}; ${remedy}`,
    );
  };
  if (line === undefined && (endLine ?? given.suggestion) !== undefined) {
    refuse("a range or a suggested change needs a line", "give one");
  }
  if (endLine !== undefined && endLine < line!) refuse("the range ends before it starts");
  if (side === "before" && (given.suggestion !== undefined || !artifact.commit || !path)) {
    refuse("only a file's old lines have a before side, and they take no suggested change");
  }
  // A plan may name a file that is yet to be made.
  if (line === undefined && (path === undefined || artifact.commit === undefined)) return place;

  const lines = path === undefined ? numbered(artifact.body) : await source(path, side ?? "after");
  if (lines === null) return refuse(`${artifact.id} has no such file`);
  if (lines === undefined) {
    if (!strict) return place;
    return refuse(
      `${artifact.id} changes no such file`,
      "correct it, post from a clone that has the commit, or name the file in the text",
    );
  }
  if (line === undefined) return place;
  if (!lines.has(line) || !lines.has(endLine ?? line)) {
    const whole = lines.size > 0 && lines.has(1) && lines.has(lines.size);
    refuse(whole ? `it has ${plural(lines.size, "line")}` : "the diff has no such line");
  }
  if (path !== undefined && !quotable) return place;
  const quoted = [...lines].filter(([at]) => at >= line && at <= (endLine ?? line));
  return { ...place, code: clip(quoted.map(([, text]) => text).join("\n"), MAX_CODE_LENGTH) };
}

/** For each line that survived from one text to another, its new number. */
export function survivors(older: Lines, newer: Lines): Map<number, number> {
  const [from, to] = [[...older.keys()], [...newer.keys()]];
  const runs = diffArrays([...older.values()], [...newer.values()], {
    maxEditLength: MAX_LINE_EDITS,
  });
  const moved = new Map<number, number>();
  let [left, right] = [0, 0];
  for (const { added, removed, count } of runs ?? []) {
    for (let at = 0; at < count && !added && !removed; at++) {
      moved.set(from[left + at], to[right + at]);
    }
    if (!added) left += count;
    if (!removed) right += count;
  }
  return moved;
}

/** Where a place is now. Nothing if any of its lines has changed, or something came between them. */
export function followed(place: Place, moved: Map<number, number>): Place | undefined {
  const { line, endLine } = place;
  if (line === undefined) return place;
  const start = moved.get(line);
  for (let at = line; at <= (endLine ?? line); at++) {
    if (start === undefined || moved.get(at) !== start + at - line) return undefined;
  }
  return { ...place, line: start, endLine: endLine && start! + endLine - line };
}
