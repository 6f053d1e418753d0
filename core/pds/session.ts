import type { Actor } from "../bus.ts";
import { RadialError } from "../errors.ts";
import type { Home } from "../home.ts";
import { HttpError } from "../identity/http.ts";
import type { PasswordProfile, PdsChoice, SessionProfile } from "../identity/profiles.ts";
import { isDid, isHandle } from "../identity/syntax.ts";
import type { Account, Call } from "./account.ts";
import { xrpc } from "./xrpc.ts";

const ACCOUNT_ERRORS = ["AccountDeactivated", "AccountTakedown"];
const TOKEN_ERRORS = ["ExpiredToken", "InvalidToken"];

/** The session cannot be renewed: only logging in again helps. */
export class SessionExpiredError extends RadialError {}

/** Calls the actor's PDS with their session, renewing it if it has run out. */
export async function callAs<T>(
  home: Home,
  actor: Actor,
  nsid: string,
  call: Call = {},
): Promise<T> {
  const send = async (session: SessionProfile): Promise<T> => {
    const proof = session.oauth
      ? { signer: (await import("./oauth.ts")).signerOf(home, session, () => expired(session)) }
      : { token: session.accessJwt };
    return xrpc<T>(session.pds, nsid, { ...call, ...proof, trusted: session.pdsChosen });
  };
  const session = sessionOf(home, actor);
  try {
    return await send(session);
  } catch (error) {
    if (error instanceof HttpError && ACCOUNT_ERRORS.includes(error.code ?? "")) {
      throw new RadialError(
        `the account ${session.handle} is not active on ${session.pds}; if it has moved, log in again`,
      );
    }
    if (error instanceof HttpError && error.code === "ScopeMissingError") {
      throw expired(session, "began before Radial could do this, and does not allow it", error);
    }
    if (!isTokenError(error)) throw error;
    if (session.oauth) throw expired(session, undefined, error);
    return send(await renew(home, actor, session));
  }
}

export function accountOf(home: Home, actor: Actor): Account {
  const { pds, pdsChosen: trusted = false } = sessionOf(home, actor);
  return { pds, trusted, call: (nsid, call) => callAs(home, actor, nsid, call) };
}

function sessionOf(home: Home, actor: Actor): SessionProfile {
  const profile = home.profiles.get(actor.profile);
  if (profile.did !== actor.did) {
    throw new RadialError(
      `the profile ${profile.name} is now ${profile.did}, not ${actor.did}; log in to the right account`,
    );
  }
  if (profile.kind === "session") return profile;
  throw new RadialError(
    `the profile ${profile.name} is a key with no atproto account, so it cannot write in public; ` +
      "use a private space, or run `radial auth login`",
  );
}

export async function tokensFrom(
  { pds, pdsChosen: trusted }: PdsChoice,
  method: "createSession" | "refreshSession",
  call: Call,
): Promise<Pick<PasswordProfile, "did" | "handle" | "accessJwt" | "refreshJwt">> {
  const nsid = `com.atproto.server.${method}`;
  const { did, handle, accessJwt, refreshJwt } = await xrpc<PasswordProfile>(pds, nsid, {
    ...call,
    method: "POST",
    trusted,
  });
  const tokens = { did, handle, accessJwt, refreshJwt };
  const whole = Object.values(tokens).every((value) => typeof value === "string");
  if (whole && isDid(did) && isHandle(handle)) return tokens;
  throw new RadialError(`${pds} did not answer as a PDS does; check that address`);
}

export function isTokenError(error: unknown): boolean {
  return error instanceof HttpError &&
    (error.status === 401 || TOKEN_ERRORS.includes(error.code ?? ""));
}

/** A refresh token is spent by use, so this takes the lock, and no signal can cut it short. */
function renew(home: Home, actor: Actor, rejected: PasswordProfile): Promise<SessionProfile> {
  return home.profiles.update(actor.profile, async () => {
    const session = sessionOf(home, actor);
    if (session.oauth || session.accessJwt !== rejected.accessJwt) return session;

    try {
      const call = { token: session.refreshJwt };
      const { accessJwt, refreshJwt, handle } = await tokensFrom(session, "refreshSession", call);
      return { ...session, accessJwt, refreshJwt, handle };
    } catch (cause) {
      if (!isTokenError(cause)) throw cause;
      throw expired(session, undefined, cause);
    }
  });
}

function expired(
  { name, handle, pds, pdsChosen }: SessionProfile,
  fault = "has expired or was revoked",
  cause?: unknown,
): SessionExpiredError {
  const flag = pdsChosen ? ` --pds ${pds}` : "";
  return new SessionExpiredError(
    `the session of ${handle} ${fault}; run ` +
      `\`radial auth login --profile ${name} --identifier ${handle}${flag}\``,
    { cause },
  );
}
