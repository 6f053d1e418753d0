// How an OAuth client reaches servers, in the CLI and in the hosted app.
import { RadialError, UnavailableError } from "../errors.ts";
import { checkDestination } from "../identity/address.ts";
import { SILENCE_MS } from "../identity/http.ts";

/** Its addresses come from DID documents and the servers that those name, but for `trusted` origins. */
export function oauthFetch(trusted: string[]): typeof fetch {
  return async (input, init) => {
    const request = new Request(input, init);
    const url = new URL(request.url);
    if (!trusted.includes(url.origin)) await checkDestination(url);
    // A call to the PDS is timed by its sender, and may be a long upload.
    const signal = url.pathname.startsWith("/xrpc/")
      ? request.signal
      : AbortSignal.any([request.signal, AbortSignal.timeout(SILENCE_MS)]);
    // The library takes a TypeError for a broken session, and would delete the tokens.
    return await fetch(request, { signal, redirect: "manual" }).catch((cause) => {
      const message = `cannot reach ${url.origin}; check the address and the network`;
      throw new UnavailableError(message, { cause });
    });
  };
}

/** The library wraps what our `fetch` and resolver throw. */
export function ownCause(error: unknown): RadialError | undefined {
  if (error instanceof RadialError) return error;
  return error instanceof Error ? ownCause(error.cause) : undefined;
}
