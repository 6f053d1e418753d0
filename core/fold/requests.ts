// A request stores no state: it follows from the records that name it, and the first rule to fit
// wins. Take an implementation filed `after` a plan. It is `waiting` until that plan is approved,
// then `open`. The agent's question makes it `parked`, a reply `open` again, and an artifact `done`.
// A retraction that arrives after that changes nothing, since `done` is tried first.
import type { Ref, Stored } from "../records/types.ts";
import { pin, sameRef } from "../records/uri.ts";
import { entryOf } from "./partition.ts";
import { isBuiltInTurn } from "./rules.ts";
import { type Folding, mapByUri, pinned } from "./folding.ts";
import { repliedTo } from "./thread.ts";
import { artifactsOf, headOf, livingUnit } from "./units.ts";
import type {
  ArtifactView,
  ClaimView,
  MessageView,
  RequestState,
  RequestView,
  UnitView,
} from "./views.ts";

type Request = Stored<"artifactRequest">;

/** The requests that their authors were entitled to make, by URI, oldest first. */
export function admitRequests({ partition, rules }: Folding): Map<string, Request> {
  return mapByUri(partition.of("artifactRequest", ({ did, value }) => {
    if (rules.roster.isAgent(did) && (value.type !== "review" || value.assignee)) {
      return "an agent may request only an unassigned review";
    }
    return !isBuiltInTurn(value.type) && !rules.types.has(value.type) &&
      `the space has no type ${value.type}`;
  }));
}

export function foldRequests(
  folding: Folding,
  requests: Map<string, Request>,
  units: UnitView[],
  messages: MessageView[],
): RequestView[] {
  const { partition, rules, placed } = folding;
  const artifacts = mapByUri(artifactsOf(units));
  const heads = new Map(units.map((unit) => [unit.key, headOf(unit)]));
  const terminals = terminalsOf([...artifacts.values()], messages);
  const retracted = new Set(
    partition.of(
      "retractRequest",
      ({ did, value }) => rules.roster.notOwner(did, requests.get(value.request)?.did, "request"),
    ).map(({ value }) => value.request),
  );
  const claims = foldClaims(folding, requests);
  const about = Map.groupBy(messages, ({ re }) => pinned(requests, re)?.uri);
  const replied = repliedTo(messages);
  const firstAsked = new Map<string, string>();

  const headFrom = (ref: Ref | undefined): ArtifactView | undefined =>
    heads.get(pinned(artifacts, ref)?.unit ?? "");

  return [...requests.values()].flatMap((record): RequestView[] => {
    const { uri, did, value } = record;
    const { type, assignee, subject, after, basedOn = [], body = "" } = value;
    if (type === "review" && !pinned(artifacts, subject)) {
      partition.reject(record, "its subject is unknown or has been rewritten");
      return [];
    }
    let supersededBy: string | undefined;
    if (rules.roster.isAgent(did)) {
      supersededBy = firstAsked.get(subject!.cid);
      if (!supersededBy) firstAsked.set(subject!.cid, uri);
    }

    const [result, ...duplicates] = terminals.get(uri) ?? [];
    const decline = about.get(uri)?.find(({ flags }) => flags.includes("declined"));
    const questions = about.get(uri)?.filter(({ flags }) => flags.includes("question")) ?? [];
    const unanswered = questions.filter((question) => !replied.has(question.uri));
    const awaited = after === undefined ? undefined : headFrom(terminals.get(after)?.[0]);
    const met = awaited?.approval === "approved" ? pin(awaited) : undefined;

    const at = Date.parse(value.createdAt);
    let state: RequestState = "open";
    if (result) state = "done";
    else if (retracted.has(uri)) state = "retracted";
    else if (decline) state = "declined";
    else if (rules.removals.some((r) => at < r.at && !r.unsettled.has(uri))) state = "held";
    else if (unanswered.length > 0) state = "parked";
    else if (after !== undefined && !met) state = "waiting";
    if (state === "parked") { for (const { flags } of unanswered) flags.push("unanswered"); }
    const question = state === "declined" ? decline : state === "parked" && unanswered[0];

    const lifecycle = rules.types.get(type)?.lifecycle;
    const living = lifecycle === "living" ? livingUnit(placed.target, type) : undefined;
    const revised = lifecycle === "versioned"
      ? basedOn.map(headFrom).find((head) => head?.type === type)
      : heads.get(living ?? "");
    const delivered = pinned(artifacts, result);
    const inputs = basedOn.map(pin);
    if (met && !inputs.some((input) => sameRef(input, met))) inputs.push(met);

    return [{
      ...entryOf(record),
      ...placed,
      type,
      producesCode: rules.types.get(type)?.producesCode ?? false,
      targetTitle: folding.title,
      body,
      assignee,
      subject: subject && pin(subject),
      after,
      base: value.base,
      baseCommit: value.baseCommit,
      profile: value.profile,
      model: value.model,
      effort: value.effort,
      state,
      ended: folding.ended,
      inputs,
      revises: delivered ? delivered.prev : revised && pin(revised),
      unit: delivered?.unit ?? living ?? revised?.unit ?? uri,
      result,
      duplicates,
      question: question ? pin(question) : undefined,
      round: questions.length - unanswered.length,
      supersededBy,
      folder: value.folder,
      claims: claims.get(uri) ?? [],
    }];
  });
}

/** The terminal records of each request, the one that counts first. */
function terminalsOf(artifacts: ArtifactView[], messages: MessageView[]): Map<string, Ref[]> {
  const terminals = new Map<string, Ref[]>();
  const add = (request: Ref | undefined, record: Ref): void => {
    if (!request) return;
    if (!terminals.has(request.uri)) terminals.set(request.uri, []);
    terminals.get(request.uri)!.push(pin(record));
  };
  for (const artifact of artifacts) {
    add(artifact.request, artifact);
    for (const review of artifact.reviews) add(review.request, review);
  }
  for (const message of messages) add(message.answers, message);
  return terminals;
}

function foldClaims(
  { partition, rules }: Folding,
  requests: Map<string, Request>,
): Map<string, ClaimView[]> {
  const claims = partition.of(
    "claim",
    (record) =>
      rules.roster.notAgent(record) ||
      !pinned(requests, record.value.request) && "its request is unknown or has been rewritten",
  );
  const byRequest = Map.groupBy(claims, ({ value }) => value.request.uri);
  return new Map([...byRequest].map(([request, records]) => [
    request,
    records.map(({ uri, cid, did, value }) => {
      const { generation, createdAt, expiresAt, renewedAt, released = false } = value;
      return { uri, cid, author: did, generation, createdAt, expiresAt, renewedAt, released };
    }),
  ]));
}
