import type { Actor, Write } from "../bus.ts";
import { RadialError } from "../errors.ts";
import { signingKey } from "../identity/did-key.ts";
import { nextTid } from "../records/tid.ts";
import type { Records, Ref } from "../records/types.ts";
import { collectionOf, pin, recordUri } from "../records/uri.ts";
import { isDirectoryKind } from "./directory/directory.ts";
import type { ActiveKey } from "./directory/keyring.ts";
import { ensureDevice } from "./directory/publish.ts";
import { type Envelope, seal } from "./envelope.ts";
import { admit } from "./gate.ts";
import { writePins } from "./pins.ts";
import { revocationsOver } from "./records.ts";
import { revisionAfter } from "./revision.ts";
import { termsOf } from "./revocation.ts";
import type { PrivateSpace } from "./space.ts";
import { DISMISSALS } from "./state.ts";

/** Seals records and commits them, all or none. They are on disk when it returns. */
export async function writeEnvelopes(
  space: PrivateSpace,
  actor: Actor,
  writes: Write[],
  signal?: AbortSignal,
): Promise<Ref[]> {
  for (const write of writes) check(space, write);
  if (!space.directory.authors().has(actor.did)) {
    throw new RadialError(
      `${actor.did} has no grant in this replica; ask an admin for \`radial invite\``,
    );
  }
  const dismissed = space.state.get("dismissed");
  if (dismissed) throw new RadialError(`nothing was written, as ${DISMISSALS[dismissed]}`);
  const key = await ensureDevice(space, actor, signal);
  if (space.isRevoked(key)) throw new RadialError(`nothing was written, as ${DISMISSALS.revoked}`);
  const genesis = writes.find(({ kind }) => kind === "space");
  if (genesis && space.pins().genesis === undefined) {
    const { cid } = sealerFor(space, key)(genesis, revisionAfter());
    await writePins(space.home.directory, { space: space.uri, genesis: cid, founderKey: key.key });
  }
  return space.replica.db.transaction(() => {
    const removes = writes.some(({ kind }) => kind === "removeMember");
    const revocations = removes ? revocationsOver(space).all : [];
    const refs = commit(space, key, writes);
    keepInForce(space, key, revocations);
    space.state.update("written", (count = 0) => count + 1);
    return refs;
  });
}

function commit(space: PrivateSpace, key: ActiveKey, writes: Write[]): Ref[] {
  const sealer = sealerFor(space, key);
  const envelopes: Envelope[] = [];
  const refs = writes.map((write) => {
    const uri = recordUri(key.did, write.kind, write.rkey);
    const taken = write.mode === "create" &&
      (space.replica.record(uri) ?? envelopes.find((envelope) => envelope.uri === uri));
    if (taken) return pin(taken);
    const last = envelopes.at(-1)?.rev ?? space.directory.latestRev(key.did);
    envelopes.push(sealer(write, revisionAfter(last)));
    return pin(envelopes.at(-1)!);
  });
  const verified = new Set(envelopes.map(({ id }) => id));
  const { refusals: [refusal], waiting } = admit(space, envelopes, { verified });
  if (refusal) throw refusal;
  if (waiting > 0 && envelopes.some(({ id }) => !space.store.has(id))) {
    throw new RadialError(`device ${key.id} is not published; run \`radial device publish\``);
  }
  return refs;
}

/** An admin's revocations lapse when they go, so whoever removes them takes those over. */
function keepInForce(space: PrivateSpace, key: ActiveKey, before: Envelope[]): void {
  const inForce = new Set(space.state.get("revocations")?.map(({ id }) => id));
  const terms = before.filter(({ id }) => !inForce.has(id)).map(termsOf);
  if (terms.length === 0) return;
  commit(
    space,
    key,
    terms.map((value) => ({ kind: "revokeDevice", rkey: nextTid(), value, mode: "create" })),
  );
  const undone = terms.find(({ subject, device }) =>
    !space.isRevoked({ did: subject, id: device })
  );
  if (!undone) return;
  throw new RadialError(
    `that would undo the revocation of the device ${undone.device}; ask the founder to do it`,
  );
}

function sealerFor(space: PrivateSpace, key: ActiveKey): (write: Write, rev: string) => Envelope {
  const signer = signingKey(key.seed);
  return ({ kind, rkey, value }, rev) => {
    const collection = collectionOf(kind);
    const header = { space: space.uri, did: key.did, collection, rkey, rev, device: key.id };
    return seal(header, { ...value, $type: collection }, signer);
  };
}

function check(space: PrivateSpace, { kind, value }: Write): void {
  if (isDirectoryKind(kind) || kind === "join") {
    throw new RadialError(`a ${kind} record belongs in the directory; use \`radial device\``);
  }
  if (kind === "space" && !(value as Records["space"]).private) {
    throw new RadialError(
      `${space.uri} is a private replica, and takes no public space; pass --private`,
    );
  }
  const cid = kind === "image" ? (value as Records["image"]).blob.ref.$link : undefined;
  if (cid !== undefined && !space.blobs.has(cid)) {
    throw new RadialError(`this replica lacks the blob ${cid}; run \`radial private blob add\``);
  }
}
