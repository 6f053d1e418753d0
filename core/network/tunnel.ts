import { Buffer } from "node:buffer";
import { once } from "node:events";
import { connect, isIP, type Socket } from "node:net";
import { codeOf, messageOf, UnavailableError } from "../errors.ts";
import { bare } from "./proxy.ts";

const CONNECT_TIMEOUT_MS = 20_000;
const MAX_REPLY_HEAD_BYTES = 32 * 1024;

/** Connects to the first of `addresses` that answers. None is looked up again. */
export async function connectTo(addresses: string[], port: number): Promise<Socket> {
  let failure: unknown;
  for (const host of addresses) {
    const socket = connect({ host, port, noDelay: true });
    try {
      return await established(socket, "connect", CONNECT_TIMEOUT_MS / addresses.length);
    } catch (error) {
      failure ??= error;
    }
  }
  throw failure;
}

export async function connectToProxy(proxy: URL): Promise<Socket> {
  const host = bare(proxy.hostname);
  try {
    if (proxy.protocol === "http:") return await connectTo([host], Number(proxy.port || 80));
    const servername = isIP(host) ? undefined : host;
    const tls = await import("node:tls");
    const socket = tls.connect({ host, servername, port: Number(proxy.port || 443) });
    return await established(socket, "secureConnect", CONNECT_TIMEOUT_MS);
  } catch (error) {
    const cause = codeOf(error) ?? messageOf(error);
    throw new UnavailableError(`cannot reach the proxy ${proxy.host} (${cause})`);
  }
}

/** The header that carries the user and password in a proxy's URL, if it has them. */
export function proxyHeaders({ username, password }: URL): Record<string, string> {
  if (!username) return {};
  const pair = [username, password].map(decodeURIComponent).join(":");
  return { "proxy-authorization": `Basic ${Buffer.from(pair).toString("base64")}` };
}

/** A connection to `authority`, which is `HOST:PORT`, by way of a proxy. */
export async function tunnel(proxy: URL, authority: string): Promise<Socket> {
  const socket = await connectToProxy(proxy);
  const headers = Object.entries({ host: authority, ...proxyHeaders(proxy) })
    .map(([name, value]) => `${name}: ${value}\r\n`).join("");
  socket.write(`CONNECT ${authority} HTTP/1.1\r\n${headers}\r\n`);
  const status = await statusOf(socket);
  if (/^2\d\d\b/.test(status)) return socket;
  socket.destroy();
  throw new UnavailableError(`the proxy ${proxy.host} answered ${status} for ${authority}`);
}

/** Reads the head of a reply, and leaves what follows it in the socket. */
function statusOf(socket: Socket): Promise<string> {
  return new Promise((resolve) => {
    let seen = Buffer.alloc(0);
    const settle = (status: string): void => {
      clearTimeout(timer);
      socket.off("data", read).off("close", silent).pause();
      resolve(status);
    };
    const silent = (): void => settle("nothing");
    const timer = setTimeout(silent, CONNECT_TIMEOUT_MS);
    const read = (chunk: Buffer): void => {
      seen = Buffer.concat([seen, chunk]);
      const end = seen.indexOf("\r\n\r\n");
      if (end < 0 && seen.length <= MAX_REPLY_HEAD_BYTES) return;
      const status = /^HTTP\/1\.[01] (\d{3}[ -~]{0,100})/.exec(seen.toString("latin1"));
      settle(end >= 0 && status ? status[1] : "garbage");
      if (end >= 0 && seen.length > end + 4) socket.unshift(seen.subarray(end + 4));
    };
    socket.on("data", read).on("close", silent);
  });
}

async function established<S extends Socket>(socket: S, event: string, ms: number): Promise<S> {
  const timer = setTimeout(() => socket.destroy(new Error("timed out")), ms);
  await once(socket.on("error", () => {}), event).finally(() => clearTimeout(timer));
  return socket;
}
