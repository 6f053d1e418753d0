import type { IncomingMessage } from "node:http";
import { KEY_HEADERS } from "../token.ts";

export type AuthHeaders = Record<string, string>;

/** What the broker adds to a model call, and the one address that it is for. */
export interface ModelCredential {
  url: string;
  secrets(): string[];
  /** For a service with paths of its own, in place of `inferenceUrl`. */
  locate?(target: string): string | undefined;
  /** Fields, at any depth, by which a call would have the service read the account's storage. */
  storageFields?(url: string): string[];
  /** Asked before each try, since a signature is good for minutes only. */
  headers(
    request: IncomingMessage,
    call: { url: string; body: Uint8Array },
  ): AuthHeaders | Promise<AuthHeaders>;
  /** For a credential that expires: replaces the one in the headers that were just refused. */
  renew?(refused: AuthHeaders): Promise<unknown>;
}

export type CloudName = "bedrock" | "vertex";

export interface CloudOptions {
  /** One of the daemon's variables. */
  read(name: string): string | undefined;
  /** In place of the region's own address. */
  url?: string;
}

/** A cloud's model service, whose credentials are signed with or exchanged, and never sent. */
export interface Cloud extends ModelCredential {
  /** What is in use, to be printed. */
  name: string;
  /** The variables, none of them secret, from which a harness learns where it is. */
  settings: Record<string, string>;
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
