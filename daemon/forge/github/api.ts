import pLimit from "p-limit";
import { messageOf, RadialError, UnavailableError } from "../../../core/errors.ts";
import { lastingFault } from "../../../core/network/failure.ts";
import { timeLeft } from "../../../core/recent.ts";
import { type GitHubLogin, isGitHubCloud } from "./login.ts";

export const API_TIMEOUT_MS = 60_000;
/** GitHub asks for at least this when it names no time. */
export const DEFAULT_BACKOFF_MS = 60_000;
export const MAX_BACKOFF_MS = 3_600_000;
const MAX_CACHED_REPLIES = 2000;

export class RateLimitError extends UnavailableError {
  override name = "RateLimitError";
  constructor(host: string, readonly until: number) {
    super(`${host} is limiting requests; try again after ${new Date(until).toISOString()}`);
  }
}

/** GitHub answered, and said no. */
export class ApiError extends RadialError {
  override name = "ApiError";
  constructor(readonly status: number, message: string) {
    super(message);
  }
}

export interface ApiCall {
  method?: string;
  /** Under the REST root, with its query; or `/graphql`. */
  path: string;
  headers?: Record<string, string>;
  body?: unknown;
  redirect?: "follow" | "manual";
  anonymous?: boolean;
  signal: AbortSignal;
}

/** One host's API. Everything that spends the operator's quota goes through it. */
export class GitHubApi {
  readonly #root: string;
  readonly #blockedUntil = { rest: 0, graphql: 0 };
  readonly #replies = new Map<string, { etag: string; value: unknown }>();
  /** GitHub asks that polling be serial. */
  readonly #serial = pLimit(1);

  constructor(readonly login: GitHubLogin, root: string | undefined) {
    const { host } = login;
    const usual = isGitHubCloud(host) ? `https://api.${host}` : `https://${host}/api/v3`;
    this.#root = (root ?? usual).replace(/\/+$/, "");
  }

  /** Any reply but a rate limit's, which throws and stops further calls until it has passed. */
  async send(call: ApiCall): Promise<Response> {
    const { method = "GET", path, body, redirect = "follow", signal } = call;
    const quota = path === "/graphql" ? "graphql" : "rest";
    const { host } = this.login;
    if (timeLeft(this.#blockedUntil[quota], MAX_BACKOFF_MS) === 0) this.#blockedUntil[quota] = 0;
    else {
      throw new RateLimitError(host, this.#blockedUntil[quota]);
    }
    const headers = new Headers({ accept: "application/vnd.github+json", ...call.headers });
    headers.set("user-agent", "radiald");
    if (body !== undefined) headers.set("content-type", "application/json");
    if (!call.anonymous) {
      headers.set("authorization", `Bearer ${(await this.login.require(signal)).value}`);
    }
    const root = quota === "graphql" ? this.#root.replace(/\/v3$/, "") : this.#root;
    const reply = await fetch(root + path, {
      method,
      headers,
      body: body === undefined ? undefined : JSON.stringify(body),
      redirect,
      signal: AbortSignal.any([signal, AbortSignal.timeout(API_TIMEOUT_MS)]),
    }).catch((error) => {
      signal.throwIfAborted();
      const fault = lastingFault(error);
      if (fault) throw new UnavailableError(`could not reach ${root}: ${fault}`);
      const reason = messageOf(error.cause ?? error);
      throw new UnavailableError(`could not reach ${root} (${reason}); check the network`);
    });
    if (call.anonymous) return reply;
    if (reply.status === 401) this.login.forget();
    if (!await this.#noteLimit(reply, quota)) return reply;
    await reply.body?.cancel();
    throw new RateLimitError(host, this.#blockedUntil[quota]);
  }

  async json<T>(call: ApiCall): Promise<T> {
    return this.#parse<T>(call.path, await this.send(call));
  }

  /** A conditional read, which costs no quota while nothing changes. Keeps only `pick`'s result. */
  poll<Reply, T>(path: string, pick: (reply: Reply) => T, signal: AbortSignal): Promise<T> {
    return this.#serial(async () => {
      const held = this.#replies.get(path);
      const reply = await this.send({
        path,
        signal,
        headers: held && { "if-none-match": held.etag },
      });
      const value = held && reply.status === 304
        ? held.value as T
        : pick(await this.#parse<Reply>(path, reply));
      const etag = reply.headers.get("etag") ?? held?.etag;
      this.#replies.delete(path);
      if (etag !== undefined) this.#replies.set(path, { etag, value });
      const [oldest] = this.#replies.keys();
      if (this.#replies.size > MAX_CACHED_REPLIES) this.#replies.delete(oldest);
      return value;
    });
  }

  async #parse<T>(path: string, reply: Response): Promise<T> {
    const body = await reply.json().catch(() => undefined);
    if (reply.ok && body !== undefined) return body;
    const said = JSON.stringify(String(body?.message ?? "").slice(0, 200));
    const message = `${this.login.host} answered ${reply.status} ${said} for ${path.split("?")[0]}`;
    if (reply.ok || reply.status >= 500) throw new UnavailableError(`${message}; try again later`);
    const remedy = reply.status === 401 ? this.login.remedy : "check what the token may reach";
    throw new ApiError(reply.status, `${message}; ${remedy}`);
  }

  /** Records how long to stay away, and says whether this very call was turned down. */
  async #noteLimit(reply: Response, quota: "rest" | "graphql"): Promise<boolean> {
    const number = (name: string): number => Number(reply.headers.get(name) ?? NaN);
    const spent = number("x-ratelimit-remaining") === 0;
    const retryAfter = number("retry-after") * 1000;
    const refused = reply.status === 429 || reply.status === 403 &&
        (spent || retryAfter >= 0 || /rate limit/i.test(await reply.clone().text()));
    if (!refused && !spent) return false;
    // The reset is by GitHub's clock, which ours may not match.
    const now = Date.parse(reply.headers.get("date") ?? "") || Date.now();
    const untilReset = spent ? number("x-ratelimit-reset") * 1000 - now : NaN;
    const wait = [retryAfter, untilReset].find((ms) => ms > 0) ?? DEFAULT_BACKOFF_MS;
    for (const name of spent ? [quota] : ["rest", "graphql"] as const) {
      const until = Date.now() + Math.min(wait, MAX_BACKOFF_MS);
      this.#blockedUntil[name] = Math.max(this.#blockedUntil[name], until);
    }
    return refused;
  }
}
