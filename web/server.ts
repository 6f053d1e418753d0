// Everything that the app asks of `radial web`. No other file of the app makes a request.
import type { MACHINE_CALLS } from "../cli/web/machine.ts";
import type { OPERATIONS } from "../core/operations/catalogue.ts";
import type { InputTo, OutputFrom } from "../core/operations/operation.ts";

type Calls = typeof OPERATIONS & typeof MACHINE_CALLS;
export type CallName = keyof Calls;
export type InputOf<Name extends CallName> = InputTo<Calls[Name]>;
export type OutputOf<Name extends CallName> = OutputFrom<Calls[Name]>;

/** Storage is per origin, port included, so no other server on this machine can read it. */
const TOKEN_KEY = "radial.token";
/** Longer than the server holds the question. */
const VERSION_TIMEOUT_MS = 35_000;

export class CallError extends Error {
  constructor(message: string, readonly status: number) {
    super(message);
  }
}

export function spaceId(): string {
  return location.pathname.split("/")[1];
}

/** The URL of a page of the current space. */
export function href(path: string): string {
  return `/${spaceId()}${path}`;
}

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

export async function ask<Name extends CallName>(
  name: Name,
  input: InputOf<Name>,
  signal?: AbortSignal,
): Promise<OutputOf<Name>> {
  const init = { method: "POST", body: JSON.stringify(input), signal };
  return await (await request(`call/${name}`, init)).json();
}

/** A number that differs once anything has changed. The answer waits while it is `seen`. */
export async function nextVersion(seen: number | undefined, signal: AbortSignal): Promise<number> {
  const limit = AbortSignal.any([signal, AbortSignal.timeout(VERSION_TIMEOUT_MS)]);
  return await (await request(`version?seen=${seen}`, { signal: limit })).json();
}

/** Adds a file to the space, and returns the Markdown that links to it. */
export async function attachFile(file: File): Promise<string> {
  const path = `images?name=${encodeURIComponent(file.name)}`;
  return (await (await request(path, { method: "POST", body: file })).json()).body;
}

export async function readFile(name: string, signal?: AbortSignal): Promise<Blob> {
  return await (await request(`images?name=${encodeURIComponent(name)}`, { signal })).blob();
}

async function send(
  url: string,
  init: RequestInit = {},
  secret = localStorage.getItem(TOKEN_KEY),
): Promise<Response> {
  const response = await fetch(url, { ...init, headers: { authorization: `Bearer ${secret}` } })
    .catch(() => {
      throw new CallError(
        "Cannot reach the server; check that `radial web` is still running.",
        0,
      );
    });
  if (response.ok) return response;
  throw new CallError((await response.json()).error, response.status);
}
