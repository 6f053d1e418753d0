// Turns admitted envelopes into the replica's records. Call each of these in a transaction.
import { collectionOf, splitUri } from "../records/uri.ts";
import type { Kind } from "../records/types.ts";
import { problemWith } from "../records/validate.ts";
import { type Envelope, IDENTITY_KEY, parseEnvelope } from "./envelope.ts";
import { canFork, type Forks, forksAmong, placeOf, redirected } from "./forks.ts";
import { Revocations, revocationsInForce, STANDING_KINDS, termsOf } from "./revocation.ts";
import type { PrivateSpace } from "./space.ts";

const ABOVE_EVERY_REVISION = "~";

/** For envelopes that have just been stored. */
export function applyRecords(space: PrivateSpace, envelopes: Envelope[]): void {
  const forked = newlyForked(space, envelopes);
  put(space, envelopes);
  reapply(space, forked);
  const anyRevoked = space.state.get("revocations") !== undefined;
  const bears = ({ kind, value }: Envelope): boolean =>
    kind === "revokeDevice" ||
    anyRevoked && (STANDING_KINDS.includes(kind as Kind) || kind === "device" || !!value.retired);
  if (envelopes.some(bears)) reconsiderRevocations(space);
}

/** Makes the records at these URIs what a new replica with the same envelopes would have. */
export function reapply(space: PrivateSpace, uris: string[]): void {
  if (uris.length === 0) return;
  const { store, state, replica } = space;
  const touched = new Set(uris);
  const held = (): Envelope[] =>
    store.select(({ uri }) => touched.has(uri), [...touched].map((uri) => splitUri(uri).rkey));
  let envelopes = held();

  const before = state.get("forks") ?? {};
  const found = forksAmong(envelopes, revocationsOver(space, envelopes).counts);
  const moving = [...touched].filter((uri) => uri in before || uri in found);
  if (moving.length > 0) {
    const others = Object.entries(before).filter(([uri]) => !touched.has(uri));
    state.set("forks", { ...Object.fromEntries(others), ...found });
    const mentions = ({ value }: Envelope): boolean => {
      const text = JSON.stringify(value);
      return moving.some((uri) => text.includes(uri));
    };
    for (const { uri } of store.select(mentions, moving)) touched.add(uri);
    envelopes = held();
  }
  const places = [...touched].flatMap((uri) => [uri, ...placesOf(before, uri)]);
  replica.withdraw([...new Set(places)].map((uri) => ({ uri, rev: ABOVE_EVERY_REVISION })));
  put(space, envelopes);
}

/** Works out which revocations are in force, and applies any difference. */
export function reconsiderRevocations(space: PrivateSpace): void {
  const { store, state, directory, founder } = space;
  const standing = store.select(
    ({ kind }) => STANDING_KINDS.includes(kind as Kind),
    STANDING_KINDS.map(collectionOf),
  );
  const before = state.get("revocations");
  if (!before && !standing.some(({ kind }) => kind === "revokeDevice")) return;
  const after = revocationsInForce(founder, standing, directory.devices()).map((envelope) => {
    const { subject, device } = termsOf(envelope);
    return { id: envelope.id, subject, device };
  });
  state.set("revocations", after);
  const both = new Set(before?.map(({ id }) => id)).intersection(
    new Set(after.map(({ id }) => id)),
  );
  const changed = new Set(
    [...before ?? [], ...after].filter(({ id }) => !both.has(id)).map(({ device }) => device),
  );
  if (changed.size === 0) return;
  const signed = store.select(({ device }) => changed.has(device), [...changed]);
  reapply(space, signed.map(({ uri }) => uri));
}

/** Those in force against the devices that signed `envelopes`, or against any. */
export function revocationsOver(space: PrivateSpace, envelopes?: Envelope[]): Revocations {
  const signers = envelopes && new Set(envelopes.map(({ device }) => device));
  const ids = (space.state.get("revocations") ?? [])
    .filter(({ device }) => signers?.has(device) ?? true).map(({ id }) => id);
  return new Revocations(
    ids.length > 0 ? [...space.store.read(ids)].flat().map(parseEnvelope) : [],
  );
}

function put(space: PrivateSpace, envelopes: Envelope[]): void {
  const forks = space.state.get("forks");
  const { counts } = revocationsOver(space, envelopes);
  const counting = envelopes.filter((it) => it.device !== IDENTITY_KEY && counts(it));
  // One that is void leaves an empty row, by which a later one at its URI is known for a fork.
  const deletes = envelopes.filter((it) => canFork(it) && !counts(it))
    .map(({ uri }) => ({ uri, rev: "" }));
  const puts = !forks ? counting : counting.map((envelope) => (
    { ...envelope, uri: placeOf(forks, envelope), value: redirected(forks, envelope.value) }
  ));
  space.replica.apply({ puts, deletes }, problemWith);
}

function placesOf(forks: Forks, uri: string): string[] {
  return forks[uri]?.map((cid) => placeOf(forks, { uri, cid })) ?? [];
}

/** The URIs at which these may meet another record, held or among themselves. */
function newlyForked(space: PrivateSpace, envelopes: Envelope[]): string[] {
  const arrived = envelopes.filter(canFork);
  if (arrived.length === 0) return [];
  const cids = new Map(space.replica.db.json<[string, string | null]>(
    "SELECT json_array(uri, cid) AS json FROM records WHERE uri IN (SELECT value FROM json_each(?))",
    [JSON.stringify(arrived.map(({ uri }) => uri))],
  ));
  const forks = space.state.get("forks") ?? {};
  const forked = new Set<string>();
  for (const { uri, cid } of arrived) {
    if (uri in forks || (cids.has(uri) && cids.get(uri) !== cid)) forked.add(uri);
    cids.set(uri, cid);
  }
  return [...forked];
}
