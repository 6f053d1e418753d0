import type { Actor } from "../bus.ts";
import { RadialError, UsageError } from "../errors.ts";
import type { Home } from "../home.ts";
import { hostRange } from "../identity/address.ts";
import { HttpError } from "../identity/http.ts";
import type { OAuthGrant, PdsChoice, SessionProfile } from "../identity/profiles.ts";
import { serviceOrigin } from "../identity/services.ts";
import { isDid, normalizeActor } from "../identity/syntax.ts";
import { callAs, isTokenError, tokensFrom } from "./session.ts";
import { xrpc } from "./xrpc.ts";

export type Login =
  & {
    /** Default: the account's handle. */
    profile?: string;
    /** A handle or DID. With `pds`, also an email address. */
    identifier: string;
    /** Used in place of the PDS that the account's DID document names. */
    pds?: string;
    signal?: AbortSignal;
  }
  & ({ password: string } | { inBrowser: BrowserSignIn });

/** Has the person approve at their PDS. Without `did`, they say there who they are. */
export type BrowserSignIn = (
  account: PdsChoice & { did?: string },
) => Promise<{ did: string; oauth: OAuthGrant }>;

/** Opens a session and stores its tokens. A password is not kept. */
export async function login(home: Home, input: Login): Promise<SessionProfile> {
  const { signal } = input;
  const name = normalizeActor(input.identifier);
  if ("password" in input && input.password === "") {
    throw new UsageError("the password is empty; give an app password");
  }
  if (input.profile !== undefined) home.profiles.checkFree(input.profile);
  const { did, ...server } = input.pds === undefined
    ? await findServer(home, name, signal)
    : { did: undefined, pds: await chosenServer(input.pds), pdsChosen: true };

  const tokens = "password" in input
    ? await tokensFrom(server, "createSession", {
      json: { identifier: name, password: input.password },
      signal,
    }).catch((error) => {
      throw error instanceof HttpError ? explain(error, name, server.pds) : error;
    })
    : await input.inBrowser({ ...server, did }).then(async (grant) => ({
      ...grant,
      handle: (await home.identities.document(grant.did, { signal })).handle ?? "handle.invalid",
    }));
  if (did !== undefined && tokens.did !== did) {
    throw new RadialError(
      `${server.pds} logged in ${tokens.did} in place of ${name}; nothing was stored`,
    );
  }
  const profile: SessionProfile = {
    kind: "session",
    name: input.profile ?? tokens.handle,
    ...server,
    ...tokens,
  };
  await home.profiles.save(profile);
  return profile;
}

/** Forgets a session. `revoked` says whether its PDS could be told to end it as well. */
export async function logout(
  home: Home,
  name?: string,
  signal?: AbortSignal,
): Promise<{ name: string; revoked: boolean }> {
  const profile = home.profiles.get(name);
  if (profile.kind === "key") {
    throw new RadialError(
      `the profile ${profile.name} is a key, not a session, and removing it would lose the identity for good; use \`radial auth switch\` to act as another`,
    );
  }
  const ending = profile.oauth
    ? (await import("./oauth.ts")).revoke(home, profile)
    : xrpc(profile.pds, "com.atproto.server.deleteSession", {
      method: "POST",
      token: profile.refreshJwt,
      trusted: profile.pdsChosen,
      signal,
    });
  const revoked = await ending.then(() => true, isTokenError);
  await home.profiles.remove(profile.name);
  return { name: profile.name, revoked };
}

/** Throws unless the actor's PDS accepts their session. */
export async function checkSession(home: Home, actor: Actor, signal?: AbortSignal): Promise<void> {
  await callAs(home, actor, "com.atproto.server.getSession", { signal });
}

async function findServer(
  { identities }: Home,
  name: string,
  signal?: AbortSignal,
): Promise<{ did: string; pds: string; pdsChosen: boolean }> {
  if (name.includes("@")) {
    throw new UsageError(
      "an email address does not say where the account is; give the handle, or add --pds",
    );
  }
  const did = await identities.resolveActor(name, signal);
  const { pds } = await identities.document(did, { fresh: isDid(name), signal });
  return { did, pds, pdsChosen: false };
}

async function chosenServer(text: string): Promise<string> {
  const url = new URL(serviceOrigin(text, "--pds"));
  if (url.protocol === "http:" && await hostRange(url.hostname) !== "local") {
    throw new UsageError(`${url.origin} would get the password unencrypted; use https`);
  }
  return url.origin;
}

function explain(error: HttpError, name: string, pds: string): RadialError {
  if (error.code === "AuthFactorTokenRequired") {
    return new RadialError(`${name} needs a second factor; log in with an app password instead`);
  }
  if (error.code === "AuthenticationRequired") {
    return new RadialError(
      `${pds} rejected the password for ${name}; check both, or make a new app password`,
    );
  }
  if (error.status === 404) return new RadialError(`${pds} is not a PDS; check that address`);
  return error;
}
