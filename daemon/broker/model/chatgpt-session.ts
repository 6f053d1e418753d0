import { Buffer } from "node:buffer";
import { readFile } from "node:fs/promises";
import { join } from "node:path";
import { z } from "zod";
import { codeOf, messageOf, RadialError, UnavailableError } from "../../../core/errors.ts";
import { waitForLock } from "../../../core/lock.ts";
import { count, fields, parseJson } from "../../../core/text/json.ts";
import type { AuthHeaders, ModelCredential } from "./credential.ts";

export const CHATGPT_URL = "https://chatgpt.com/backend-api/codex";
const REFRESH_URL = "https://auth.openai.com/oauth/token";
/** The public OAuth client that codex signs in as. */
const CODEX_CLIENT_ID = "app_EMoamEEZ73f0CkXaXp7hrann";
const REFRESH_TIMEOUT_MS = 30_000;
/** An access token is replaced this long before it expires. */
const BROKER_MARGIN_MS = 5 * 60_000;
/** A forwarded token cannot be replaced during its turn, so it must outlast one. */
const FORWARD_MARGIN_MS = 12 * 3_600_000;
const SIGN_IN = "run `radiald codex login`";

const tokens = z.looseObject({
  id_token: z.string(),
  access_token: z.string().min(1),
  refresh_token: z.string().min(1),
  account_id: z.string().min(1),
});
/** The format is codex's, so what we do not know of it is kept. */
const authFile = z.looseObject({ tokens });
const refreshed = z.object(tokens.shape).omit({ account_id: true }).partial()
  .required({ access_token: true });

type AuthFile = z.infer<typeof authFile>;

/** The daemon's session, kept apart from the operator's own. */
export function sessionFile(dataDir: string): string {
  return join(dataDir, "codex", "auth.json");
}

/** A refresh token works once, so it stays in one file and is spent only under that file's lock. */
export class ChatGptSession implements ModelCredential {
  readonly url: string;
  readonly #file: string;
  readonly #refreshUrl: string;
  /** Earlier tokens stay here, since a turn may still hold one. */
  readonly #secrets = new Set<string>();

  constructor(dataDir: string, url: string = CHATGPT_URL, refreshUrl: string = REFRESH_URL) {
    this.url = url;
    this.#file = sessionFile(dataDir);
    this.#refreshUrl = refreshUrl;
  }

  secrets(): string[] {
    return [...this.#secrets];
  }

  async headers(): Promise<AuthHeaders> {
    return headersOf(await this.#current((auth) => expiresWithin(auth, BROKER_MARGIN_MS)));
  }

  async renew({ authorization }: AuthHeaders): Promise<void> {
    await this.#current((auth) => headersOf(auth).authorization === authorization);
  }

  /** An `auth.json` for a container: a fresh access token, and no refresh token to spend. */
  async copyForTurn(): Promise<string> {
    const auth = await this.#current((auth) => expiresWithin(auth, FORWARD_MARGIN_MS));
    return JSON.stringify({
      tokens: { ...auth.tokens, refresh_token: "" },
      last_refresh: new Date().toISOString(),
    });
  }

  /** Throws unless a session is stored. */
  async read(): Promise<AuthFile> {
    const stored = await readFile(this.#file, "utf8").catch((error) => {
      if (codeOf(error) !== "ENOENT") throw error;
      throw new RadialError(`no ChatGPT session is stored in ${this.#file}; ${SIGN_IN}`);
    });
    const auth = authFile.safeParse(parseJson(stored)).data;
    if (!auth) throw new RadialError(`${this.#file} is not a ChatGPT session; ${SIGN_IN}`);
    return this.#remember(auth);
  }

  #remember(auth: AuthFile): AuthFile {
    const { access_token, refresh_token, id_token } = auth.tokens;
    this.#secrets.add(access_token).add(refresh_token).add(id_token);
    return auth;
  }

  async #current(stale: (auth: AuthFile) => boolean): Promise<AuthFile> {
    const seen = await this.read();
    if (!stale(seen)) return seen;
    const { default: writeFileAtomic } = await import("write-file-atomic");
    using _lock = await waitForLock(`${this.#file}.lock.db`);
    const stored = await this.read();
    if (stored.tokens.access_token !== seen.tokens.access_token) return stored;
    const auth = this.#remember(await this.#refresh(stored));
    await writeFileAtomic(this.#file, JSON.stringify(auth, null, 2), { mode: 0o600 });
    return auth;
  }

  /** No turn's signal reaches this: a refresh cut short would lose the only new token. */
  async #refresh(auth: AuthFile): Promise<AuthFile> {
    const unavailable = (reason: string): Error =>
      new UnavailableError(`the ChatGPT session could not be refreshed: ${reason}`);
    const { status, body } = await fetch(this.#refreshUrl, {
      method: "POST",
      headers: { "content-type": "application/json" },
      body: JSON.stringify({
        client_id: CODEX_CLIENT_ID,
        grant_type: "refresh_token",
        refresh_token: auth.tokens.refresh_token,
      }),
      redirect: "error",
      signal: AbortSignal.timeout(REFRESH_TIMEOUT_MS),
    }).then(async (reply) => ({ status: reply.status, body: await reply.text() }))
      .catch((error) => Promise.reject(unavailable(messageOf(error))));
    if (status === 400 || status === 401) {
      throw new RadialError(`the ChatGPT session has ended; ${SIGN_IN}`);
    }
    const fresh = refreshed.safeParse(parseJson(body)).data;
    if (!fresh) throw unavailable(`status ${status}`);
    return {
      ...auth,
      tokens: { ...auth.tokens, ...fresh },
      last_refresh: new Date().toISOString(),
    };
  }
}

function headersOf({ tokens }: AuthFile): AuthHeaders {
  return {
    authorization: `Bearer ${tokens.access_token}`,
    "chatgpt-account-id": tokens.account_id,
  };
}

/** A token that states no expiry is used until it is refused. */
function expiresWithin({ tokens }: AuthFile, ms: number): boolean {
  const claims = Buffer.from(tokens.access_token.split(".")[1] ?? "", "base64url").toString();
  const expires = count(fields(parseJson(claims)).exp) * 1000;
  return expires > 0 && expires < Date.now() + ms;
}
