// Who is signed in. The OAuth client is loaded only to sign in, to sign out and to write.
import { abortable } from "../../core/abortable.ts";
import { RadialError } from "../../core/errors.ts";
import { forgetViewer, hasStorage, KEYS } from "./storage.ts";

const REVOKE_WAIT_MS = 5000;

/** Sends `wanted`, whose detail is the reason if there is one, when the sign-in form should open. */
export const signIns: EventTarget = new EventTarget();

addEventListener("storage", ({ key }) => key === KEYS.viewer && location.reload());

/** It outlasts an expired sign-in, so that a member's forms stay, with their drafts. */
export function viewer(): string | undefined {
  return localStorage.getItem(KEYS.viewer) ?? undefined;
}

/** What they last typed to sign in. */
export function signInName(): string {
  return localStorage.getItem(KEYS.name) ?? "";
}

export function askToSignIn(reason?: string): void {
  signIns.dispatchEvent(new CustomEvent("wanted", { detail: reason }));
}

/** Leaves for the account's own sign-in page. */
export async function signIn(name: string): Promise<void> {
  if (!hasStorage) {
    throw new RadialError(
      "this browser refuses this site storage, which a sign-in needs; allow it",
    );
  }
  localStorage.setItem(KEYS.name, name);
  location.assign(await (await import("./oauth.ts")).signInPage(name, location.hash));
}

/** Ends a sign-in that a PDS has sent the browser back from. Returns why it failed, if it did. */
export async function finishSignIn(): Promise<string | undefined> {
  const answer = new URLSearchParams(location.hash.slice(1));
  if (location.hash.startsWith("#/") || !answer.has("state")) return;
  const oauth = await import("./oauth.ts");
  const { did, from, failure } = await oauth.finish(answer);
  history.replaceState(null, "", from?.startsWith("#/") ? from : "#/");
  const before = viewer();
  if (did && before && did !== before) await oauth.revoke(before);
  if (did) localStorage.setItem(KEYS.viewer, did);
  return failure;
}

/** The tokens go even if their server cannot be told, or the OAuth client cannot be loaded. */
export async function signOut(): Promise<void> {
  const revoking = import("./oauth.ts").then(({ revoke }) => revoke(viewer()!));
  await abortable(revoking, AbortSignal.timeout(REVOKE_WAIT_MS)).catch(() => {});
  await forgetViewer();
  location.reload();
}

/** Sends a request to the viewer's PDS. */
export async function sendAsViewer(url: string, init: RequestInit): Promise<Response> {
  const response = await (await import("./oauth.ts")).send(viewer()!, url, init);
  if (response instanceof Response) return response;
  const reason = `Your sign-in ${response}. Sign in again; what you typed is kept.`;
  askToSignIn(reason);
  throw new RadialError(reason);
}
