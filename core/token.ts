import { createHash, timingSafeEqual } from "node:crypto";

/** Compares digests, so that the time taken reveals neither the token nor its length. */
export function sameToken(presented: string, token: string): boolean {
  const digest = (text: string): Uint8Array => createHash("sha256").update(text).digest();
  return timingSafeEqual(digest(presented), digest(token));
}
