import type { RequestOptions } from "../identity/http.ts";

export type Params = Record<string, string | number | string[] | undefined>;

export interface Call extends RequestOptions {
  params?: Params;
  /** Makes the call a POST. */
  json?: unknown;
  token?: string;
}

/** Someone who is logged in to their PDS. Writing knows nothing of how they prove it. */
export interface Account {
  pds: string;
  /** They chose this server themselves, so it may be at a private address. */
  trusted: boolean;
  call<T>(nsid: string, call?: Call): Promise<T>;
}
