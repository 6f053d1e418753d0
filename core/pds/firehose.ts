import * as CBOR from "@atcute/cbor";
import { checkDestination } from "../identity/address.ts";
import { HttpError } from "../identity/http.ts";
import { NAMESPACE } from "../records/uri.ts";
import type { Hints } from "./jetstream.ts";
import { listen } from "./socket.ts";
import { type Host, xrpc, xrpcUrl } from "./xrpc.ts";

/** A PDS's stream carries every account on it, so one with this many is only polled. */
export const LARGE_PDS_ACCOUNTS = 1000;

/** Follows a PDS's own `subscribeRepos` stream until the signal aborts, if the PDS is small. */
export function followPds(host: Host, hints: Hints, signal: AbortSignal): void {
  const url = xrpcUrl(host.pds, "com.atproto.sync.subscribeRepos");
  const tooLarge = new AbortController();
  let small = false;
  void listen(url, {
    async check(): Promise<void> {
      if (!host.trusted) await checkDestination(url);
      small ||= await isSmall(host, signal);
      if (!small) tooLarge.abort();
    },
    onOpen: hints.connected,
    onFrame(frame): void {
      const [header, rest] = CBOR.decodeFirst(frame as Uint8Array);
      const { repo, did, ops } = CBOR.decode(rest);
      if (header.t !== "#commit") hints.changed(did);
      else if (ops.some(({ path }: { path: string }) => path.startsWith(NAMESPACE))) {
        hints.wrote(repo);
      }
    },
  }, AbortSignal.any([signal, tooLarge.signal]));
}

async function isSmall({ pds, trusted }: Host, signal: AbortSignal): Promise<boolean> {
  const call = { params: { limit: LARGE_PDS_ACCOUNTS }, trusted, signal };
  try {
    const { repos } = await xrpc<{ repos: unknown }>(pds, "com.atproto.sync.listRepos", call);
    return Array.isArray(repos) && repos.length < LARGE_PDS_ACCOUNTS;
  } catch (error) {
    if (error instanceof HttpError) return false;
    throw error;
  }
}
