// atproto's own browser client. It keeps the tokens in IndexedDB, bound to a key that no script can read.
import {
  BrowserOAuthClient,
  OAuthCallbackError,
  TokenInvalidError,
  TokenRefreshError,
  TokenRevokedError,
} from "@atproto/oauth-client-browser";
import { messageOf, RadialError } from "../../core/errors.ts";
import { checkDestination } from "../../core/identity/address.ts";
import { Identities } from "../../core/identity/identities.ts";
import { plcUrl } from "../../core/identity/services.ts";
import { oauthFetch, ownCause } from "../../core/pds/oauth-fetch.ts";
import { UNSTORED } from "../accounts.ts";
import { clientMetadata } from "../client-metadata.ts";
import { settings } from "../settings.ts";

const ENDED = [TokenInvalidError, TokenRefreshError, TokenRevokedError];

const client = new BrowserOAuthClient({
  clientMetadata: clientMetadata(new URL(".", location.href).href, settings.scope),
  plcDirectoryUrl: plcUrl(),
  handleResolver: settings.handleResolver,
  allowHttp: plcUrl().startsWith("http:"),
  fetch: oauthFetch([plcUrl(), settings.handleResolver]),
});

/** `from` comes back from `finish`. */
export async function signInPage(name: string, from: string): Promise<URL> {
  const identities = new Identities(UNSTORED);
  const did = await identities.resolveActor(name);
  await checkDestination(new URL((await identities.document(did)).pds));
  const page = await client.authorize(did, { state: from }).catch((cause) => {
    throw ownCause(cause) ??
      new RadialError(`cannot start the sign-in (${messageOf(cause)}); try again`, { cause });
  });
  await checkDestination(page);
  return page;
}

export async function finish(
  answer: URLSearchParams,
): Promise<{ did?: string; from?: string | null; failure?: string }> {
  try {
    const { session, state } = await client.callback(answer);
    return { did: session.did, from: state };
  } catch (error) {
    // With no state of ours, anyone may have written the answer, so its words are not shown.
    const from = error instanceof OAuthCallbackError ? error.state : undefined;
    const cause = from === undefined
      ? "That sign-in is too old, or was started elsewhere"
      : answer.get("error") === "access_denied"
      ? "The sign-in was refused"
      : `The sign-in failed (${messageOf(error)})`;
    return { from, failure: `${cause}. Try again; what you typed is kept.` };
  }
}

export async function revoke(did: string): Promise<void> {
  await client.revoke(did).catch(() => {});
}

/** If only signing in again can help, it returns what is wrong with the sign-in. */
export async function send(
  did: string,
  url: string,
  init: RequestInit,
): Promise<Response | string> {
  const ended = "has expired or was revoked";
  // Only the path is taken, so the tokens go to the server that they are for.
  const { pathname, search } = new URL(url);
  try {
    const response = await (await client.restore(did)).fetchHandler(pathname + search, init);
    if (response.status === 403 && (await response.clone().text()).includes("ScopeMissingError")) {
      return "does not allow Radial to do this";
    }
    return response.status === 401 ? ended : response;
  } catch (error) {
    if (ENDED.some((kind) => error instanceof kind)) return ended;
    throw ownCause(error) ?? error;
  }
}
