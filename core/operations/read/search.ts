import { UsageError } from "../../errors.ts";
import { formatRef } from "../../records/uri.ts";
import { type Described, SEARCH_KINDS } from "../../search/documents.ts";
import { type Excerpt, excerptOf, ranked } from "../../search/rank.ts";
import { termsOf } from "../../search/words.ts";
import type { SearchFilter } from "../../replica/search.ts";
import type { SpaceIndex } from "../../replica/index.ts";
import { type Listing, read, upTo } from "../operation.ts";
import { didOf, ifGiven, placeFilter, requestType } from "../resolve.ts";

const SPANS: Record<string, number> = { h: 3_600_000, d: 86_400_000, w: 7 * 86_400_000 };

export interface Hit extends Described, Excerpt {
  ref: string;
  /** The goal's title, or the project's name. */
  targetTitle: string;
  /** The whole text, if that was asked for. */
  text?: string;
}

export const search = read({
  summary:
    "Searches goals, requests, plans and other artifacts, reviews and messages. The best matches come first, each with an excerpt.",
  input: ({ z, text, optional, place, limit }) => ({
    text: text.describe("Words that must all occur. Punctuation is text, not syntax."),
    kind: z.array(z.enum(SEARCH_KINDS)).optional().describe("Any of these"),
    type: optional.describe('An artifact type, such as "plan"'),
    author: optional.describe("A handle or DID"),
    ...place,
    since: optional.describe("A date such as 2026-03-01, or an age such as 12h, 3d or 2w"),
    full: z.boolean().optional().describe("Give each whole text too"),
    limit,
  }),
  refs: ["goal", "project"],
  async run(context, { text, kind: kinds, type, author, since, ...input }) {
    const { index } = context;
    const filter = {
      ...placeFilter(index, input),
      kinds,
      type: ifGiven(type, (name) => requestType(index, name)),
      author: await ifGiven(author, (name) => didOf(context, name)),
      since: ifGiven(since, instantOf),
    };
    return await findHits(context, text, filter, input);
  },
});

export async function findHits(
  { index, warn }: { index: SpaceIndex; warn?(text: string): void },
  text: string,
  filter: SearchFilter,
  { limit, full }: { limit?: number; full?: boolean },
): Promise<Listing<Hit>> {
  const terms = termsOf(text);
  if (terms.length === 0) throw new UsageError("there is nothing to search for; give a word");
  await index.prepareSearch(warn);
  const { items, more } = upTo(
    limit,
    (limit) => ranked(index.matches(terms, filter, limit), terms),
  );
  const hits = items.map(({ described, text }) => ({
    ...described,
    ref: formatRef(described),
    targetTitle: index.titleOf(described.target) ?? "",
    ...excerptOf(text, terms),
    text: full ? text : undefined,
  }));
  return { items: hits, more };
}

function instantOf(typed: string): number {
  const text = typed.trim();
  const [, count, unit] = /^(\d+) *([hdw])$/.exec(text.toLowerCase()) ?? [];
  if (unit) return Date.now() - Number(count) * SPANS[unit];
  // With no time, a date would be read as UTC and not as the reader's own day.
  const [, day, time = "T00:00"] = /^(\d{4}-\d\d-\d\d)(T.+)?$/.exec(text) ?? [];
  const instant = Date.parse(day + time);
  if (day && !Number.isNaN(instant) && new Date(day).toISOString().startsWith(day)) return instant;
  throw new UsageError(
    `${JSON.stringify(typed)} is not a time; give a date such as 2026-03-01, or an age such as 3d`,
  );
}
