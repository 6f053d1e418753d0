import type { Described } from "./documents.ts";
import type { Excerpt } from "./rank.ts";

/** Such as "plan v2: Cache the index", or "review of plan v2". */
export function nameOfHit({ kind, type, version, title, superseded }: Described): string {
  const work = `${type} v${version}`;
  if (kind === "artifact") return `${work}${superseded ? " (superseded)" : ""}: ${title}`;
  if (kind === "review") return `review of ${work}`;
  if (kind === "check") return `failed checks of ${work}`;
  if (kind === "request") return `request for ${type}`;
  return title === undefined ? kind : `${kind}: ${title}`;
}

/** The excerpt in pieces, of which every second one is a match. */
export function piecesOf({ excerpt, marks }: Excerpt): string[] {
  return [0, ...marks.flat()].map((from, at, cuts) => excerpt.slice(from, cuts[at + 1]));
}
