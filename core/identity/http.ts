import { sleep } from "../abortable.ts";
import { backoff } from "../backoff.ts";
import { codeOf, messageOf, RadialError, UnavailableError } from "../errors.ts";
import { lastingFault } from "../network/failure.ts";
import { timeLeft } from "../recent.ts";
import { fields, parseJson } from "../text/json.ts";
import { checkDestination } from "./address.ts";

export const SILENCE_MS = 15_000;
/** A transfer may take `SILENCE_MS` plus its size at this rate, so a trickle cannot hold us. */
const MIN_BYTES_PER_MS = 32;
const DEFAULT_MAX_BYTES = 2 * 1024 * 1024;
const MAX_REDIRECTS = 3;
const MAX_RATE_RETRIES = 3;
/** A server that asks for a longer pause than this is reported, not waited for. */
const MAX_PAUSE_MS = 5_000;
const FIRST_PAUSE_MS = 500;
const MAX_BAN_MS = 60 * 60_000;
const MAX_DETAIL_LENGTH = 200;

export interface RequestOptions {
  method?: "GET" | "POST";
  headers?: Record<string, string>;
  body?: string | Uint8Array;
  maxBytes?: number;
  /** The user chose this server, so it is exempt from `checkDestination`. */
  trusted?: boolean;
  /** Sends the request with its holder's credentials. */
  signer?: Signer;
  silenceMs?: number;
  signal?: AbortSignal;
}

/** An OAuth session, which proves each request afresh and renews its own tokens. */
export interface Signer {
  did: string;
  fetchHandler(url: string, init: RequestInit): Promise<Response>;
}

/** The server understood and said no. `code` is the XRPC error name, if it gave one. */
export class HttpError extends RadialError {
  constructor(message: string, readonly status: number, readonly code?: string) {
    super(message);
  }
}

export class TooLargeError extends RadialError {}

/** The server took the connection and then said nothing, or next to nothing. */
export class SilentError extends UnavailableError {}

/** The server failed on this request, which a conflicting write can cause. */
export class ServerError extends UnavailableError {}

/** Until when each server asked to be left alone. Reads and writes have separate allowances. */
const pausedUntil = new Map<string, number>();

/** The body of a successful reply, within limits on size, time and destination. */
export async function request(
  target: string | URL,
  options: RequestOptions = {},
): Promise<Uint8Array> {
  let url = new URL(target);
  const trustedOrigin = options.trusted ? url.origin : undefined;
  const sender = options.signer?.did ?? options.headers?.authorization;
  const anonymousRead = options.method !== "POST" && !sender;
  for (let redirects = 0, limited = 0;;) {
    if (url.origin !== trustedOrigin) await checkDestination(url);
    const allowance = anonymousRead ? url.origin : `${url.origin}${url.pathname} ${sender}`;
    await waitForAllowance(allowance, url, limited > MAX_RATE_RETRIES, options.signal);
    const { response: { ok, status, headers }, body } = await exchange(url, options);
    if (ok) return body;
    const location = status < 400 && URL.parse(headers.get("location") ?? "", url);
    if (status === 429) {
      pausedUntil.set(allowance, Date.now() + pauseAskedFor(headers, limited++));
    } else if (location && anonymousRead && redirects++ < MAX_REDIRECTS) url = location;
    else throw refusal(url, status, body);
  }
}

export async function requestJson<T>(url: string | URL, options?: RequestOptions): Promise<T> {
  const body = await request(url, options);
  const value = body.length === 0 ? {} : parseObject(body);
  if (value) return value as T;
  throw new RadialError(`${new URL(url).origin} did not answer in JSON; check that address`);
}

async function waitForAllowance(
  allowance: string,
  url: URL,
  exhausted: boolean,
  signal?: AbortSignal,
): Promise<void> {
  const pause = timeLeft(pausedUntil.get(allowance) ?? 0, MAX_BAN_MS);
  if (exhausted || pause > MAX_PAUSE_MS) {
    const seconds = Math.max(1, Math.ceil(pause / 1000));
    throw new UnavailableError(
      `${url.origin} is limiting our requests; try again in ${seconds} s`,
    );
  }
  if (pause > 0) await sleep(pause, signal);
  else pausedUntil.delete(allowance);
}

/** How long a 429 asks us to wait, and never less than a back-off that doubles. */
export function pauseAskedFor(headers: Headers, attempt: number, now = Date.now()): number {
  const after = headers.get("retry-after")?.trim();
  const asked = after
    ? (/^\d+$/.test(after) ? Number(after) * 1000 : Date.parse(after) - now)
    : Number(headers.get("ratelimit-reset")) * 1000 - now;
  return Math.min(Math.max(asked || 0, backoff(FIRST_PAUSE_MS, attempt, MAX_BAN_MS)), MAX_BAN_MS);
}

async function exchange(
  url: URL,
  { method, headers, body, signer, signal, maxBytes = DEFAULT_MAX_BYTES, silenceMs = SILENCE_MS }:
    RequestOptions,
): Promise<{ response: Response; body: Uint8Array }> {
  const stop = new AbortController();
  const giveUp = (): void =>
    stop.abort(new SilentError(`${url.origin} is not answering; try again later`));
  const sendingMs = (body?.length ?? 0) / MIN_BYTES_PER_MS;
  const deadline = Date.now() + silenceMs + sendingMs;
  let timer = setTimeout(giveUp, silenceMs + sendingMs);
  try {
    const response = await (signer?.fetchHandler.bind(signer) ?? fetch)(url.href, {
      method,
      headers,
      body: body as BodyInit | undefined,
      redirect: "manual",
      signal: signal ? AbortSignal.any([signal, stop.signal]) : stop.signal,
    });
    const chunks: Uint8Array[] = [];
    let size = 0;
    for await (const chunk of response.body ?? []) {
      size += chunk.length;
      if (size > maxBytes) {
        throw new TooLargeError(
          `${url.origin} sent more than the limit of ${maxBytes} bytes; tell its operator`,
        );
      }
      chunks.push(chunk);
      clearTimeout(timer);
      const left = deadline + size / MIN_BYTES_PER_MS - Date.now();
      timer = setTimeout(giveUp, Math.max(0, Math.min(silenceMs, left)));
    }
    const whole = new Uint8Array(size);
    chunks.reduce((at, chunk) => (whole.set(chunk, at), at + chunk.length), 0);
    return { response, body: whole };
  } catch (cause) {
    signal?.throwIfAborted();
    stop.signal.throwIfAborted();
    if (cause instanceof RadialError) throw cause;
    const fault = lastingFault(cause);
    throw new UnavailableError(
      fault
        ? `cannot reach ${url.origin}: ${fault}`
        : `cannot reach ${url.origin} (${shortCause(cause)}); check the address and the network`,
      { cause },
    );
  } finally {
    clearTimeout(timer);
  }
}

function shortCause(error: unknown): string {
  // Bun gives a code, and a message that ends in advice to programmers.
  const code = codeOf(error);
  if (code) return code;
  const inner = error instanceof Error && error.cause ? error.cause : error;
  return printable(messageOf(inner).split(": ").at(-1)!.replace(/ \(os error \d+\)/, ""));
}

function refusal(url: URL, status: number, body: Uint8Array): RadialError {
  const { error, message } = fields(parseObject(body));
  const code = typeof error === "string" ? error : undefined;
  const said = typeof message === "string" ? message : code;
  const detail = said ? `${status}: ${printable(said)}` : status;
  return status >= 500 || status === 408
    ? new ServerError(`${url.origin} failed (${detail}); try again later`)
    : new HttpError(
      `${url.origin} refused the request (${detail}); if that is wrong, ask its operator`,
      status,
      code,
    );
}

function parseObject(body: Uint8Array): object | undefined {
  const value = parseJson(new TextDecoder().decode(body));
  return value instanceof Object ? value : undefined;
}

function printable(text: string): string {
  return text.slice(0, MAX_DETAIL_LENGTH).replace(/[\p{C}\s]+/gu, " ");
}
