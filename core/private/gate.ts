// The one way into a private replica, for a peer's envelopes, an archive's and our own.
//
// An envelope is admitted once its author has a grant here and its signing key is known. Until then
// it waits in the quarantine, since records arrive in any order. Say Bob's goal comes first, then
// his device record, then Ann's grant to him. The first two wait. The grant lets in the device
// record, whose key lets in the goal. Only an envelope that can never be valid is rejected.
import type { KeyObject } from "node:crypto";
import { isDidKey, publicKeyOf } from "../identity/did-key.ts";
import { problemWith } from "../records/validate.ts";
import { type Device, isDirectoryKind } from "./directory/directory.ts";
import { deviceIdOf, type Envelope, IDENTITY_KEY, isSignedBy, parseEnvelope } from "./envelope.ts";
import type { Pins } from "./pins.ts";
import { applyRecords } from "./records.ts";
import { RejectedDataError } from "./rejected.ts";
import { journal } from "./snapshots.ts";
import type { PrivateSpace } from "./space.ts";

export interface Admission {
  admitted: number;
  /** How many went to the quarantine. */
  waiting: number;
  refusals: RejectedDataError[];
}

export interface AdmitOptions {
  /** Ids whose signatures are known to be good. */
  verified?: Set<string>;
  /** Authors whose quarantined envelopes get another try. */
  retry?: string[];
  /** What becomes of those that must wait. `keep` exempts them from the quarantine's limits. */
  waiting?: "quarantine" | "keep" | "drop";
  /** False for envelopes that come from the journal. */
  journal?: boolean;
}

/** Finds the key that must have signed an envelope, if that key is published. */
export class Signers {
  private readonly published: Map<string, string>;
  private readonly parsed = new Map<string, KeyObject | undefined>();

  constructor(devices: Device[]) {
    this.published = new Map(devices.map(({ did, id, key }) => [did + id, key]));
  }

  keyOf({ did, device }: Envelope): KeyObject | undefined {
    const key = device === IDENTITY_KEY ? did : this.published.get(did + device);
    if (key === undefined) return undefined;
    if (!this.parsed.has(key)) this.parsed.set(key, publicKeyOf(key));
    return this.parsed.get(key);
  }
}

export function parseAll(
  batch: Uint8Array[],
): { envelopes: Envelope[]; refusals: RejectedDataError[] } {
  const envelopes = [];
  const refusals = [];
  for (const bytes of batch) {
    try {
      envelopes.push(parseEnvelope(bytes));
    } catch (error) {
      if (!(error instanceof RejectedDataError)) throw error;
      refusals.push(error);
    }
  }
  return { envelopes, refusals };
}

/** Whom an envelope's grant names, if it holds a valid one. */
export function granteeOf({ kind, value }: Envelope): string | undefined {
  if (kind !== "addMember" || problemWith(kind, value) !== undefined) return undefined;
  return value.subject as string;
}

/** Stores envelopes and their records in one transaction. What is admitted is a function of the set. */
export function admit(
  space: PrivateSpace,
  offered: Envelope[],
  options: AdmitOptions = {},
): Admission {
  const { store, directory, quarantine, replica } = space;
  const pins = space.pins();
  return replica.db.transaction(() => {
    const authors = directory.authors();
    const revs = new Map<string, string>();
    const admitted: Envelope[] = [];
    const refusals: RejectedDataError[] = [];
    const decided = store.held(offered.map(({ id }) => id));
    const waiting = new Map<string, Envelope>();
    let signers = new Signers(directory.devices());

    for (let queue = [...offered, ...quarantine.by(options.retry ?? [])]; queue.length > 0;) {
      const unblocked = new Set<string>();
      for (const envelope of queue) {
        const { id, did, rev } = envelope;
        if (decided.has(id)) continue;
        const key = authors.has(did) ? signers.keyOf(envelope) : undefined;
        const refusal = misplaced(envelope, space.uri) ??
          (key && unauthentic(envelope, key, pins, options.verified));
        if (!refusal && !key) {
          waiting.set(id, envelope);
          continue;
        }
        decided.add(id);
        waiting.delete(id);
        if (refusal) {
          refusals.push(refusal);
          continue;
        }
        admitted.push(envelope);
        if (rev > (revs.get(did) ?? "")) revs.set(did, rev);
        const grantee = granteeOf(envelope);
        if (grantee !== undefined && !authors.has(grantee)) {
          authors.add(grantee);
          revs.set(grantee, "");
          unblocked.add(grantee);
        } else if (envelope.device === IDENTITY_KEY) {
          directory.put(envelope);
          signers = new Signers(directory.devices());
          unblocked.add(did);
        }
      }
      const again = [...waiting.values()].filter(({ did }) => unblocked.has(did));
      queue = [...again, ...quarantine.by([...unblocked])];
    }

    quarantine.remove([...decided]);
    if (options.waiting !== "drop") {
      const offeredIds = new Set(waiting.size > 0 ? offered.map(({ id }) => id) : []);
      const newcomers = [...waiting.values()].filter(({ id }) => offeredIds.has(id));
      quarantine.add(newcomers, { kept: options.waiting === "keep" });
    }
    if (admitted.length > 0) {
      store.add(admitted);
      directory.noteAuthors(revs);
      applyRecords(space, admitted);
      if (options.journal !== false) replica.db.afterCommit(() => journal(space, admitted));
    }
    space.remember(refusals);
    return { admitted: admitted.length, waiting: waiting.size, refusals };
  });
}

/** What is wrong whoever signed it. */
function misplaced(envelope: Envelope, space: string): RejectedDataError | undefined {
  const { uri, did, kind, value, device } = envelope;
  const named = kind === "space" ? uri : value.space ?? space;
  if (envelope.space !== space || named !== space) {
    return new RejectedDataError("other-space envelope", `${uri} does not belong to ${space}`);
  }
  // A key that a device key published would vouch for itself.
  const selfSigned = device === IDENTITY_KEY;
  if (kind === "join" || isDirectoryKind(kind) !== selfSigned || (selfSigned && !isDidKey(did))) {
    return new RejectedDataError(
      "malformed envelope",
      `${uri} is signed with the wrong kind of key`,
    );
  }
}

function unauthentic(
  envelope: Envelope,
  key: KeyObject,
  { space, genesis, founderKey = "" }: Pins,
  verified: Set<string> | undefined,
): RejectedDataError | undefined {
  const { id, uri, cid, device } = envelope;
  if (!verified?.has(id) && !isSignedBy(envelope, key)) {
    return new RejectedDataError(
      "forged or altered envelope",
      `${uri} does not match its signature`,
    );
  }
  if (uri !== space) return undefined;
  if (cid !== genesis) {
    return new RejectedDataError(
      "second genesis",
      `${uri} is pinned to ${genesis}, and this one is ${cid}`,
    );
  }
  if (device !== deviceIdOf(founderKey)) {
    return new RejectedDataError(
      "founder key mismatch",
      `${uri} is not signed by the key in the ticket`,
    );
  }
}
