import { isKind, problemWith } from "../records/validate.ts";
import { storeAgain, unknownRecords } from "../replica/unknown.ts";
import { type Envelope, parseEnvelope } from "./envelope.ts";
import { applyRecords, granteeOf, Signers } from "./gate.ts";
import type { PrivateSpace } from "./space.ts";

/**
 * After a device record has gone, leaves the replica as a new one would be: without what that key
 * signed, or what only its grants let in. Those envelopes are kept, and return if the record does.
 * Call in a transaction.
 */
export function withdrawUnpublished(space: PrivateSpace): void {
  const signers = new Signers(space.directory.devices());
  const grants = select(space, (envelope) => !!granteeOf(envelope) && !!signers.keyOf(envelope));
  const authors = new Set([space.founder]);
  for (const author of authors) {
    for (const grant of grants) if (grant.did === author) authors.add(granteeOf(grant)!);
  }
  const gone = select(space, (envelope) => !authors.has(envelope.did) || !signers.keyOf(envelope));
  space.directory.keepAuthors(authors);
  space.store.remove(gone.map(({ id }) => id));
  space.quarantine.add(gone, { kept: true });

  const uris = new Set(gone.map(({ uri }) => uri));
  space.replica.withdraw(gone);
  applyRecords(space, select(space, ({ uri }) => uris.has(uri)));
}

/** Gives the replica the records that an earlier version stored without knowing their collection. */
export function applyNewlyKnown(space: PrivateSpace): void {
  const known = unknownRecords(space.replica).filter(({ kind }) => isKind(kind));
  if (known.length === 0) return;
  const uris = new Set(known.map(({ uri }) => uri));
  storeAgain(space.replica, select(space, ({ uri }) => uris.has(uri)), problemWith);
}

function select(space: PrivateSpace, wanted: (envelope: Envelope) => boolean): Envelope[] {
  return [...space.store.read([""]).flatMap((batch) => batch.map(parseEnvelope).filter(wanted))];
}
