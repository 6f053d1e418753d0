import { randomBytes } from "node:crypto";
import type { PrivatePds } from "./pds.ts";
import { rig } from "./state.ts";

/** A PDS allows 18 characters before its domain, and six go to the unique suffix. */
const MAX_NAME_LENGTH = 11;

export interface Account {
  did: string;
  handle: string;
  password: string;
  /** Its PDS's URL. */
  pds: string;
  /** For calling the PDS directly, as another client would. */
  accessJwt: string;
  refreshJwt: string;
}

/** A new account with a unique handle, such as `alice-3f9a1c.a.test`. */
export async function createAccount(
  host: "a" | "b" | PrivatePds = "a",
  name = "user",
): Promise<Account> {
  const { url, domain } = typeof host === "string"
    ? { url: rig().pds[host], domain: `${host}.test` }
    : host;
  const handle = `${name.slice(0, MAX_NAME_LENGTH)}-${randomBytes(3).toString("hex")}.${domain}`;
  const password = randomBytes(12).toString("hex");
  const response = await fetch(`${url}/xrpc/com.atproto.server.createAccount`, {
    method: "POST",
    headers: { "content-type": "application/json" },
    body: JSON.stringify({ handle, password, email: handle.replace(".", "@") }),
  });
  if (!response.ok) throw new Error(`${url} refused ${handle}: ${await response.text()}`);
  const { did, accessJwt, refreshJwt } = await response.json();
  return { did, handle, password, pds: url, accessJwt, refreshJwt };
}
