import { granteeOf, Signers } from "./gate.ts";
import { reapply } from "./records.ts";
import type { PrivateSpace } from "./space.ts";

/**
 * After a device record has gone, leaves the replica as a new one would be: without what that key
 * signed, or what only its grants let in. Those envelopes are kept, and return if the record does.
 * Call in a transaction.
 */
export function withdrawUnpublished(space: PrivateSpace): void {
  const { store } = space;
  const signers = new Signers(space.directory.devices());
  const grants = store.select((envelope) => !!granteeOf(envelope) && !!signers.keyOf(envelope));
  const authors = new Set([space.founder]);
  for (const author of authors) {
    for (const grant of grants) if (grant.did === author) authors.add(granteeOf(grant)!);
  }
  const gone = store.select((envelope) => !authors.has(envelope.did) || !signers.keyOf(envelope));
  space.directory.keepAuthors(authors);
  store.remove(gone.map(({ id }) => id));
  space.quarantine.add(gone, { kept: true });
  reapply(space, gone.map(({ uri }) => uri));
}
