import { Buffer } from "node:buffer";
import { once } from "node:events";
import type { IncomingMessage, ServerResponse } from "node:http";
import { Readable } from "node:stream";
import { messageOf, RadialError, UnavailableError } from "../../core/errors.ts";
import { lastingFault } from "../../core/network/failure.ts";
import { KEY_HEADERS } from "./token.ts";

const PER_HOP = [
  "connection",
  "content-length",
  "keep-alive",
  "proxy-authenticate",
  "proxy-authorization",
  "te",
  "trailer",
  "transfer-encoding",
  "upgrade",
];
const NOT_SENT = new Set([...PER_HOP, ...KEY_HEADERS, "authorization", "cookie", "expect", "host"]);
/** With these a turn could bill another project, or spoil a signature and so pause its profile. */
const CLOUD_HEADER = /^x-(amz-|goog-user-project$|http-method-override$)/;
/** `fetch` has already undone any content encoding. */
const NOT_RELAYED = new Set([...PER_HOP, "content-encoding", "set-cookie"]);

export interface Upstream {
  url: string | URL;
  /** Set over the request's own headers, from which every credential is removed first. */
  headers: Record<string, string>;
  /** Sent in place of the request's body, for a caller that has read some or all of it. */
  body?: Uint8Array | AsyncIterable<Uint8Array>;
  signal: AbortSignal;
}

/**
 * Sends a sandbox's request on, and resolves once the reply's headers arrive. Redirects are not
 * followed, so the credential goes to `url` alone. Throws `UnavailableError` if nothing answers,
 * unless trying again cannot help.
 */
export async function send(request: IncomingMessage, upstream: Upstream): Promise<Response> {
  const headers = new Headers();
  for (const [name, value] of Object.entries(request.headers)) {
    if (value === undefined || NOT_SENT.has(name) || CLOUD_HEADER.test(name)) continue;
    headers.set(name, String(value));
  }
  headers.set("accept-encoding", "identity");
  for (const [name, value] of Object.entries(upstream.headers)) headers.set(name, value);
  const { method } = request;
  const { signal, body: source = request } = upstream;
  const body = method === "GET" || method === "HEAD"
    ? undefined
    : source instanceof Uint8Array
    ? source
    : Readable.toWeb(Readable.from(source, { objectMode: false }));
  try {
    // Without `timeout`, Bun drops a call that is silent for five minutes, as a model can be.
    const init = {
      method,
      headers,
      body,
      signal,
      redirect: "manual",
      duplex: "half",
      timeout: false,
    };
    return await fetch(upstream.url, init as RequestInit);
  } catch (error) {
    signal.throwIfAborted();
    const { origin } = new URL(upstream.url);
    const fault = lastingFault(error);
    if (fault) throw new RadialError(`could not reach ${origin}: ${fault}`, { cause: error });
    const reason = messageOf((error as Error).cause ?? error);
    throw new UnavailableError(`could not reach ${origin}: ${reason}`, { cause: error });
  }
}

/**
 * Streams a reply to the sandbox, no faster than it reads. If either side breaks off, the other
 * is cut too, so that a truncated reply never looks whole. Never rejects.
 */
export async function relay(
  reply: Response,
  response: ServerResponse,
  signal: AbortSignal,
  observe?: (chunk: Uint8Array) => void,
): Promise<void> {
  try {
    const headers = [...reply.headers].filter(([name]) => !NOT_RELAYED.has(name));
    response.writeHead(reply.status, Object.fromEntries(headers));
    for await (const chunk of reply.body ?? []) {
      observe?.(chunk);
      if (!response.write(chunk)) await once(response, "drain", { signal });
    }
    response.end();
  } catch {
    response.destroy();
  }
}

/** Aborts with `signal`, or when the sandbox hangs up. Give it to both `send` and `relay`. */
export function whileConnected(response: ServerResponse, signal: AbortSignal): AbortSignal {
  const closed = new AbortController();
  response.once("close", () => closed.abort());
  return AbortSignal.any([signal, closed.signal]);
}

/** The whole body, or nothing if it is over `limit` bytes. The connection stays usable. */
export async function readBody(
  source: AsyncIterable<Uint8Array>,
  limit: number,
): Promise<Buffer | undefined> {
  const chunks: Uint8Array[] = [];
  let size = 0;
  // Leaving a `for await` early would destroy the socket before the refusal is written.
  const iterator = source[Symbol.asyncIterator]();
  for (let next = await iterator.next(); !next.done; next = await iterator.next()) {
    size += next.value.length;
    if (size > limit) return undefined;
    chunks.push(next.value);
  }
  return Buffer.concat(chunks);
}

export function answerJson(response: ServerResponse, status: number, body: unknown): void {
  if (response.headersSent) return void response.destroy();
  response.writeHead(status, { "content-type": "application/json" }).end(JSON.stringify(body));
}
