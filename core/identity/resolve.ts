import { abortable } from "../abortable.ts";
import { RadialError } from "../errors.ts";
import { platform } from "../platform.ts";
import { HttpError, request, requestJson } from "./http.ts";
import { handleResolverUrl, plcUrl } from "./services.ts";
import { isDid, isHandle } from "./syntax.ts";

export const MAX_DOCUMENT_BYTES = 64 * 1024;

/** What Radial needs from a DID document. */
export interface DidDocument {
  pds: string;
  /** In multibase. `keyType` says how to read it. */
  signingKey: string;
  keyType: string;
  /** Only a claim, until the handle is seen to point back. */
  handle?: string;
}

/** The identity or its repo does not exist, as opposed to being out of reach. */
export class GoneError extends RadialError {}

export async function fetchDocument(did: string, signal?: AbortSignal): Promise<DidDocument> {
  const trusted = did.startsWith("did:plc:");
  const url = documentUrl(did);
  try {
    const options = { trusted, maxBytes: MAX_DOCUMENT_BYTES, signal };
    return parseDocument(did, await requestJson(url, options));
  } catch (error) {
    if (!(error instanceof HttpError) || ![404, 410].includes(error.status)) throw error;
    throw new GoneError(`${url.origin} has no account ${did}; check the DID`);
  }
}

export function documentUrl(did: string): URL {
  if (/^did:plc:[a-z2-7]{24}$/.test(did)) return new URL(`/${did}`, plcUrl());
  const [, host, port] = /^did:web:([a-z0-9.-]+)(?:%3A(\d+))?$/i.exec(did) ?? [];
  const origin = host === "localhost" ? `http://localhost:${port ?? 80}` : `https://${host}`;
  const url = host && (!port || host === "localhost") && URL.parse("/.well-known/did.json", origin);
  if (url) return url;
  throw new GoneError(`${did} is not an atproto account, so it has no public repo; check the DID`);
}

export function parseDocument(did: string, document: Record<string, unknown>): DidDocument {
  const entry = (list: unknown, id: string): Record<string, unknown> | undefined =>
    [list].flat().find((item): item is Record<string, unknown> =>
      [id, did + id].includes((item as { id: string } | null)?.id ?? "")
    );
  if (document.id !== did) {
    throw new RadialError(
      `the DID document of ${did} describes someone else; its owner must fix it`,
    );
  }
  const endpoint = entry(document.service, "#atproto_pds")?.serviceEndpoint;
  const pds = typeof endpoint === "string" ? URL.parse(endpoint) : null;
  const { publicKeyMultibase: signingKey, type } = entry(document.verificationMethod, "#atproto") ??
    {};
  if (!pds || !/^https?:$/.test(pds.protocol) || typeof signingKey !== "string") {
    throw new RadialError(
      `the DID document of ${did} names no PDS or no signing key; its owner must fix it`,
    );
  }
  const alias = [document.alsoKnownAs].flat()
    .find((name): name is string => typeof name === "string" && name.startsWith("at://"));
  const handle = alias?.slice("at://".length).toLowerCase();
  return {
    pds: pds.origin,
    signingKey,
    keyType: String(type),
    ...(handle && isHandle(handle) && { handle }),
  };
}

/** The DID that a handle points at, which may not acknowledge it. */
export async function lookUpHandle(
  handle: string,
  signal?: AbortSignal,
): Promise<string | undefined> {
  const resolver = handleResolverUrl();
  const found = resolver
    ? await askResolver(resolver, handle, signal)
    : await askDns(handle, signal) ?? await askWeb(handle, signal);
  signal?.throwIfAborted();
  return typeof found === "string" && isDid(found) ? found : undefined;
}

async function askResolver(origin: string, handle: string, signal?: AbortSignal): Promise<unknown> {
  const url = `${origin}/xrpc/com.atproto.identity.resolveHandle?handle=${handle}`;
  try {
    return (await requestJson<{ did: unknown }>(url, { trusted: true, signal })).did;
  } catch (error) {
    if (error instanceof HttpError && error.status === 400) return undefined;
    throw error;
  }
}

async function askDns(handle: string, signal?: AbortSignal): Promise<string | undefined> {
  const lookup = platform.textRecords(`_atproto.${handle}`);
  const records = await (signal ? abortable(lookup, signal) : lookup);
  const claims = records.map((parts) => parts.join("")).filter((text) => text.startsWith("did="));
  return claims.length === 1 ? claims[0].slice("did=".length) : undefined;
}

function askWeb(handle: string, signal?: AbortSignal): Promise<string | undefined> {
  return request(`https://${handle}/.well-known/atproto-did`, {
    maxBytes: MAX_DOCUMENT_BYTES,
    signal,
  })
    .then((body) => new TextDecoder().decode(body).trim(), () => undefined);
}
