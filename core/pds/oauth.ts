import { createHash, randomBytes } from "node:crypto";
import { JoseKey } from "@atproto/jwk-jose";
import {
  type AtprotoDid,
  atprotoLoopbackClientMetadata,
  buildAtprotoLoopbackClientId,
  isExpectedSessionError,
  type OAuthAuthorizationServerMetadata,
  OAuthCallbackError,
  OAuthClient,
  type OAuthClientOptions,
  type OAuthSession,
  type Session,
} from "@atproto/oauth-client";
import { messageOf, RadialError } from "../errors.ts";
import type { Home } from "../home.ts";
import type { Signer } from "../identity/http.ts";
import type { OAuthGrant, OAuthProfile, PdsChoice } from "../identity/profiles.ts";
import { oauthFetch, ownCause } from "./oauth-fetch.ts";
import { OAUTH_SCOPE } from "./oauth-scope.ts";

/** Where the person approves, and how to take the query that their browser brings back. */
export interface Authorization {
  url: URL;
  /** Undefined if the query does not answer this authorization. */
  finish(query: URLSearchParams): Promise<{ did: string; oauth: OAuthGrant } | undefined>;
}

/** Radial has no server to publish a client's metadata, so it is atproto's "loopback" client. */
export async function authorize(
  home: Home,
  account: PdsChoice & { did?: string },
  redirect: string,
): Promise<Authorization> {
  const clientId = buildAtprotoLoopbackClientId({ scope: OAUTH_SCOPE, redirect_uris: [redirect] });
  const sessions = new Map<string, Session>();
  const client = clientFor(home, account, clientId, { sessionStore: storeOf(sessions) });
  const url = await client.authorize(account.did ?? account.pds, { state: "ours" }).catch(
    (error) => {
      throw ownCause(error) ?? new RadialError(
        `${account.pds} offers no sign-in through a browser (${messageOf(error)}); ` +
          "log in with --app-password",
      );
    },
  );
  const finish: Authorization["finish"] = async (query) => {
    try {
      const { session: { did, serverMetadata: server } } = await client.callback(query);
      return { did, oauth: { clientId, server, ...plain(sessions.get(did)!) } };
    } catch (error) {
      if (error instanceof OAuthCallbackError && error.state !== "ours") return;
      if (query.get("error") === "access_denied") {
        throw new RadialError("the sign-in was refused in the browser; nothing was stored");
      }
      throw ownCause(error) ?? new RadialError(`${account.pds} refused: ${messageOf(error)}`);
    }
  };
  return { url, finish };
}

/** Each keeps its servers' nonces, which saves a long-lived process a round trip for every call. */
const restored = new Map<string, OAuthClient>();

/** `expired` is what to throw once only a new sign-in helps. */
export function signerOf(home: Home, profile: OAuthProfile, expired: () => Error): Signer {
  return {
    did: profile.did,
    async fetchHandler(url, init) {
      try {
        return await (await restore(home, profile)).fetchHandler(url, init);
      } catch (error) {
        const ended = isExpectedSessionError(error) && !(error instanceof TypeError);
        throw ownCause(error) ?? (ended ? expired() : error);
      }
    },
  };
}

export async function revoke(home: Home, profile: OAuthProfile): Promise<void> {
  const { refresh_token, access_token } = profile.oauth.tokenSet as Session["tokenSet"];
  const { server } = await restore(home, profile);
  await server.request("revocation", { token: refresh_token ?? access_token });
}

function restore(home: Home, profile: OAuthProfile): Promise<OAuthSession> {
  const { name, did, oauth: { clientId, server, key } } = profile;
  const id = JSON.stringify([home.directory, name, key]);
  const current = (): OAuthProfile | undefined => {
    const held = home.profiles.find(name);
    const same = held?.kind === "session" &&
      JSON.stringify(held.oauth?.key) === JSON.stringify(key);
    return same ? held as OAuthProfile : undefined;
  };
  const client = restored.get(id) ?? clientFor(home, profile, clientId, {
    // A refresh token is spent by use, so one process at a time reads and renews it.
    lock: (_, work) => home.profiles.locked(name, async () => await work()),
    authorizationServerMetadataCache: storeOf(
      new Map([[server.issuer, server as OAuthAuthorizationServerMetadata]]),
    ),
    sessionStore: {
      async get() {
        const { key, authMethod, tokenSet } = current()?.oauth ?? {};
        return key && { dpopKey: await JoseKey.fromJWK(key), authMethod, tokenSet } as Session;
      },
      async set(_, session) {
        const held = current();
        if (held) {
          await home.profiles.write({ ...held, oauth: { ...held.oauth, ...plain(session) } });
        }
      },
      // The profile outlives its tokens, so that the way to log in again can be named.
      del() {},
    },
  });
  restored.set(id, client);
  return client.restore(did, false);
}

function clientFor(
  { identities }: Home,
  { pds, pdsChosen }: PdsChoice,
  clientId: string,
  { lock, ...stores }:
    & Pick<OAuthClientOptions, "sessionStore" | "authorizationServerMetadataCache">
    & { lock?: OAuthClientOptions["runtimeImplementation"]["requestLock"] },
): OAuthClient {
  return new OAuthClient({
    ...stores,
    clientMetadata: atprotoLoopbackClientMetadata(clientId),
    responseMode: "query",
    stateStore: storeOf(new Map()),
    // `checkDestination` decides where plain http may go.
    allowHttp: true,
    fetch: oauthFetch(pdsChosen ? [pds] : []),
    identityResolver: {
      async resolve(name) {
        const did = name as AtprotoDid;
        const document = await identities.document(did);
        const serviceEndpoint = pdsChosen ? pds : document.pds;
        const service = [{
          id: "#atproto_pds",
          type: "AtprotoPersonalDataServer",
          serviceEndpoint,
        }];
        return { did, handle: document.handle ?? "handle.invalid", didDoc: { id: did, service } };
      },
    },
    runtimeImplementation: {
      requestLock: lock,
      // Every PDS must take this one, and every runtime can sign with it.
      createKey: () => JoseKey.generate(["ES256"]),
      getRandomValues: randomBytes,
      digest: (bytes, { name }) => createHash(name).update(bytes).digest(),
    },
  });
}

function plain(
  { dpopKey, authMethod, tokenSet }: Session,
): Pick<OAuthGrant, "key" | "authMethod" | "tokenSet"> {
  return { key: dpopKey.privateJwk!, authMethod, tokenSet };
}

function storeOf<V>(
  map: Map<string, V>,
): { get(key: string): V | undefined; set(key: string, value: V): void; del(key: string): void } {
  return {
    get: (key) => map.get(key),
    set: (key, value) => void map.set(key, value),
    del: (key) => void map.delete(key),
  };
}
