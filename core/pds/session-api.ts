// The only module that loads @atproto/api, which takes longer to import than a write takes to make.
import { Agent } from "@atproto/api";
import { RadialError } from "../errors.ts";
import { request } from "../identity/http.ts";
import type { SessionProfile } from "../identity/profiles.ts";

type Server = Pick<SessionProfile, "pds" | "pdsChosen">;
type Tokens = Pick<SessionProfile, "did" | "handle" | "accessJwt" | "refreshJwt">;

export async function createSession(
  server: Server,
  credentials: { identifier: string; password: string },
  signal?: AbortSignal,
): Promise<Tokens> {
  const { data } = await call(server, signal, (api) => api.createSession(credentials));
  return {
    did: data.did,
    handle: data.handle,
    accessJwt: data.accessJwt,
    refreshJwt: data.refreshJwt,
  };
}

export async function refreshSession(session: SessionProfile): Promise<Tokens> {
  const { data } = await call(
    session,
    undefined,
    (api) => api.refreshSession(undefined, bearer(session)),
  );
  return data;
}

export async function deleteSession(session: SessionProfile, signal?: AbortSignal): Promise<void> {
  await call(session, signal, (api) => api.deleteSession(undefined, bearer(session)));
}

function bearer({ refreshJwt }: SessionProfile): { headers: Record<string, string> } {
  return { headers: { authorization: `Bearer ${refreshJwt}` } };
}

/** Sends the library's calls through `request`, so that its limits, guard and errors apply. */
async function call<T>(
  { pds, pdsChosen }: Server,
  signal: AbortSignal | undefined,
  send: (api: Agent["com"]["atproto"]["server"]) => Promise<T>,
): Promise<T> {
  const agent = new Agent(async (path, init) => {
    const reply = await request(new URL(path, pds), {
      method: "POST",
      headers: Object.fromEntries(new Headers(init.headers)),
      body: await new Response(init.body).bytes(),
      trusted: pdsChosen,
      signal,
    });
    const headers = reply.length > 0 ? { "content-type": "application/json" } : undefined;
    return new Response(reply as BodyInit, { headers });
  });
  try {
    return await send(agent.com.atproto.server);
  } catch (error) {
    signal?.throwIfAborted();
    const { cause } = error as Error;
    if (cause instanceof RadialError) throw cause;
    throw new RadialError(`${pds} did not answer as a PDS does; check that address`);
  }
}
