// Which feedback has reached an agent. Each version lists in `saw` the records that its turn was given.
//
// Say Ann and Ben both request changes on v1, and each asks for a revision. The turn for Ann's request
// is given both reviews and Ben's request, so v2 answers the reviews and settles both requests. Had
// Ben's review come too late for that turn, v2 would carry it, and his request would get a turn too.
import type { Ref } from "../records/types.ts";
import { pin, sameRef } from "../records/uri.ts";
import type { Request } from "./allowance.ts";
import { mapByUri, pinned } from "./folding.ts";
import { gistOf } from "./outline.ts";
import { artifactsOf, headOf } from "./units.ts";
import type { ArtifactView, RequestView, ReviewView, UnitView } from "./views.ts";

type Terms = Pick<
  RequestView,
  "type" | "assignee" | "after" | "base" | "profile" | "model" | "effort" | "inputs"
>;

const timeOf = ({ createdAt }: { createdAt: string }): number => Date.parse(createdAt);

/** The first version that saw each record, by that record's CID. */
function firstToSee({ versions }: UnitView): Map<string, ArtifactView> {
  return new Map(versions.toReversed().flatMap((it) => it.saw?.map(({ cid }) => [cid, it]) ?? []));
}

/** Sets `answeredBy` on each review, and gives the head the open reviews of the other versions. */
export function carryFeedback(unit: UnitView): void {
  const head = headOf(unit);
  const seen = firstToSee(unit);
  // A version that lists nothing, as a person's does not, is taken to have seen all before it.
  const lastSilent = unit.versions.findLast(({ saw }) => !saw);
  const reviews = artifactsOf([unit])
    .flatMap(({ version, reviews }) => reviews.map((review) => ({ review, version })))
    .sort((a, b) => timeOf(b.review) - timeOf(a.review));
  const approvedSince = new Map<string, number>();

  for (const { review, version } of reviews) {
    const answer = [seen.get(review.cid), unit.versions[version], lastSilent].find((later, at) =>
      later && later.version > version &&
      (at === 0 || !later.saw && timeOf(review) <= timeOf(later))
    );
    review.answeredBy = answer && pin(answer);
    const approved = approvedSince.get(review.author) ?? 0;
    if (!answer && approved < version && asksForWork(review) && !sameRef(review.subject, head)) {
      head.carried.push({ ...review, version });
    }
    if (review.verdict === "approve") approvedSince.set(review.author, Math.max(approved, version));
  }
  head.carried.reverse();
}

export function asksForWork({ verdict, findings }: ReviewView): boolean {
  return verdict === "request_changes" || findings.length > 0;
}

/** Whether the turn for `leader` can do `other` as well. `inUnit` tells the unit's own versions. */
export function canJoin(other: Terms, leader: Terms, inUnit: (ref: Ref) => boolean): boolean {
  const wishes = ["assignee", "base", "profile", "model", "effort"] as const;
  return other.type === leader.type && other.after === undefined && other.inputs.some(inUnit) &&
    wishes.every((wish) => other[wish] === undefined || other[wish] === leader[wish]) &&
    other.inputs.every((ref) => inUnit(ref) || leader.inputs.some((it) => sameRef(it, ref)));
}

/**
 * The version that settles each revision request although it was made for another: one that saw
 * the request, or, for a request with no words of its own, the next one if it left no review unseen.
 */
export function joinedResults(
  requests: Map<string, Request>,
  units: UnitView[],
): Map<string, ArtifactView> {
  const artifacts = mapByUri(artifactsOf(units));
  const byKey = new Map(units.map((unit) => [unit.key, { unit, seen: firstToSee(unit) }]));
  const terms = ({ value, asked }: Request): Terms => ({
    ...value,
    after: value.waitsOn ? value.waitsOn[0]?.request : value.after,
    base: asked && pinned(artifacts, value.basedOn?.[0])?.base || value.base,
    inputs: value.basedOn ?? [],
  });
  const joined = new Map<string, ArtifactView>();

  for (const request of requests.values()) {
    const { type, basedOn = [], body = "" } = request.value;
    const from = basedOn.map((ref) => pinned(artifacts, ref)).find((it) => it?.type === type);
    if (!from) continue;
    const { unit, seen } = byKey.get(from.unit)!;
    const [next, [unseen]] = [unit.versions[from.version], headOf(unit).carried];
    const at = timeOf(request.value);
    const needless = gistOf(body).trim() === "" && next?.saw && at <= timeOf(next) &&
      !(unseen && timeOf(unseen) <= at);
    const result = seen.get(request.cid) ?? (needless ? next : undefined);
    const inUnit = (ref: Ref): boolean => pinned(artifacts, ref)?.unit === unit.key;
    if (result && canJoin(terms(request), terms(requests.get(result.request.uri)!), inUnit)) {
      joined.set(request.uri, result);
    }
  }
  return joined;
}
