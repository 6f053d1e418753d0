import { RadialError, UnavailableError } from "../errors.ts";
import type { Accounts } from "../home.ts";
import { HttpError, requestJson } from "../identity/http.ts";
import type { DocumentOptions } from "../identity/identities.ts";
import { type DidDocument, GoneError } from "../identity/resolve.ts";
import type { Call, Params } from "./account.ts";

/** While a PDS is down, how often the directory is asked whether its accounts have moved. */
const OUTAGE_RESOLVE_MS = 60_000;

const GONE: Record<string, string> = {
  RepoNotFound: "has no repo for",
  RepoTakendown: "has taken down",
  RepoSuspended: "has suspended",
  RepoDeactivated: "has deactivated",
};

/** Where an account's repo is. */
export interface Host extends DidDocument {
  trusted: boolean;
}

export function xrpcUrl(origin: string, nsid: string, params: Params = {}): URL {
  const url = new URL(`/xrpc/${nsid}`, origin);
  for (const [name, values] of Object.entries(params)) {
    for (const value of [values ?? []].flat()) url.searchParams.append(name, String(value));
  }
  return url;
}

/** The reply is only known to be an object: the caller checks what it relies on. */
export function xrpc<T>(origin: string, nsid: string, call: Call = {}): Promise<T> {
  const { params, json, token, ...options } = call;
  const body = json === undefined ? options.body : JSON.stringify(json);
  return requestJson<T>(xrpcUrl(origin, nsid, params), {
    ...options,
    method: body === undefined ? options.method : "POST",
    body,
    headers: {
      ...(json !== undefined && { "content-type": "application/json" }),
      ...(token !== undefined && { authorization: `Bearer ${token}` }),
      ...options.headers,
    },
  });
}

export async function hostOf(
  home: Accounts,
  did: string,
  options: DocumentOptions,
): Promise<Host> {
  const document = await home.identities.document(did, options);
  return { ...document, trusted: home.profiles.chosenHosts().includes(document.pds) };
}

/**
 * Reads from an account's PDS. Any failure may mean that the account has moved or changed its key,
 * so the DID is then resolved afresh, and the read repeated if the answer differs.
 */
export async function atHost<T>(
  home: Accounts,
  did: string,
  signal: AbortSignal | undefined,
  read: (host: Host) => Promise<T>,
): Promise<T> {
  const attempt = (host: Host): Promise<T> =>
    read(host).catch((error) => {
      const verb = error instanceof HttpError && Object.hasOwn(GONE, error.code ?? "") &&
        GONE[error.code!];
      throw verb
        ? new GoneError(
          `${host.pds} ${verb} ${did}; its owner must restore the account, or an admin remove it`,
        )
        : error;
    });
  const host = await hostOf(home, did, { signal });
  try {
    return await attempt(host);
  } catch (error) {
    if (!(error instanceof RadialError)) throw error;
    const age = error instanceof UnavailableError
      ? { maxAgeMs: OUTAGE_RESOLVE_MS }
      : { fresh: true };
    const current = await hostOf(home, did, { ...age, signal }).catch((unresolved) => {
      // Without the directory's word, an account that has left its PDS may only have moved.
      throw error instanceof GoneError || unresolved instanceof GoneError ? unresolved : error;
    });
    if (current.pds === host.pds && current.signingKey === host.signingKey) throw error;
    return attempt(current);
  }
}
