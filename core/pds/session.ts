import type { Actor } from "../bus.ts";
import { RadialError } from "../errors.ts";
import type { Home } from "../home.ts";
import { HttpError } from "../identity/http.ts";
import type { SessionProfile } from "../identity/profiles.ts";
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
  const send = ({ pds, pdsChosen, accessJwt }: SessionProfile): Promise<T> =>
    xrpc<T>(pds, nsid, { ...call, token: accessJwt, trusted: pdsChosen });
  const session = sessionOf(home, actor);
  try {
    return await send(session);
  } catch (error) {
    if (error instanceof HttpError && ACCOUNT_ERRORS.includes(error.code ?? "")) {
      throw new RadialError(
        `the account ${session.handle} is not active on ${session.pds}; if it has moved, log in again`,
      );
    }
    if (!isTokenError(error)) throw error;
    return send(await renew(home, actor, session));
  }
}

/** The account of a profile that logged in with an app password. */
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
  { pds, pdsChosen: trusted }: Pick<SessionProfile, "pds" | "pdsChosen">,
  method: "createSession" | "refreshSession",
  call: Call,
): Promise<Pick<SessionProfile, "did" | "handle" | "accessJwt" | "refreshJwt">> {
  const nsid = `com.atproto.server.${method}`;
  const { did, handle, accessJwt, refreshJwt } = await xrpc<SessionProfile>(pds, nsid, {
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
function renew(home: Home, actor: Actor, rejected: SessionProfile): Promise<SessionProfile> {
  return home.profiles.update(actor.profile, async () => {
    const session = sessionOf(home, actor);
    if (session.accessJwt !== rejected.accessJwt) return session;

    try {
      const call = { token: session.refreshJwt };
      const { accessJwt, refreshJwt, handle } = await tokensFrom(session, "refreshSession", call);
      return { ...session, accessJwt, refreshJwt, handle };
    } catch (cause) {
      if (!isTokenError(cause)) throw cause;
      const flag = session.pdsChosen ? ` --pds ${session.pds}` : "";
      throw new SessionExpiredError(
        `the session of ${session.handle} has expired or was revoked; run ` +
          `\`radial auth login --profile ${session.name} --identifier ${session.handle}${flag}\``,
        { cause },
      );
    }
  });
}
