import type { IncomingMessage } from "node:http";
import { KEY_HEADERS } from "../token.ts";

export type AuthHeaders = Record<string, string>;

/** What the broker adds to a model call, and the one address that it is for. */
export interface ModelCredential {
  url: string;
  secrets(): string[];
  headers(request: IncomingMessage): AuthHeaders | Promise<AuthHeaders>;
  /** For a credential that expires: others in place of the headers that were just refused. */
  renew?(refused: AuthHeaders): Promise<AuthHeaders>;
}

/** A key goes in the header that held the turn's token: the harness knows its provider's habit. */
export function keyCredential(url: string, key: string): ModelCredential {
  return {
    url,
    secrets: () => [key],
    headers(request): AuthHeaders {
      const header = KEY_HEADERS.find((name) => request.headers[name]);
      return header ? { [header]: key } : { authorization: `Bearer ${key}` };
    },
  };
}
