import * as CID from "@atcute/cid";
import type { Actor } from "../bus.ts";
import { RadialError } from "../errors.ts";
import type { Accounts } from "../home.ts";
import { request } from "../identity/http.ts";
import type { BlobRef } from "../records/types.ts";
import { atHost, xrpcUrl } from "./xrpc.ts";

export const MAX_BLOB_BYTES = 5 * 1024 * 1024;

/** The PDS keeps the blob only if a record soon names it. */
export async function uploadBlob(
  home: Accounts,
  actor: Actor,
  bytes: Uint8Array,
  mimeType: string,
  signal?: AbortSignal,
): Promise<BlobRef> {
  if (bytes.length > MAX_BLOB_BYTES) {
    throw new RadialError(
      `the file has ${bytes.length} bytes, over the limit of ${MAX_BLOB_BYTES}; make it smaller`,
    );
  }
  const account = await home.account(actor);
  const { blob } = await account.call<{ blob?: BlobRef }>("com.atproto.repo.uploadBlob", {
    body: bytes,
    headers: { "content-type": mimeType },
    signal,
  });
  if (blob?.ref?.$link !== cidOfBlob(bytes)) {
    throw new RadialError("the PDS stored other bytes than it was sent; upload the file again");
  }
  return blob;
}

export function fetchBlob(
  home: Accounts,
  did: string,
  cid: string,
  signal?: AbortSignal,
): Promise<Uint8Array> {
  return atHost(home, did, signal, async ({ pds, trusted }) => {
    const url = xrpcUrl(pds, "com.atproto.sync.getBlob", { did, cid });
    const bytes = await request(url, { trusted, maxBytes: MAX_BLOB_BYTES, signal });
    if (cidOfBlob(bytes) === cid) return bytes;
    throw new RadialError(`${pds} served bytes that are not the blob ${cid}; tell its operator`);
  });
}

function cidOfBlob(bytes: Uint8Array): string {
  return CID.toString(CID.createSync(CID.CODEC_RAW, bytes));
}
