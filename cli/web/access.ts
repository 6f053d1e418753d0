// Who may use the server. No cookie is involved: browsers send those to every port of a host.
import { randomBytes } from "node:crypto";
import type { MiddlewareHandler } from "hono";
import { sameToken } from "../../core/token.ts";
import { POLICY, policyText } from "./page.ts";

const SECRET_BYTES = 32;
const LAUNCH_CODE_LIFETIME_MS = 120_000;

const HEADERS = {
  "content-security-policy": policyText(POLICY),
  "cross-origin-opener-policy": "same-origin",
  "cross-origin-resource-policy": "same-origin",
  "referrer-policy": "no-referrer",
  "x-content-type-options": "nosniff",
  "x-dns-prefetch-control": "off",
  "cache-control": "no-store",
};

/** The secrets of one launch. */
export class Access {
  readonly token: string = newSecret();
  #launch?: { code: string; expires: number };

  /** Stands in for the token on a browser's command line, which other users can read. */
  launchCode(): string {
    this.#launch = { code: newSecret(), expires: Date.now() + LAUNCH_CODE_LIFETIME_MS };
    return this.#launch.code;
  }

  /** The token, once. */
  redeem(authorization: string | undefined): string | undefined {
    const launch = this.#launch;
    if (!launch || Date.now() > launch.expires || !bears(authorization, launch.code)) return;
    this.#launch = undefined;
    return this.token;
  }

  admits(authorization: string | undefined): boolean {
    return bears(authorization, this.token);
  }
}

/** Refuses a name that merely resolves here, and any page but our own. */
export function ownOriginOnly(port: number): MiddlewareHandler {
  const hosts = ["127.0.0.1", "localhost"].map((name) => new URL(`http://${name}:${port}`).host);
  return async (c, next) => {
    for (const [name, value] of Object.entries(HEADERS)) c.header(name, value);
    const { host = "", origin } = c.req.header();
    if (!hosts.includes(host)) {
      return c.json({ error: `this server answers only as ${hosts.join(" or ")}` }, 403);
    }
    if (origin !== undefined && origin !== `http://${host}`) {
      return c.json({ error: "this server takes no requests from other origins" }, 403);
    }
    await next();
  };
}

function newSecret(): string {
  return randomBytes(SECRET_BYTES).toString("base64url");
}

function bears(authorization: string | undefined, secret: string): boolean {
  return sameToken(authorization ?? "", `Bearer ${secret}`);
}
