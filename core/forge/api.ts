import pLimit from "p-limit";
import { messageOf, RadialError, UnavailableError } from "../errors.ts";
import { lastingFault } from "../network/failure.ts";
import { timeLeft } from "../recent.ts";
import type { ForgeLogin } from "./login.ts";

export const API_TIMEOUT_MS = 60_000;
/** GitHub asks for at least this when it names no time. */
export const DEFAULT_BACKOFF_MS = 60_000;
export const MAX_BACKOFF_MS = 3_600_000;
const MAX_CACHED_REPLIES = 2000;
const MAX_PAGES = 100;

export class RateLimitError extends UnavailableError {
  override name = "RateLimitError";
  constructor(host: string, readonly until: number) {
    super(`${host} is limiting requests; try again after ${new Date(until).toISOString()}`);
  }
}

/** The forge answered, and said no. */
export class ApiError extends RadialError {
  override name = "ApiError";
  constructor(readonly status: number, message: string, readonly reason = "") {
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

/** One host's REST API. Everything that spends the operator's quota goes through it. */
export class ForgeApi {
  readonly #root: string;
  readonly #blockedUntil = { rest: 0, graphql: 0 };
  readonly #replies = new Map<string, { etag: string; value: unknown }>();
  /** GitHub asks that polling be serial. */
  readonly #serial = pLimit(1);

  constructor(readonly login: ForgeLogin, root: string, readonly accept = "application/json") {
    this.#root = root.replace(/\/+$/, "");
  }

  /** Any reply but a rate limit's, which throws and stops further calls until it has passed. */
  async send(call: ApiCall): Promise<Response> {
    const { method = "GET", path, body, signal } = call;
    // A write that is redirected would go on as a read, and seem to have worked.
    const { redirect = method === "GET" ? "follow" : "manual" } = call;
    const quota = path === "/graphql" ? "graphql" : "rest";
    const { host } = this.login;
    if (timeLeft(this.#blockedUntil[quota], MAX_BACKOFF_MS) === 0) this.#blockedUntil[quota] = 0;
    else {
      throw new RateLimitError(host, this.#blockedUntil[quota]);
    }
    const headers = new Headers({ accept: this.accept, ...call.headers });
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

  /** Nothing if the reply has one of these statuses. */
  find<T>(path: string, statuses: number[], signal: AbortSignal): Promise<T | undefined> {
    return this.json<T>({ path, signal }).catch((error) => {
      if (error instanceof ApiError && statuses.includes(error.status)) return undefined;
      throw error;
    });
  }

  /** Every page of a list, or an error. `path` ends with its query, which sets the page size. */
  async list<T>(path: string, signal: AbortSignal, anonymous?: boolean): Promise<T[]> {
    const items: T[] = [];
    for (let page = 1, next = `${path}&page=1`; page <= MAX_PAGES; page++) {
      const reply = await this.send({ path: next, signal, anonymous });
      const found = await this.#parse<T[] | null>(path, reply) ?? [];
      items.push(...found);
      const more = reply.headers.get("link")?.includes('rel="next"') ??
        items.length < Number(reply.headers.get("x-total-count"));
      if (!more || found.length === 0) return items;
      // GitHub refuses the later pages of issues unless they come with the link's cursor.
      const [, cursor = ""] =
        /[?&](after=[^&>]+)[^>]*>; rel="next"/.exec(reply.headers.get("link") ?? "") ?? [];
      next = `${path}&page=${page + 1}${cursor && `&${cursor}`}`;
    }
    throw new RadialError(
      `${this.login.host} has over ${MAX_PAGES} pages of ${path.split("?")[0]}; ask for fewer`,
    );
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
    const body = await reply.text().then((text) => JSON.parse(text || "null")).catch(() => {});
    if (reply.ok && body !== undefined) return body;
    // GitLab's reason may be a list, or a list for each field.
    const reason = body?.message ?? body?.error_description ?? body?.error ?? "";
    const said = JSON.stringify(reason).slice(0, 200);
    const message = `${this.login.host} answered ${reply.status} ${said} for ${path.split("?")[0]}`;
    if (reply.ok || reply.status >= 500) throw new UnavailableError(`${message}; try again later`);
    const remedy = reply.status === 401 || this.login.seen.size === 0
      ? this.login.remedy
      : "check what the token may reach";
    throw new ApiError(reply.status, `${message}; ${remedy}`, String(reason));
  }

  /** Records how long to stay away, and says whether this very call was turned down. */
  async #noteLimit(reply: Response, quota: "rest" | "graphql"): Promise<boolean> {
    const number = (name: string): number =>
      Number(reply.headers.get(name) ?? reply.headers.get(`x-${name}`) ?? NaN);
    const spent = number("ratelimit-remaining") === 0;
    const retryAfter = number("retry-after") * 1000;
    const refused = reply.status === 429 || reply.status === 403 &&
        (spent || retryAfter >= 0 || /rate limit/i.test(await reply.clone().text()));
    if (!refused && !spent) return false;
    // The reset is by the forge's clock, which ours may not match.
    const now = Date.parse(reply.headers.get("date") ?? "") || Date.now();
    const untilReset = spent ? number("ratelimit-reset") * 1000 - now : NaN;
    const wait = [retryAfter, untilReset].find((ms) => ms > 0) ?? DEFAULT_BACKOFF_MS;
    for (const name of spent ? [quota] : ["rest", "graphql"] as const) {
      const until = Date.now() + Math.min(wait, MAX_BACKOFF_MS);
      this.#blockedUntil[name] = Math.max(this.#blockedUntil[name], until);
    }
    return refused;
  }
}
