import { decodeRecord } from "./commit.ts";
import type { Download } from "./download.ts";

/** A PDS refuses a larger record, so one that arrives all the same is not decoded. */
const MAX_RECORD_BYTES = 1_000_000;
const KEY = /^[a-zA-Z0-9.-]+\/[\w.:~-]{1,512}$/;

/** A record under a commit that its author signed. `value` is in JSON form, and not validated. */
export interface VerifiedRecord {
  uri: string;
  cid: string;
  rev: string;
  value: unknown;
}

/** Loads the records that a tree names, as key to CID. */
export async function loadRecords(
  download: Download,
  rev: string,
  leaves: Map<string, string>,
): Promise<VerifiedRecord[]> {
  const entries = [...leaves].filter(([key]) => KEY.test(key));
  const blocks = await download.load(entries.map(([, cid]) => cid));
  // Keys may share a block, which is decoded once.
  const values = new Map<string, unknown>();
  return entries.map(([key, cid], i) => {
    if (!values.has(cid)) {
      values.set(cid, blocks[i].length > MAX_RECORD_BYTES ? null : decodeRecord(blocks[i]));
    }
    return { uri: `at://${download.did}/${key}`, cid, rev, value: values.get(cid) };
  });
}
