// Set reconciliation over envelope ids. A range is every id with a given hex prefix, and its
// fingerprint is their number and their XOR. Where two replicas differ by one id in a range, the XOR
// of their fingerprints is that id, so the search goes only as deep as it takes to tell the missing
// ids apart, however many the replicas share.

const DIGITS = [..."0123456789abcdef"];
const ID_DIGITS = 32;

/** A range with at most this many ids is listed instead of split. */
export const MAX_LISTED_IDS = 8;

export interface Fingerprint {
  count: number;
  xor: bigint;
}

export interface Range extends Fingerprint {
  prefix: string;
  /** Every id in the range, when the sender chose to list them. */
  ids?: string[];
}

export interface IdSet {
  fingerprint(prefix: string): Fingerprint;
  ids(prefix: string): string[];
  has(id: string): boolean;
}

/** What a replica makes of the ranges of one that wants to catch up with it. */
export interface Comparison {
  /** Ranges of which the other holds nothing. */
  whole: string[];
  /** Single ids that the other lacks. */
  ids: string[];
  /** This replica's side of the ranges that need a closer look. */
  unresolved: Range[];
}

export function fingerprintOf(ids: string[]): Fingerprint {
  return { count: ids.length, xor: ids.reduce((xor, id) => xor ^ BigInt(`0x${id}`), 0n) };
}

export function sameFingerprint(a: Fingerprint, b: Fingerprint): boolean {
  return a.count === b.count && a.xor === b.xor;
}

export function idText(value: bigint): string {
  return value.toString(16).padStart(ID_DIGITS, "0");
}

export function rangeOf(set: IdSet, prefix: string): Range {
  return { prefix, ...set.fingerprint(prefix) };
}

export function compare(set: IdSet, theirs: Range[]): Comparison {
  const result: Comparison = { whole: [], ids: [], unresolved: [] };
  for (const range of theirs) {
    const mine = rangeOf(set, range.prefix);
    if (mine.count === 0 || sameFingerprint(mine, range)) continue;
    const extra = soleExtra(set, mine, range);
    if (extra) result.ids.push(extra);
    else if (range.count === 0) result.whole.push(range.prefix);
    else if (range.ids) {
      for (const id of set.ids(range.prefix)) if (!range.ids.includes(id)) result.ids.push(id);
    } else result.unresolved.push(mine);
  }
  return result;
}

/** The ranges to ask about next, given those that the other replica could not resolve. */
export function refine(set: IdSet, unresolved: Range[]): Range[] {
  return unresolved.flatMap((theirs) => {
    const mine = rangeOf(set, theirs.prefix);
    if (sameFingerprint(mine, theirs) || soleExtra(set, mine, theirs)) return [];
    if (mine.count <= MAX_LISTED_IDS) return [{ ...mine, ids: set.ids(mine.prefix) }];
    return DIGITS.map((digit) => rangeOf(set, mine.prefix + digit));
  });
}

/** The id, if the only difference is one that `set` holds. */
function soleExtra(set: IdSet, mine: Fingerprint, theirs: Fingerprint): string | undefined {
  if (mine.count !== theirs.count + 1) return undefined;
  const id = idText(mine.xor ^ theirs.xor);
  return set.has(id) ? id : undefined;
}
