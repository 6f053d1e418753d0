import { lookup } from "node:dns/promises";
import { abortable } from "../abortable.ts";
import { codeOf, UnavailableError } from "../errors.ts";
import { timeLeft } from "../recent.ts";

/** Behind a proxy this machine may have no DNS, and a look-up may then take long to fail. */
const PROXIED_LOOKUP_MS = 2000;
const SILENT_FOR_MS = 300_000;
const MAX_SILENT_NAMES = 1000;

export type Resolve = (host: string) => Promise<string[]>;

/** Until when each name is left to the proxy. */
const silent = new Map<string, number>();

/** A name's addresses. If a proxy will carry the connection, there may be none. */
export async function addressesOf(
  host: string,
  { proxied, resolve = systemDns }: { proxied: boolean; resolve?: Resolve },
): Promise<string[]> {
  if (!proxied) {
    return await resolve(host).catch((cause) => {
      throw new UnavailableError(
        `cannot find the host ${host} (${codeOf(cause)}); check the network and try again`,
        { cause },
      );
    });
  }
  if (timeLeft(silent.get(host) ?? 0, SILENT_FOR_MS) > 0) return [];
  const limit = AbortSignal.timeout(PROXIED_LOOKUP_MS);
  return await abortable(resolve(host), limit).catch(() => {
    if (silent.size >= MAX_SILENT_NAMES) silent.clear();
    if (limit.aborted) silent.set(host, Date.now() + SILENT_FOR_MS);
    return [];
  });
}

async function systemDns(host: string): Promise<string[]> {
  const found = await lookup(host, { all: true });
  return found.sort((a, b) => a.family - b.family).map(({ address }) => address);
}
