// The two patterns of the atproto specification. They are here because every command checks a name,
// and loading a library for it would be a good part of the start-up time.
const DID = /^did:[a-z]+:[a-zA-Z0-9._:%-]*[a-zA-Z0-9._-]$/;
const HANDLE = /^([a-z0-9]([a-z0-9-]{0,61}[a-z0-9])?\.)+[a-z]([a-z0-9-]{0,61}[a-z0-9])?$/i;

/** An Ed25519 key, the one kind that a local identity has. */
export const ED25519_DID = /^did:key:z6Mk[1-9A-HJ-NP-Za-km-z]{44}$/;

export function isDid(text: string): boolean {
  return text.length <= 2048 && DID.test(text);
}

export function isHandle(text: string): boolean {
  return text.length <= 253 && HANDLE.test(text);
}

/** A handle or DID as people paste it, such as ` @Alice.Example`, in its one spelling. */
export function normalizeActor(input: string): string {
  const text = input.replace(/\p{Cf}/gu, "").trim().replace(/^(@|at:\/\/)/, "");
  return text.startsWith("did:") ? text : text.toLowerCase();
}
