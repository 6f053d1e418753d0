import * as CBOR from "@atcute/cbor";
import * as CID from "@atcute/cid";
import { RadialError } from "../errors.ts";
import type { Accounts } from "../home.ts";
import { HttpError } from "../identity/http.ts";
import type { Ref } from "../records/types.ts";
import { splitUri } from "../records/uri.ts";
import { atHost, type Host, xrpc } from "./xrpc.ts";

const PAGE_SIZE = 100;
const MAX_PAGES = 100;
const MAX_PAGE_BYTES = 16 * 1024 * 1024;

/** A record of any lexicon, in JSON form. It matches its CID, and is not otherwise validated. */
export interface PublicRecord extends Ref {
  value: Record<string, unknown>;
}

export function cidOfRecord(value: unknown): string {
  return CID.toString(CID.createSync(CID.CODEC_DCBOR, CBOR.encode(value)));
}

/** The current version of a record in anyone's repo, if there is one. */
export async function findRecord(
  home: Accounts,
  uri: string,
  signal?: AbortSignal,
): Promise<PublicRecord | undefined> {
  const { did } = splitUri(uri);
  return await atHost(home, did, signal, (host) => recordAt(host, uri, signal));
}

/** Like `findRecord`, but the record must exist, and be the version `cid` if that is given. */
export async function fetchRecord(
  home: Accounts,
  uri: string,
  { cid, signal }: { cid?: string; signal?: AbortSignal } = {},
): Promise<PublicRecord> {
  const record = await findRecord(home, uri, signal);
  if (!record) throw new RadialError(`there is no public record ${uri}; check the reference`);
  if (cid !== undefined && record.cid !== cid) {
    throw new RadialError(
      `${uri} is not at version ${cid}; read it again, and pin #${record.cid} if it still fits`,
    );
  }
  return record;
}

export async function recordAt(
  { pds, trusted }: Pick<Host, "pds" | "trusted">,
  uri: string,
  signal?: AbortSignal,
): Promise<PublicRecord | undefined> {
  const { did: repo, collection, rkey } = splitUri(uri);
  let record: PublicRecord;
  try {
    const params = { repo, collection, rkey };
    record = await xrpc(pds, "com.atproto.repo.getRecord", { params, trusted, signal });
  } catch (error) {
    if (error instanceof HttpError && error.code === "RecordNotFound") return undefined;
    throw error;
  }
  if (!matchesCid(record)) {
    throw new RadialError(
      `${pds} served ${uri} with contents that do not match its CID; tell its operator`,
    );
  }
  return { uri, cid: record.cid, value: record.value };
}

/** Every record of one collection, or only its latest page. One that does not match its CID is left out. */
export function listRecords(
  home: Accounts,
  did: string,
  collection: string,
  signal?: AbortSignal,
  { latestOnly = false } = {},
): Promise<PublicRecord[]> {
  return atHost(home, did, signal, async ({ pds, trusted }) => {
    const found: PublicRecord[] = [];
    let cursor: string | undefined;
    for (let pages = 0; pages <= MAX_PAGES; pages++) {
      const params = { repo: did, collection, limit: PAGE_SIZE, cursor };
      const page = await xrpc<{ records: PublicRecord[]; cursor?: string }>(
        pds,
        "com.atproto.repo.listRecords",
        { params, trusted, maxBytes: MAX_PAGE_BYTES, signal },
      );
      if (!Array.isArray(page.records)) {
        throw new RadialError(`${pds} sent no list of records; tell its operator`);
      }
      found.push(
        ...page.records.slice(0, PAGE_SIZE).filter((record) =>
          matchesCid(record) && String(record.uri).startsWith(`at://${did}/${collection}/`)
        ),
      );
      cursor = page.cursor;
      // A server may send a short page before the last.
      if (latestOnly || !cursor || page.records.length === 0) return found;
    }
    throw new RadialError(
      `${did} has over ${
        MAX_PAGES * PAGE_SIZE
      } ${collection} records, which is the limit; its owner must delete some`,
    );
  });
}

/** Changes whenever anything in the repo does. */
export function latestRevision(home: Accounts, did: string, signal?: AbortSignal): Promise<string> {
  return atHost(home, did, signal, async (host) => (await latestCommit(host, did, signal)).rev);
}

export async function latestCommit(
  { pds, trusted }: Host,
  did: string,
  signal?: AbortSignal,
): Promise<{ cid: string; rev: string }> {
  const call = { params: { did }, trusted, signal };
  const { cid, rev } = await xrpc<Record<string, unknown>>(
    pds,
    "com.atproto.sync.getLatestCommit",
    call,
  );
  return { cid: String(cid), rev: String(rev) };
}

function matchesCid(record: PublicRecord): boolean {
  try {
    return record.value instanceof Object && cidOfRecord(record.value) === record.cid;
  } catch {
    return false;
  }
}
