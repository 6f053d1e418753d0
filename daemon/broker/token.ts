import { Buffer } from "node:buffer";
import type { IncomingMessage } from "node:http";
import { sameToken } from "../../core/token.ts";
import type { TurnSite } from "./attachment.ts";

/** Where model providers expect a key, when not in `authorization`. */
export const KEY_HEADERS: string[] = ["x-api-key", "x-goog-api-key", "api-key"];

/**
 * Whether the turn is still running and the request carries its token: as `Bearer`, as `token`,
 * as a Basic password, or in a provider's key header.
 */
export function hasTurnToken(
  request: IncomingMessage,
  site: Pick<TurnSite, "token" | "signal">,
): boolean {
  const presented = [
    fromAuthorization(request.headers.authorization ?? ""),
    ...KEY_HEADERS.map((name) => request.headers[name]),
  ];
  return !site.signal.aborted &&
    presented.some((value) => typeof value === "string" && sameToken(value, site.token));
}

function fromAuthorization(header: string): string | undefined {
  const [, scheme, value] = /^(bearer|token|basic) +(\S+)$/i.exec(header) ?? [];
  if (scheme?.toLowerCase() !== "basic") return value;
  const pair = Buffer.from(value, "base64").toString();
  return pair.slice(pair.indexOf(":") + 1);
}
