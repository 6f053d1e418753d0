import type { Actor, Write } from "../bus.ts";
import { RadialError, UnavailableError } from "../errors.ts";
import type { Accounts } from "../home.ts";
import { HttpError, SilentError } from "../identity/http.ts";
import type { Ref } from "../records/types.ts";
import { collectionOf, pin, splitUri } from "../records/uri.ts";
import type { Account } from "./account.ts";
import { cidOfRecord, recordAt } from "./records.ts";

export const MAX_WRITES = 200;
export const MAX_WRITE_BYTES = 1_000_000;

/** A write to a collection of any lexicon. */
export interface RepoWrite {
  collection: string;
  rkey: string;
  value: object;
  mode: Write["mode"];
}

export interface Written {
  /** In the order of the writes. */
  refs: Ref[];
  /** The commit that holds every one of them as given. Absent if some were there already. */
  rev?: string;
}

export function repoWrite({ kind, rkey, value, mode }: Write): RepoWrite {
  return { collection: collectionOf(kind), rkey, value, mode };
}

/** The record as it is stored: typed, and without the fields that are undefined. */
export function storedValue({ collection, value }: RepoWrite): object {
  return JSON.parse(JSON.stringify({ $type: collection, ...value }));
}

/** Writes Radial records that belong to no replica here: `agent`, `device`, a guest's comment. */
export async function writePublic(
  home: Accounts,
  actor: Actor,
  writes: Write[],
  signal?: AbortSignal,
): Promise<Ref[]> {
  return (await writeRecords(home, actor, writes.map(repoWrite), signal)).refs;
}

/** Writes in one commit. A `create` whose key is taken yields the record that is there. */
export async function writeRecords(
  home: Accounts,
  actor: Actor,
  writes: RepoWrite[],
  signal?: AbortSignal,
): Promise<Written> {
  if (writes.length > MAX_WRITES) {
    throw new RadialError(
      `${writes.length} records are over the limit of ${MAX_WRITES} for one write; split it`,
    );
  }
  const account = await home.account(actor);
  const uriOf = (write: RepoWrite): string => `at://${actor.did}/${write.collection}/${write.rkey}`;
  const existing = new Map<RepoWrite, Ref>();
  const probe = (some: RepoWrite[]): Promise<unknown> =>
    Promise.all(some.map(async (write) => {
      const found = await recordAt(account, uriOf(write), signal);
      if (found) existing.set(write, pin(found));
    }));
  const isKept = (write: RepoWrite): boolean => write.mode === "create" && existing.has(write);

  // Only a batch has to say which of its writes replace a record.
  if (writes.length > 1) await probe(writes.filter((write) => write.mode === "put"));
  let rev: string | undefined;
  for (let due = writes; due.length > 0; due = writes.filter((write) => !isKept(write))) {
    try {
      rev = await commit(account, actor, due, (write) => existing.has(write), signal);
      break;
    } catch (error) {
      // A taken key is a failed swap in a single write, and a server error in a batch. If the
      // connection was cut, the key may be taken by this very write.
      const mayBeTaken = error instanceof HttpError ||
        error instanceof UnavailableError && !(error instanceof SilentError);
      if (!mayBeTaken) throw error;
      const known = existing.size;
      await probe(due.filter((write) => !existing.has(write))).catch(() => {});
      if (existing.size === known) throw error;
    }
  }
  const refs = writes.map((write) =>
    isKept(write)
      ? existing.get(write)!
      : { uri: uriOf(write), cid: cidOfRecord(storedValue(write)) }
  );
  return { refs, rev: writes.some(isKept) ? undefined : rev };
}

export async function deleteRecord(
  home: Accounts,
  actor: Actor,
  uri: string,
  signal?: AbortSignal,
): Promise<void> {
  const { did: repo, collection, rkey } = splitUri(uri);
  await (await home.account(actor)).call("com.atproto.repo.deleteRecord", {
    json: { repo, collection, rkey },
    signal,
  });
}

/** The revision of the new commit. A PDS makes none for a write that changes nothing. */
async function commit(
  account: Account,
  actor: Actor,
  writes: RepoWrite[],
  exists: (write: RepoWrite) => boolean,
  signal?: AbortSignal,
): Promise<string | undefined> {
  const [first] = writes;
  const [nsid, input] = writes.length === 1
    ? ["com.atproto.repo.putRecord", {
      collection: first.collection,
      rkey: first.rkey,
      record: storedValue(first),
      swapRecord: first.mode === "create" ? null : undefined,
    }]
    : ["com.atproto.repo.applyWrites", {
      writes: writes.map((write) => ({
        $type: `com.atproto.repo.applyWrites#${exists(write) ? "update" : "create"}`,
        collection: write.collection,
        rkey: write.rkey,
        value: storedValue(write),
      })),
    }];
  const body = JSON.stringify({ repo: actor.did, ...input });
  const size = new TextEncoder().encode(body).length;
  if (size > MAX_WRITE_BYTES) {
    throw new RadialError(
      `the write has ${size} bytes, over a PDS's limit of ${MAX_WRITE_BYTES}; shorten it`,
    );
  }
  const headers = { "content-type": "application/json" };
  const reply = await account.call<{ commit?: { rev?: string } }>(nsid, {
    body,
    headers,
    signal,
  });
  return reply.commit?.rev;
}
