// Orders the documents that match, and cuts an excerpt from each.
import { byCodeUnit } from "../fold/order.ts";
import type { Described, Document, SearchKind } from "./documents.ts";
import { isAscii, isLetter, simplify } from "./words.ts";

/** BM25's usual constants, and the length in characters that it takes for ordinary. */
const [SATURATION, LENGTH_WEIGHT, USUAL_LENGTH] = [1.2, 0.75, 600];
const BONUS = { title: 4, phrase: 2, id: 100 };
/** What the start of a longer word is worth beside the word, and an old version beside the last. */
const LESSER = 0.5;
/** What was decided counts for more than the talk around it. */
const LATEST_VERSION = 1.5;
/** Each grade is worth this much more than the one below. */
const GRADE_STEP = 1.15;
const TITLED: SearchKind[] = ["goal", "artifact", "project"];
const MAX_COUNTED = 50;
const EXCERPT_LENGTH = 200;
const LEAD_IN = 30;

/** The start and end of a match, in UTF-16 units. */
export type Span = [number, number];

export interface Excerpt {
  excerpt: string;
  /** Where the words of the search are in `excerpt`. */
  marks: Span[];
}

/** The best first, and among equals the newest. */
export function ranked(documents: Document[], terms: string[]): Document[] {
  return documents.map((document) => ({ document, score: scoreOf(document, terms) }))
    .sort((a, b) => b.score - a.score || newestFirst(a.document.described, b.document.described))
    .map(({ document }) => document);
}

function newestFirst(a: Described, b: Described): number {
  return Date.parse(b.createdAt) - Date.parse(a.createdAt) || byCodeUnit(a.uri, b.uri);
}

function scoreOf({ described, text }: Document, terms: string[]): number {
  const { id, title = "", labels = [] } = described;
  const [heading, body] = [simplify([title, ...labels].join(" ")), simplify(text)];
  let score = 0;
  for (const term of terms) {
    score += worthOf(weightIn(body, term), weightIn(heading, term), body.length) +
      (term === id ? BONUS.id : 0);
  }
  const phrase = terms.join(" ");
  if (terms.length > 1 && (heading.includes(phrase) || body.includes(phrase))) {
    score += BONUS.phrase;
  }
  return score * standingOf(described);
}

function worthOf(inText: number, inHeading: number, length: number): number {
  const damping = SATURATION * (1 - LENGTH_WEIGHT + LENGTH_WEIGHT * length / USUAL_LENGTH);
  return inText * (SATURATION + 1) / (inText + damping) + BONUS.title * Math.min(1, inHeading);
}

function standingOf({ kind, superseded }: Pick<Described, "kind" | "superseded">): number {
  return superseded ? LESSER : kind === "artifact" ? LATEST_VERSION : 1;
}

/** A document's score for one word, roughly, which the index can hold. The lowest is 0. */
export function gradeOf(
  described: Pick<Described, "kind" | "superseded">,
  inText: number,
  inHeading: boolean,
  length: number,
): number {
  const score = worthOf(Math.min(inText, MAX_COUNTED), Number(inHeading), length) *
    standingOf(described);
  return Math.max(0, Math.ceil(Math.log(score) / Math.log(GRADE_STEP)));
}

/** The highest that a document of this kind can have. */
export function topGrade(kind: SearchKind): number {
  return gradeOf({ kind }, MAX_COUNTED, TITLED.includes(kind), 0);
}

function weightIn(simple: string, term: string): number {
  return spansOf(simple, term).reduce((sum, [, end]) => sum + (joins(simple, end) ? LESSER : 1), 0);
}

/** Whether this place is inside a word. */
function joins(simple: string, at: number): boolean {
  return at > 0 && at < simple.length && isLetter(simple[at - 1]) && isLetter(simple[at]);
}

function spansOf(simple: string, term: string, anywhere = false): Span[] {
  const spans: Span[] = [];
  let at = simple.indexOf(term);
  for (; at >= 0 && spans.length < MAX_COUNTED; at = simple.indexOf(term, at + term.length)) {
    if (anywhere || !joins(simple, at)) spans.push([at, at + term.length]);
  }
  return spans;
}

/** One line, from the stretch of the text that has the most of the terms. */
export function excerptOf(whole: string, terms: string[]): Excerpt {
  const text = whole.replace(/\s+/g, " ").trim();
  const { simple, origins } = simplified(text);
  const found = terms.map((term) => {
    const starts = spansOf(simple, term);
    return (starts.length > 0 ? starts : spansOf(simple, term, true))
      .map((span) => span.map((at) => origins?.[at] ?? at) as Span);
  });
  const spans = found.flat().sort(([a], [b]) => a - b);
  const termsNear = ([from]: Span): number =>
    found.filter((each) => each.some(([at]) => at >= from && at < from + EXCERPT_LENGTH - LEAD_IN))
      .length;
  const counts = spans.map(termsNear);
  const [first = 0] = spans[counts.indexOf(Math.max(...counts))] ?? [];

  let start = Math.max(0, first - LEAD_IN);
  if (start > 0) start += text.slice(start, first).indexOf(" ") + 1;
  const end = start + EXCERPT_LENGTH;
  const lead = start > 0 ? "…" : "";
  const marks: Span[] = [];
  let reached = start;
  for (const [from, to] of spans) {
    if (from < reached || to > end) continue;
    marks.push([from - start + lead.length, to - start + lead.length]);
    reached = to;
  }
  // A cut may fall inside a character, whose half then gives way to a space.
  const cut = text.slice(start, end).replace(/\p{Cs}/gu, " ");
  return { excerpt: lead + cut + (end < text.length ? "…" : ""), marks };
}

/** Simplifying can change a text's length, so `origins` says where each place came from. */
function simplified(text: string): { simple: string; origins?: number[] } {
  if (isAscii(text)) return { simple: simplify(text) };
  const known = new Map<string, string>();
  const origins: number[] = [];
  const simple = text.replace(/\P{M}\p{M}*|\p{M}+/gu, (char, at: number) => {
    if (!known.has(char)) known.set(char, simplify(char));
    for (let n = known.get(char)!.length; n > 0; n--) origins.push(at);
    return known.get(char)!;
  });
  origins.push(text.length);
  return { simple, origins };
}
