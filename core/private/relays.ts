import { UsageError } from "../errors.ts";

const MAX_RELAYS = 10;

/** iroh's public relays, none, or your own. */
export type Relays = "default" | "disabled" | string[];

export function parseRelays(text: string): Relays {
  const word = text.trim().toLowerCase();
  if (word === "default" || word === "disabled") return word;
  const urls = text.split(",").map((url) => url.trim()).filter((url) => url !== "");
  if (urls.length > 0 && urls.length <= MAX_RELAYS && urls.every(isRelayUrl)) return urls;
  throw new UsageError(
    `"${text}" is not a relay mode; give default, disabled, or up to ${MAX_RELAYS} http(s) URLs`,
  );
}

export function isRelayUrl(text: string): boolean {
  return /^https?:\/\//i.test(text) && URL.canParse(text);
}
