// The full-text index. Folding a goal only marks it as `unindexed`; a search first brings the marked
// ones up to date, and then only their documents that changed.
//
// SQLite's own ranking reads every match, so its time grows with the space. Here row ids run from
// the newest document to the oldest, filters and title words are tokens of their own, and a query
// stops once it has enough candidates to rank.
import type { SpaceRules } from "../fold/folding.ts";
import { partitionOf } from "../fold/partition.ts";
import { foldTarget } from "../fold/target.ts";
import { shortId } from "../records/id.ts";
import { type Described, type Document, documentsOf } from "../search/documents.ts";
import { humpsOf, isLetter, simplify, spaced, tokensOf } from "../search/words.ts";
import type { Database } from "../sqlite.ts";
import { readOutlines } from "./remarks.ts";
import { Texts } from "./texts.ts";

/** Goals indexed in one transaction, which bounds how long another process waits to write. */
const CHUNK = 100;
/** The newest matches that are ranked, besides those in titles and of whole words. */
const CANDIDATES = 100;
/** A shorter word is the start of too many others, so it is completed only in titles. */
const MIN_COMPLETED = 3;
/** A shorter word would be the start of some random id by chance. */
const ID_START = /^[a-z2-7]{4,8}$/;
const MAX_COMPLETIONS = 16;

/** A sign in a text is a token by itself, so no text can pass for a token that starts with these. */
const [IN_TITLE, TAG] = ["¶", "§"];

const ROWS_PER_SECOND = 2 ** 20;
const LAST_SECOND = 2 ** 33 - 2;

export interface SearchFilter {
  /** Any of them. */
  kinds?: string[];
  type?: string;
  author?: string;
  project?: string;
  target?: string;
  /** In milliseconds since 1970. */
  since?: number;
}

const tag = (name: string, value: string): string => TAG + name + shortId(value);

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
  const unlisted = db.json<string>(
    `SELECT json_quote(part) AS json FROM goals WHERE ${among} AND +state IS NULL`,
    [JSON.stringify(parts)],
  );
  const texts = new Texts(db);
  const fresh = parts.filter((part) => !unlisted.includes(part)).flatMap((part) => {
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
  return [
    ...words.map((word) => IN_TITLE + word),
    ...words,
    `${TAG}i${id}`,
    spaced(simplify(text)),
    ...facets.map(([name, value]) => {
      if (value && !tags.has(name + value)) tags.set(name + value, tag(name, value));
      return tags.get(name + value) ?? "";
    }),
    humpsOf(text),
  ].join(" ");
}

const anyOf = (queries: string[]): string => `(${queries.join(" OR ")})`;
const phrase = (tokens: string[]): string => `"${tokens.join(" ")}"`;

/** The run of tokens, whose last may be the start of a longer word. */
function completed(db: Database, tokens: string[]): string {
  // SQLite answers a prefix by reading every match first, and a list of words as it goes.
  const words = db.json<string>(
    `WITH RECURSIVE words (word) AS (
       SELECT ?1 UNION ALL
       SELECT (SELECT term FROM search_terms WHERE term >= word || char(1) LIMIT 1)
       FROM words WHERE substr(word, 1, length(?1)) = ?1 LIMIT ${MAX_COMPLETIONS + 1}
     ) SELECT json_quote(word) AS json FROM words WHERE substr(word, 1, length(?1)) = ?1`,
    [tokens.at(-1)!],
  );
  if (words.length > MAX_COMPLETIONS) return `${phrase(tokens)}*`;
  return anyOf(words.map((word) => phrase(tokens.with(-1, word))));
}

/** SQLite's queries for one term: as a whole word, in a title, and in any way. */
function queriesFor(db: Database, term: string): Record<"whole" | "title" | "any", string> {
  const tokens = tokensOf(term);
  const marked = tokens.map((token) => IN_TITLE + token);
  const [whole, last] = [phrase(tokens), tokens.at(-1)!];
  if (!isLetter(last)) return { whole, title: phrase(marked), any: whole };
  const title = completed(db, marked);
  const any = last.length < MIN_COMPLETED ? [whole, title] : [completed(db, tokens)];
  if (ID_START.test(term)) any.push(`"${TAG}i${term}"*`);
  return { whole, title, any: anyOf(any) };
}

function filtersOf({ kinds = [], type, author, project, target }: SearchFilter): string[] {
  const facets = { k: kinds, t: [type], a: [author], p: [project], g: [target] };
  return Object.entries(facets).filter(([, [value]]) => value !== undefined)
    .map(([name, values]) => anyOf(values.map((value) => phrase([tag(name, value!)]))));
}

/** The query for the goals that have every term. */
export function goalQuery(db: Database, terms: string[]): string {
  const words = terms.map((term) => queriesFor(db, term).any);
  return [...words, ...filtersOf({ kinds: ["goal"] })].join(" AND ");
}

/** Documents that have every term: all of them, or else at least `wanted`. */
export function candidates(
  db: Database,
  terms: string[],
  filter: SearchFilter,
  wanted: number,
): Document[] {
  const queries = terms.map((term) => queriesFor(db, term));
  const filters = filtersOf(filter);
  const newest = (way: keyof (typeof queries)[number], limit: number): number[] =>
    db.json(
      `SELECT rowid AS json FROM search WHERE search MATCH ? AND rowid < CAST(? AS INTEGER)
       ORDER BY rowid LIMIT ?`,
      [
        [...queries.map((query) => query[way]), ...filters].join(" AND "),
        firstRowAt(filter.since ?? 0) + ROWS_PER_SECOND,
        limit,
      ],
    );
  const enough = Math.max(CANDIDATES, wanted);
  const ids = newest("any", enough);
  if (ids.length === enough) ids.push(...newest("title", wanted), ...newest("whole", wanted));
  return db.json<[Described, string]>(
    `SELECT '[' || json || ',' || json_quote(text) || ']' AS json FROM documents
     WHERE id IN (SELECT value FROM json_each(?))`,
    [JSON.stringify(ids)],
  ).map(([described, text]) => ({ described, text }));
}
