// An allowance is a row of numbered slots that a person has signed, and each slot is one request.
//
// Say Ann's request allows two fix-ups, and its checks fail. The agents of Ben and Cy, not having read
// each other, both write an `ask` for slot 1. The request is named after the slot, so they have opened
// the same one, and claim it as they would any other. An ask that arrives later, however it is dated,
// opens nothing new and displaces no turn. An ask for slot 3 is left out. Nothing is counted by time,
// so no race, crash or faulty agent can get more requests than there are slots.
//
// The request is Ann's, on her terms. An ask carries no text, and its request grants no allowance of
// its own unless it is the run of a schedule.
import { slotRef } from "../records/slot.ts";
import type { Records, Stored } from "../records/types.ts";
import { pin, sameRef } from "../records/uri.ts";
import type { Folding } from "./folding.ts";
import type {
  AllowanceView,
  Ask,
  Asked,
  Attempt,
  Purpose,
  RequestView,
  TargetView,
} from "./views.ts";

/** A request's record, or what stands for one in a slot. */
export interface Request extends Stored<"artifactRequest"> {
  asked?: Asked;
  attempt?: Attempt;
  retracted?: boolean;
}

/** Adds to `requests` those that agents have asked for, and marks the retracted ones. */
export function foldAllowances(folding: Folding, requests: Map<string, Request>): AllowanceView[] {
  const { partition, rules: { roster }, placed: { target } } = folding;
  // Of any member, so that a used slot stays used if a change of grants makes its asker a human.
  const asks = Map.groupBy(
    partition.of("ask"),
    ({ value }) => `${value.under.uri} ${value.purpose}`,
  );
  const retractions = Map.groupBy(partition.of("retractRequest"), ({ value }) => value.request);
  const allowances: AllowanceView[] = [];

  const isRetracted = ({ uri, did: owner }: Request): boolean => {
    const records = retractions.get(uri) ?? [];
    retractions.delete(uri);
    return records.filter((record) => {
      const reason = roster.notOwner(record.did, owner, "request");
      if (reason) partition.reject(record, reason);
      return !reason;
    }).length > 0;
  };

  /** `signed` has the terms of the work, and says whether it is retracted. */
  const grant = (signed: Request, purpose: Purpose, turns: number | undefined): void => {
    if (!turns || !roster.isHuman(signed.did)) return;
    const { type, assignee, profile, model, effort } = signed.value;
    const allowance: AllowanceView = {
      under: pin(signed),
      target,
      purpose,
      signer: signed.did,
      terms: { type, assignee, profile, model, effort },
      turns,
      used: 0,
      withdrawn: signed.retracted === true || !roster.member(signed.did),
    };
    allowances.push(allowance);
    for (const ask of asks.get(`${signed.uri} ${purpose}`) ?? []) {
      const { under, slot } = ask.value;
      if (!sameRef(under, signed)) partition.reject(ask, "its allowance has been rewritten");
      else if (slot > turns) partition.reject(ask, `its allowance ends at turn ${turns}`);
      else {
        allowance.used = Math.max(allowance.used, slot);
        const request = requestIn(signed, ask, allowance);
        if (!requests.has(request.uri)) requests.set(request.uri, request);
      }
    }
    asks.delete(`${signed.uri} ${purpose}`);
  };

  const schedules = partition.of(
    "schedule",
    ({ did, value: { type } }) =>
      !roster.isHuman(did) && "its author is not a person" ||
      type !== "answer" && !folding.rules.types.has(type) && `the space has no type ${type}`,
  );
  for (const { value, ...entry } of schedules) {
    // Only what a schedule defines: a record may carry any other field, unchecked.
    const { space, goal, project, type, assignee, folder, base, body, allowance } = value;
    const { profile, model, effort, createdAt } = value;
    const terms = { type, assignee, folder, base, body, allowance, profile, model, effort };
    const signed: Request = {
      ...entry,
      kind: "artifactRequest",
      value: { space, goal, project, ...terms, createdAt },
    };
    grant({ ...signed, retracted: isRetracted(signed) }, "occurrence", value.runs);
  }
  // This also visits the requests that `grant` adds.
  for (const request of requests.values()) {
    if (isRetracted(request)) request.retracted = true;
    grant(request, "fixUp", request.value.allowance?.fixUps);
    grant(request, "update", request.value.allowance?.updates);
  }
  for (const ask of [...asks.values()].flat()) partition.reject(ask, "no person has allowed it");
  for (const stray of [...retractions.values()].flat()) {
    partition.reject(stray, "its request is unknown");
  }
  return allowances;
}

function requestIn(
  signed: Request,
  { id, did: by, value: ask }: Stored<"ask">,
  { terms, withdrawn }: AllowanceView,
): Request {
  const { purpose, slot, basedOn, occurrence } = ask;
  // Dated before what allows it, it could be held by a removal that has nothing to do with it.
  const { createdAt } = Date.parse(ask.createdAt) < Date.parse(signed.value.createdAt)
    ? signed.value
    : ask;
  const { space, goal, project, base, baseCommit, folder } = signed.value;
  const value: Records["artifactRequest"] = purpose === "occurrence"
    ? { ...signed.value, createdAt }
    : { ...terms, space, goal, project, base, baseCommit, folder, basedOn, createdAt };
  return {
    ...slotRef(ask),
    id,
    did: signed.did,
    kind: "artifactRequest",
    value,
    asked: { under: signed.uri, purpose, slot, occurrence, by },
    retracted: withdrawn,
  };
}

/** The allowance that covers a request's result: its own, or else the one that it came under. */
export function allowanceFor(
  { allowances }: Pick<TargetView, "allowances">,
  { uri, asked }: Pick<RequestView, "uri" | "asked">,
  purpose: Purpose,
): AllowanceView | undefined {
  const signed = asked && asked.purpose !== "occurrence" ? asked.under : uri;
  return allowances.find((it) => it.under.uri === signed && it.purpose === purpose);
}

/** The allowance's next turn, unless it is spent or withdrawn. */
export function nextAsk(
  allowance: AllowanceView | undefined,
  details: Pick<Ask, "basedOn" | "occurrence">,
): Ask | undefined {
  if (!allowance || allowance.withdrawn || allowance.used >= allowance.turns) return undefined;
  const { under, target, purpose, terms, used } = allowance;
  const slot = { under, purpose, slot: used + 1 };
  return { ...slot, ...details, target, terms, request: slotRef(slot) };
}
