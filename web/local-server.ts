// The app's requests to `radial web`. No other file of the app makes one.
import type { Server } from "./server.ts";

/** Storage is per origin, port included, so no other server on this machine can read it. */
const TOKEN_KEY = "radial.token";
/** Longer than the server holds the question. */
const VERSION_TIMEOUT_MS = 35_000;

const spaceId = (): string => location.pathname.split("/")[1];

export const LOCAL_SERVER: Server = {
  spaceId,
  href: (path) => `/${spaceId()}${path}`,
  address: () => location.pathname + location.search,
  async ask(name, input, signal) {
    const init = { method: "POST", body: JSON.stringify(input), signal };
    return await (await request(`call/${name}`, init)).json();
  },
  async nextVersion(seen, signal) {
    const limit = AbortSignal.any([signal, AbortSignal.timeout(VERSION_TIMEOUT_MS)]);
    return await (await request(`version?seen=${seen}`, { signal: limit })).json();
  },
  async attachFile(file) {
    const path = `images?name=${encodeURIComponent(file.name)}`;
    return (await (await request(path, { method: "POST", body: file })).json()).body;
  },
  async readFile(name, signal) {
    return await (await request(`images?name=${encodeURIComponent(name)}`, { signal })).blob();
  },
};

/** Takes the token out of the address bar, and settles which space to show. */
export async function signIn(): Promise<void> {
  const fragment = new URLSearchParams(location.hash.slice(1));
  history.replaceState(null, "", location.pathname + location.search);
  const code = fragment.get("code");
  const token: string | null = code
    ? (await (await send("/api/launch", { method: "POST" }, code)).json()).token
    : fragment.get("token");
  // A token is tried before it is kept, so that a stray link cannot sign the reader out.
  const home = await (await send("/api/home", {}, token ?? undefined)).json();
  if (token) localStorage.setItem(TOKEN_KEY, token);
  if (!spaceId()) history.replaceState(null, "", `/${home}/inbox`);
}

function request(path: string, init?: RequestInit): Promise<Response> {
  return send(`/api/${spaceId()}/${path}`, init);
}

async function send(
  url: string,
  init: RequestInit = {},
  secret = localStorage.getItem(TOKEN_KEY),
): Promise<Response> {
  const response = await fetch(url, { ...init, headers: { authorization: `Bearer ${secret}` } })
    .catch(() => {
      throw new Error("Cannot reach the server; check that `radial web` is still running.");
    });
  if (response.ok) return response;
  throw new Error((await response.json()).error);
}
