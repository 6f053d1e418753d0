// The full-text index. Folding a goal only marks it as `unindexed`; a search first brings the marked
// ones up to date, and then only their documents that changed.
//
// SQLite's own ranking reads every match, so its time grows with the space. Here each word of a
// document is also stored with its grade, which is about what the document would score for it. A
// query goes down the grades, and stops once it has enough candidates to rank. Filters and title
// words are tokens too, and row ids run from the newest document to the oldest.
import type { SpaceRules } from "../fold/folding.ts";
import { partitionOf } from "../fold/partition.ts";
import { foldTarget } from "../fold/target.ts";
import { shortId } from "../records/id.ts";
import {
  type Described,
  type Document,
  documentsOf,
  SEARCH_KINDS,
  type SearchKind,
} from "../search/documents.ts";
import { gradeOf, topGrade } from "../search/rank.ts";
import { humpsOf, isLetter, simplify, tokensOf } from "../search/words.ts";
import type { Database } from "../sqlite.ts";
import { readOutlines } from "./remarks.ts";
import { Texts } from "./texts.ts";

/** Goals indexed in one transaction, which bounds how long another process waits to write. */
const CHUNK = 100;
/** Further words of a query narrow it, and do not steer the walk down the grades. */
const MAX_GRADED = 8;
/** A shorter word is the start of too many others, so it is completed only in titles. */
const MIN_COMPLETED = 3;
/** A shorter word would be the start of some random id by chance. */
const ID_START = /^[a-z2-7]{4,8}$/;
const MAX_COMPLETIONS = 16;

/** A sign in a text is a token by itself, so no text can pass for a token that starts with these. */
const [IN_TITLE, TAG, GRADED] = ["¶", "§", "±"];

const ROWS_PER_SECOND = 2 ** 20;
const LAST_SECOND = 2 ** 33 - 2;

export interface SearchFilter {
  /** Any of them. */
  kinds?: SearchKind[];
  type?: string;
  author?: string;
  project?: string;
  target?: string;
  /** In milliseconds since 1970. */
  since?: number;
}

const tag = (name: string, value: string): string => TAG + name + shortId(value);

/** Each kind has its own, so that a search of one kind need not pass over the best of the others. */
function graded(word: string, kind: SearchKind, grade: number): string {
  return GRADED + SEARCH_KINDS.indexOf(kind) + grade.toString(36) + word;
}

function firstRowAt(time: number): number {
  const second = Math.min(Math.max(0, Math.floor(time / 1000) || 0), LAST_SECOND);
  return (LAST_SECOND - second) * ROWS_PER_SECOND;
}

/** How many goals and projects the index has yet to read. */
export function countUnindexed(db: Database): number {
  return db.get<{ n: number }>("SELECT count(*) AS n FROM unindexed")!.n;
}

/** Indexes some of the marked goals and projects. Call it in a transaction, with nothing dirty. */
export function indexSome(db: Database, rules: SpaceRules): void {
  const parts = db.json<string>(`SELECT json_quote(part) AS json FROM unindexed LIMIT ${CHUNK}`);
  const among = "part IN (SELECT value FROM json_each(?))";
  // Another record can reword a goal, so its version alone does not show a change.
  const held = new Map(db.json<[string, number]>(
    `SELECT json_array(json || iif(uri = part, text, ''), id) AS json FROM documents WHERE ${among}`,
    [JSON.stringify(parts)],
  ));
  const records = Map.groupBy(readOutlines(db, parts, rules.roster.dids()), partitionOf);
  const texts = new Texts(db);
  const fresh = parts.flatMap((part) => {
    const { view } = foldTarget(rules, part, records.get(part) ?? []);
    return view ? documentsOf(texts.attach(view), rules.projects.get(view.project)!) : [];
  }).filter((document) => {
    const { uri, target } = document.described;
    return !held.delete(JSON.stringify(document.described) + (uri === target ? document.text : ""));
  }).filter(({ described, text }) => text !== "" || described.title !== undefined);

  // SQLite writes a new segment of the index whenever a row id is below the one before it.
  const ascending = (a: number, b: number): number => a - b;
  for (const id of [...held.values()].sort(ascending)) {
    db.run("DELETE FROM documents WHERE id = ?", [id]);
    db.run("DELETE FROM search WHERE rowid = CAST(? AS INTEGER)", [id]);
  }
  const stored = new Map(fresh.map((document) => [store(db, document), document]));
  const tags = new Map<string, string>();
  for (const id of [...stored.keys()].sort(ascending)) {
    const tokens = indexed(stored.get(id)!, tags);
    db.run("INSERT INTO search (rowid, tokens) VALUES (CAST(? AS INTEGER), ?)", [id, tokens]);
  }
  db.run(`DELETE FROM unindexed WHERE ${among}`, [JSON.stringify(parts)]);
}

/** Merges the index into one piece, which is quicker to query. Its cost is that of the whole. */
export function compactIndex(db: Database): void {
  db.run("INSERT INTO search (search) VALUES ('optimize')");
}

/** Returns its row id: the first that is free from a random place in its second. */
function store(db: Database, { described, text }: Document): number {
  const row = [described.target, described.uri, JSON.stringify(described), text.toWellFormed()];
  let id = firstRowAt(Date.parse(described.createdAt)) +
    Math.floor(Math.random() * ROWS_PER_SECOND / 2);
  while (!db.run("INSERT OR IGNORE INTO documents VALUES (?, ?, ?, ?, ?)", [id, ...row])) id++;
  return id;
}

function indexed({ described, text }: Document, tags: Map<string, string>): string {
  const { id, kind, type, author, project, target, title = "", labels = [] } = described;
  const heading = [title, ...labels].join(" ");
  const words = tokensOf(`${simplify(heading)} ${humpsOf(heading)}`);
  const facets = Object.entries({ k: kind, t: type, a: author, p: project, g: target });
  const simple = simplify(text);
  const body = tokensOf(simple);
  const titled = new Set(words);
  const counts = new Map(words.map((word) => [word, 0]));
  for (const word of body) counts.set(word, (counts.get(word) ?? 0) + 1);
  let grades = "";
  for (const [word, count] of counts) {
    const grade = gradeOf(described, count, titled.has(word), simple.length);
    if (grade > 0) grades += ` ${graded(word, described.kind, grade)}`;
  }
  return [
    ...words.map((word) => IN_TITLE + word),
    ...words,
    `${TAG}i${id}`,
    body.join(" "),
    grades,
    ...facets.map(([name, value]) => {
      if (value && !tags.has(name + value)) tags.set(name + value, tag(name, value));
      return tags.get(name + value) ?? "";
    }),
    humpsOf(text),
  ].join(" ");
}

const anyOf = (queries: string[]): string => `(${queries.join(" OR ")})`;

/** Ends a word that stands for all that start with it. No token has it. */
const ANY_ENDING = "*";

const phrase = (tokens: string[]): string => `"${tokens.join(" ")}"`.replace(/\*"$/, '"*');

/** The word, and the longer ones that start with it. */
function completions(db: Database, word: string): string[] {
  // SQLite answers a prefix by reading every match first, and a list of words as it goes.
  const words = db.json<string>(
    `WITH RECURSIVE words (word) AS (
       SELECT ?1 UNION ALL
       SELECT (SELECT term FROM search_terms WHERE term >= word || char(1) LIMIT 1)
       FROM words WHERE substr(word, 1, length(?1)) = ?1 LIMIT ${MAX_COMPLETIONS + 1}
     ) SELECT json_quote(word) AS json FROM words WHERE substr(word, 1, length(?1)) = ?1`,
    [word],
  );
  return words.length > MAX_COMPLETIONS ? [word + ANY_ENDING] : words;
}

/** SQLite's query for one term, and the longer words that it also finds. */
function queryFor(db: Database, term: string): { query: string; longer: string[] } {
  const tokens = tokensOf(term);
  const last = tokens.at(-1)!;
  if (!isLetter(last)) return { query: phrase(tokens), longer: [] };
  const mark = last.length < MIN_COMPLETED ? IN_TITLE : "";
  const marked = tokens.map((token) => mark + token);
  const endings = completions(db, mark + last);
  const any = endings.map((word) => phrase(marked.with(-1, word)));
  if (mark) any.push(phrase(tokens));
  if (ID_START.test(term)) any.push(phrase([`${TAG}i${term}${ANY_ENDING}`]));
  const longer = endings.map((word) => word.slice(mark.length)).filter((word) => word !== last);
  return { query: anyOf(any), longer };
}

function filtersOf({ kinds = [], type, author, project, target }: SearchFilter): string[] {
  const facets = { k: kinds, t: [type], a: [author], p: [project], g: [target] };
  return Object.entries(facets).filter(([, [value]]) => value !== undefined)
    .map(([name, values]) => anyOf(values.map((value) => phrase([tag(name, value!)]))));
}

/** The query for the goals that have every term. */
export function goalQuery(db: Database, terms: string[]): string {
  const words = terms.map((term) => queryFor(db, term).query);
  return [...words, ...filtersOf({ kinds: ["goal"] })].join(" AND ");
}

/** Documents that have every term: all of them, or else at least `wanted` of the best. */
export function candidates(
  db: Database,
  terms: string[],
  filter: SearchFilter,
  wanted: number,
): Document[] {
  const queries = terms.map((term) => queryFor(db, term));
  const required = [...queries.map(({ query }) => query), ...filtersOf(filter)];
  const newest = (...more: string[]): number[] =>
    db.json(
      `SELECT rowid AS json FROM search WHERE search MATCH ? AND rowid < CAST(? AS INTEGER)
       ORDER BY rowid LIMIT ?`,
      [
        [...more, ...required].join(" AND "),
        firstRowAt(filter.since ?? 0) + ROWS_PER_SECOND,
        wanted,
      ],
    );
  const kinds = filter.kinds?.length ? filter.kinds : SEARCH_KINDS;
  const tops = kinds.map(topGrade);
  /** The matches that score best for any of these words. */
  const best = (words: string[]): number[] => {
    const ids = new Set<number>();
    for (let grade = Math.max(...tops); grade >= 0 && ids.size < wanted; grade--) {
      const tokens = kinds.filter((_, at) => tops[at] >= grade)
        .flatMap((kind) => words.map((word) => phrase([graded(word, kind, grade)])));
      for (const id of grade > 0 ? newest(anyOf(tokens)) : newest()) ids.add(id);
    }
    return [...ids];
  };

  const words = [...new Set(terms.flatMap(tokensOf))].slice(0, MAX_GRADED);
  const longer = queries.slice(0, MAX_GRADED).flatMap((it) => it.longer);
  // It takes long to learn that common words never meet, so that is done once and not at each grade.
  const ids = words.length > 1 ? newest() : best(words);
  if (ids.length >= wanted && longer.length > 0) ids.push(...best(longer));
  if (ids.length >= wanted && words.length > 1) {
    ids.push(...best(words), ...newest(...words.map((word) => phrase([IN_TITLE + word]))));
  }
  return db.json<[Described, string]>(
    `SELECT '[' || json || ',' || json_quote(text) || ']' AS json FROM documents
     WHERE id IN (SELECT value FROM json_each(?))`,
    [JSON.stringify(ids)],
  ).map(([described, text]) => ({ described, text }));
}
