// A result's key derives from its request, so that a retry cannot make two. A PDS refuses a second
// record at that key, but two machines with one identity can each write theirs before they meet.
// Both are then kept. The earlier keeps the URI, and the other moves to the URI plus the end of its
// CID. A reference pins a CID, so a review that names the one that moved is moved with it.
import { byCodeUnit } from "../fold/order.ts";
import type { Ref } from "../records/types.ts";
import type { Envelope } from "./envelope.ts";

const CID_END_LENGTH = 8;

/** The CIDs at each URI that has several, the one that keeps the URI first. */
export type Forks = Record<string, string[]>;

/** Whether a record is a result, and so written once. Of any other, the latest version wins. */
export function canFork({ kind, value }: Pick<Envelope, "kind" | "value">): boolean {
  return kind === "artifact" || kind === "review" || kind === "message" && "answers" in value;
}

/** `envelopes` are all those at their URIs. One that does not count displaces none that does. */
export function forksAmong(envelopes: Envelope[], counts: (envelope: Envelope) => boolean): Forks {
  const ordered = envelopes.filter(canFork).sort((a, b) =>
    Number(counts(b)) - Number(counts(a)) || byCodeUnit(a.rev, b.rev) || byCodeUnit(a.cid, b.cid)
  );
  return Object.fromEntries(
    [...Map.groupBy(ordered, ({ uri }) => uri)]
      .map(([uri, rivals]) => [uri, [...new Set(rivals.map(({ cid }) => cid))]])
      .filter(([, cids]) => cids.length > 1),
  );
}

/** Where the record with this URI and CID is in the replica. */
export function placeOf(forks: Forks, { uri, cid }: Ref): string {
  const end = `~${cid.slice(-CID_END_LENGTH)}`;
  const written = uri.endsWith(end) ? uri.slice(0, -end.length) : uri;
  const rank = Object.hasOwn(forks, written) ? forks[written].indexOf(cid) : -1;
  return rank < 0 ? uri : rank === 0 ? written : written + end;
}

/** A record's value with each reference leading to where its target is. */
export function redirected(forks: Forks, value: unknown): unknown {
  if (Array.isArray(value)) return value.map((item) => redirected(forks, item));
  if (typeof value !== "object" || value === null) return value;
  const { uri, cid } = value as Partial<Ref>;
  if (typeof uri === "string" && typeof cid === "string") {
    return { ...value, uri: placeOf(forks, { uri, cid }) };
  }
  return Object.fromEntries(Object.entries(value).map(([key, it]) => [key, redirected(forks, it)]));
}
