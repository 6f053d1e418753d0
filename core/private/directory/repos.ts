// The directory of an atproto account is in its public repo.
import pLimit from "p-limit";
import type { SyncReport } from "../../bus.ts";
import { messageOf } from "../../errors.ts";
import type { Home } from "../../home.ts";
import { isDidKey } from "../../identity/did-key.ts";
import { GoneError } from "../../identity/resolve.ts";
import { latestRevision, listRecords } from "../../pds/records.ts";
import { collectionOf, splitUri } from "../../records/uri.ts";
import { admit } from "../gate.ts";
import { reconsiderRevocations } from "../records.ts";
import type { PrivateSpace } from "../space.ts";
import { withdrawUnpublished } from "../withdraw.ts";
import { DIRECTORY_KINDS, type DirectoryRecord } from "./directory.ts";

const CONCURRENT_READS = 8;
const READ_TIMEOUT_MS = 15_000;

export async function readDirectory(
  home: Home,
  did: string,
  signal?: AbortSignal,
): Promise<DirectoryRecord[]> {
  const lists = await Promise.all(DIRECTORY_KINDS.map(async (kind) => {
    const records = await listRecords(home, did, collectionOf(kind), signal);
    return records.map(({ uri, value }) => ({ kind, rkey: splitUri(uri).rkey, value }));
  }));
  return lists.flat();
}

/** Brings one account's devices up to date, at the cost of one request if nothing has changed. */
export async function readRepo(
  space: PrivateSpace,
  did: string,
  signal?: AbortSignal,
): Promise<void> {
  const { home, directory, replica } = space;
  const rev = await latestRevision(home, did, signal);
  if (rev === directory.repoRev(did)) return;
  const records = await readDirectory(home, did, signal);
  signal?.throwIfAborted();
  replica.db.transaction(() => {
    // Another process may have read a later state meanwhile.
    if (rev < (directory.repoRev(did) ?? "")) return;
    const keys = (): string[] => directory.devices().map((device) => device.did + device.id);
    const before = keys();
    directory.replace(did, rev, records);
    if (!new Set(keys()).isSupersetOf(new Set(before))) withdrawUnpublished(space);
    admit(space, [], { retry: [did] });
    if (space.state.get("revocations")) reconsiderRevocations(space);
  });
}

/** Reads several, and then the accounts that their grants bring in. A failure loses nothing. */
export async function readRepos(
  space: PrivateSpace,
  dids: Iterable<string>,
  signal: AbortSignal,
): Promise<SyncReport["failures"]> {
  const failures: SyncReport["failures"] = [];
  const known = space.directory.authors();
  for (let next = [...dids]; next.length > 0 && !signal.aborted;) {
    await pLimit(CONCURRENT_READS).map(next.filter((did) => !isDidKey(did)), (did) => {
      const bounded = AbortSignal.any([signal, AbortSignal.timeout(READ_TIMEOUT_MS)]);
      return readRepo(space, did, bounded).catch((error) => {
        if (error instanceof GoneError) space.directory.noteGone(did);
        failures.push({ did, reason: messageOf(error) });
      });
    });
    next = signal.aborted ? [] : [...space.directory.authors().difference(known)];
    for (const did of next) known.add(did);
  }
  return failures;
}
