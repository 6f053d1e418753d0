// A request stores no state: it follows from the records that name it, and the first rule to fit
// wins. Take an implementation filed `after` a plan. It is `waiting` until that plan is approved,
// then `open`. The agent's question makes it `parked`, a reply `open` again, and an artifact `done`.
// A retraction that arrives after that changes nothing, since `done` is tried first.
import { TURNS_PER_REQUEST } from "../claims/turns.ts";
import type { Ref } from "../records/types.ts";
import { pin, sameRef } from "../records/uri.ts";
import type { Request } from "./allowance.ts";
import { standIn } from "./attempts.ts";
import { joinedResults } from "./feedback.ts";
import { byTime } from "./order.ts";
import { entryOf } from "./partition.ts";
import { wasApproved } from "./reviews.ts";
import { isBuiltInTurn } from "./rules.ts";
import { type Folding, mapByUri, pinned, type SpaceRules } from "./folding.ts";
import { repliedTo } from "./thread.ts";
import { artifactsOf, headOf, livingUnit } from "./units.ts";
import type {
  ArtifactView,
  ClaimView,
  Entry,
  MessageView,
  RequestState,
  RequestView,
  UnitView,
} from "./views.ts";

/** The requests that their authors were entitled to make, by URI, oldest first. */
export function admitRequests({ partition, rules }: Folding): Map<string, Request> {
  const admitted = partition.of("artifactRequest", ({ did, value }) => {
    if (rules.roster.isAgent(did) && (value.type !== "review" || value.assignee)) {
      return "an agent may request only an unassigned review";
    }
    return !isBuiltInTurn(value.type) && !rules.types.has(value.type) &&
      `the space has no type ${value.type}`;
  });
  // Copies, since `foldAllowances` marks them.
  return mapByUri(admitted.map((record) => ({ ...record })));
}

export function foldRequests(
  folding: Folding,
  requests: Map<string, Request>,
  units: UnitView[],
  messages: MessageView[],
): RequestView[] {
  const { partition, rules, placed } = folding;
  const artifacts = mapByUri(artifactsOf(units));
  const unitsByKey = new Map(units.map((unit) => [unit.key, unit]));
  const heads = new Map(units.map((unit) => [unit.key, headOf(unit)]));
  const written = mapByUri(partition.all());
  const terminals = terminalsOf([...artifacts.values()], messages);
  const retracted = new Set(
    [...requests.values()].filter((it) => it.retracted).map((it) => it.uri),
  );
  for (const [uri, version] of joinedResults(requests, units)) {
    if (!terminals.has(uri) && !retracted.has(uri)) terminals.set(uri, [pin(version)]);
  }
  const claims = foldClaims(folding, requests);
  const about = Map.groupBy(messages, ({ re }) => pinned(requests, re)?.uri);
  const replied = repliedTo(messages);
  const repliedByPerson = repliedTo(messages, (did) => rules.roster.isHuman(did));
  const firstAsked = new Map<string, string>();

  const headFrom = (ref: Ref | undefined): ArtifactView | undefined =>
    heads.get(pinned(artifacts, ref)?.unit ?? "");

  const ordered = [...requests.values()].sort((a, b) => byTime(entryOf(a), entryOf(b)));
  return ordered.flatMap((record): RequestView[] => {
    const { uri, did, value, asked } = record;
    const { type, assignee, subject, basedOn = [], body = "" } = value;
    const { waitsOn, task } = value;
    const after = waitsOn ? undefined : standIn(requests, value.after);
    const edges = after
      ? [{ request: after, target: placed.target }]
      : waitsOn?.map(({ request, target }) => ({ request, target }));
    // Whatever an agent names, it can have only the work revised that the allowance is for.
    const mends = asked && asked.purpose !== "occurrence";
    const mended = mends ? headFrom(terminals.get(asked.under)?.[0]) : undefined;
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
    const terminal = result && written.get(result.uri)!;
    const met = terminal
      ? !(terminal.kind === "artifact" && "inputs" in terminal.value) &&
        approvedBy(unitsByKey.get(awaited?.unit ?? ""), terminal.value.createdAt)
      : awaited?.approval === "approved" && awaited;

    let state: RequestState = "open";
    if (result) state = "done";
    else if (retracted.has(uri)) state = "retracted";
    else if (decline) state = "declined";
    else if (isHeld(rules, record)) state = "held";
    else if (unanswered.length > 0) state = "parked";
    else if (after !== undefined && !met || mends && !mended) state = "waiting";
    if (state === "parked") { for (const { flags } of unanswered) flags.push("unanswered"); }
    const question = state === "declined" ? decline : state === "parked" && unanswered[0];

    const lifecycle = rules.types.get(type)?.lifecycle;
    const living = lifecycle === "living" ? livingUnit(placed.target, type) : undefined;
    const revised = lifecycle === "versioned"
      ? mends ? mended : basedOn.map(headFrom).find((head) => head?.type === type)
      : heads.get(living ?? "");
    const { base, baseCommit } = mended?.baseCommit ? mended : value;
    const delivered = pinned(artifacts, result);
    const inputs = delivered?.inputs ?? basedOn.map(pin);
    const own = !delivered || delivered.request.uri === uri;
    if (met && own && !inputs.some((input) => sameRef(input, met))) inputs.push(pin(met));

    return [{
      ...entryOf(record),
      ...placed,
      type,
      producesCode: rules.types.get(type)?.producesCode ?? false,
      targetTitle: folding.title,
      body,
      assignee,
      subject: subject && pin(subject),
      after: edges?.[0]?.request,
      edges: edges?.length ? edges : undefined,
      startWhen: value.startWhen,
      task: task && { plan: pin(task.plan), key: task.key, title: task.title, retry: task.retry },
      guarded: asked || value.waitsOn ? true : undefined,
      asked,
      maxTurns: asked || task
        ? TURNS_PER_REQUEST * (1 + questions.filter((it) => repliedByPerson.has(it.uri)).length)
        : undefined,
      attempt: record.attempt,
      base,
      baseCommit,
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

/** Someone who has gone commissions work only if an admin retired them with it still to do. */
function isHeld({ roster, removals }: SpaceRules, { uri, did, value }: Request): boolean {
  const former = roster.former(did);
  if (former && (!former.retired || former.keeper === did)) return true;
  const at = Date.parse(value.createdAt);
  return removals.some((removal) => at < removal.at && !removal.unsettled.has(uri));
}

/** For a result that does not list its inputs: the last version approved when it was written. */
function approvedBy(unit: UnitView | undefined, time: string): ArtifactView | undefined {
  const before = ({ createdAt }: Entry): boolean => Date.parse(createdAt) <= Date.parse(time);
  return unit?.versions.findLast(({ author, reviews }) =>
    wasApproved(author, reviews.filter(before))
  );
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
      const { generation, createdAt, expiresAt, renewedAt, released = false, progress } = value;
      const lease = { generation, createdAt, expiresAt, renewedAt, released };
      return { uri, cid, author: did, ...lease, noTurn: value.noTurn, progress };
    }),
  ]));
}
